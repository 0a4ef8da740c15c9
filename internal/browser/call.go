package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/devinify/devinify/internal/safefile"
)

const (
	// A warm process that takes longer to greet us is stuck.
	greetingPatience = 10 * time.Second
	// What a reply may take beyond its request's time-out, since the browser may have to start first.
	launchPatience = 90 * time.Second
)

var errDied = errors.New("the browser stopped in the middle of the job")

// connection is an open line to the warm process.
type connection struct {
	net.Conn
	from     *json.Decoder
	greeting Greeting
}

// call has the warm process do one job, and starts that process if the job needs it.
func (c Client) call(ctx context.Context, request Request) (Reply, error) {
	request.AllowFiles, request.Proxy = c.AllowFiles, *httpproxy.FromEnvironment()
	if request.Job == JobBrowse && request.Action.Verb != Open {
		return callRunning(ctx, request)
	}
	var err error
	if request.Browser, err = c.browserPath(ctx); err != nil {
		return Reply{}, err
	}
	// Loading a page is safe to repeat, and a browser that died while idle is found out only now.
	for attempt := 1; ; attempt++ {
		conn, err := c.connect(ctx)
		if err != nil {
			return Reply{}, err
		}
		reply, err := conn.exchange(ctx, request)
		if !errors.Is(err, errDied) || attempt == 2 {
			return reply, err
		}
	}
}

// callRunning acts on a page that is already open, so there is nothing to start or to repeat.
func callRunning(ctx context.Context, request Request) (Reply, error) {
	conn := dialAny(ctx)
	if conn != nil && conn.greeting.Protocol != Protocol {
		_, conn = conn.Close(), nil
	}
	if conn == nil {
		if request.Action.Verb == Close {
			return Reply{Answer: Answer{Text: NothingToClose}}, nil
		}
		return Reply{}, ErrNoPage
	}
	reply, err := conn.exchange(ctx, request)
	if errors.Is(err, errDied) {
		err = fmt.Errorf("%w, and the page is lost. Start again with `browse open URL`", errDied)
	}
	return reply, err
}

// Stop ends the warm process and its browser, and reports whether one was running.
func Stop(ctx context.Context) (stopped bool, err error) {
	for _, home := range homes() {
		conn, err := home.dial(ctx)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			home.kill()
			stopped = true
		}
		if err != nil {
			continue
		}
		// The line stays open until the process has exited.
		if conn.dismiss(JobStop) != nil {
			home.kill()
		}
		stopped = true
	}
	return stopped, ctx.Err()
}

func dialAny(ctx context.Context) *connection {
	for _, home := range homes() {
		if conn, err := home.dial(ctx); err == nil {
			return conn
		}
	}
	return nil
}

func (h Home) dial(ctx context.Context) (*connection, error) {
	if _, err := os.Lstat(h.Socket()); err != nil {
		return nil, err
	}
	// Requests carry cookies, so they must not go to a socket that another user made.
	if err := safefile.PrivateDir(h.dir()); err != nil {
		return nil, err
	}
	line, err := new(net.Dialer).DialContext(ctx, "unix", h.Socket())
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = line.Close() })()
	conn := &connection{Conn: line, from: json.NewDecoder(line)}
	_ = line.SetDeadline(time.Now().Add(greetingPatience))
	if err := conn.from.Decode(&conn.greeting); err != nil {
		_ = line.Close()
		return nil, err
	}
	return conn, nil
}

// exchange sends one request, reads its reply and hangs up.
func (c *connection) exchange(ctx context.Context, request Request) (Reply, error) {
	defer c.Close()
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	_ = c.SetDeadline(time.Now().Add(request.Visit.Timeout + launchPatience))
	var reply Reply
	err := json.NewEncoder(c).Encode(request)
	if err == nil {
		err = c.from.Decode(&reply)
	}
	switch {
	case ctx.Err() != nil:
		return Reply{}, ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return Reply{}, errors.New("the browser does not answer. Run `web_scraper stop`, then try again")
	case err != nil, reply.Died:
		return Reply{}, errDied
	}
	return reply, reply.err()
}

// dismiss sends JobStop or JobRetire, and waits for the other side to hang up.
func (c *connection) dismiss(job Job) error {
	defer c.Close()
	_ = c.SetDeadline(time.Now().Add(greetingPatience))
	_ = json.NewEncoder(c).Encode(Request{Job: job})
	if _, err := io.Copy(io.Discard, c); errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return nil
}
