// Package devserver runs a project's server for as long as a command needs it.
//
// The server must be the one that it started. One that was left running has
// older code, so a check against it would prove nothing.
package devserver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/proc"
)

// DefaultTimeout is how long a server may take to answer.
const DefaultTimeout = time.Minute

// Server is a command line that serves a URL on this machine.
type Server struct {
	Line    string
	URL     string
	Timeout time.Duration
	Log     io.Writer // gets all that it prints
}

// Start returns once the server answers. stop ends it, with all that it started.
func (s Server) Start(ctx context.Context) (stop func(), err error) {
	target, err := url.Parse(s.URL)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || !netx.IsLocal(target.Hostname()) {
		return nil, fault.Usage("the URL must be that of a server on this machine, such as http://localhost:5173")
	}
	address := net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), target.Scheme))
	if listens(ctx, address) {
		return nil, fmt.Errorf("something answers at %s already, and may have older code: stop it, or use another port", s.URL)
	}
	running, kill := context.WithCancel(ctx)
	argv := proc.Shell(s.Line)
	cmd := proc.Command(running, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = s.Log, s.Log
	proc.Gently(cmd)
	// Some servers, such as esbuild's, stop at the end of their input.
	_, err = cmd.StdinPipe()
	if err == nil {
		err = proc.Start(cmd)
	}
	if err != nil {
		kill()
		return nil, err
	}
	alive, exited := context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		_ = proc.Wait(cmd)
		exited(fmt.Errorf("the server ended before it answered: %s", cmd.ProcessState))
	}()
	stop = func() {
		kill()
		<-alive.Done()
		// The next check may need the port at once.
		for tries := 0; tries < 100 && listens(ctx, address); tries++ {
			time.Sleep(pause)
		}
	}
	late := fmt.Errorf("the server did not answer at %s within %s", s.URL, s.Timeout)
	waiting, cancel := context.WithTimeoutCause(alive, s.Timeout, late)
	defer cancel()
	for !answers(waiting, target, address) {
		if waiting.Err() != nil {
			stop()
			return nil, cmp.Or(ctx.Err(), context.Cause(waiting))
		}
		time.Sleep(pause)
	}
	return stop, nil
}

const pause = 20 * time.Millisecond

func listens(ctx context.Context, address string) bool {
	connection, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = connection.Close()
	}
	return err == nil
}

// answers takes any reply but those with which a server says that it is still starting.
func answers(ctx context.Context, target *url.URL, address string) bool {
	// A server's own certificate is for the command to judge.
	if target.Scheme == "https" {
		return listens(ctx, address)
	}
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode != http.StatusBadGateway && response.StatusCode != http.StatusServiceUnavailable
}
