package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/devinify/devinify/internal/base/option"
)

const (
	// A warm process that takes longer to stop is stuck.
	stopTimeout = 15 * time.Second
	// What a reply may take beyond its request's timeout, since the browser may have to start first.
	launchAllowance = 90 * time.Second
)

var errDied = errors.New("the browser stopped in the middle of the job, and its pages are lost. Start again with `browse open URL`")

// send has the warm process do one job, and starts that process if the job needs it.
func (c Client) send(ctx context.Context, request Request) (Reply, error) {
	request.Owner = c.Owner()
	request.Proxy = *httpproxy.FromEnvironment()
	request.Arguments = option.Arguments(ctx)
	if request.Job == JobBrowse && !request.Action.StartsPage() {
		return sendToRunning(ctx, request)
	}
	// A warm process that is running has the rest.
	program, err := findBrowser(c.Project, false)
	if program == "" {
		var setup Setup
		setup, err = c.ensure(ctx)
		program = setup.Browser
	}
	if err != nil {
		return Reply{}, err
	}
	request.Browser = program
	// Loading a page is safe to repeat, and a browser that died while idle is found out only now.
	for attempt := 1; ; attempt++ {
		conn, err := c.connect(ctx)
		if err != nil {
			return Reply{}, err
		}
		reply, err := exchange(ctx, conn, request)
		if !errors.Is(err, errDied) || attempt == 2 {
			return reply, err
		}
	}
}

// sendToRunning is for a job on pages that are already open, so there is nothing to start or to repeat.
func sendToRunning(ctx context.Context, request Request) (Reply, error) {
	_, conn, err := dial()
	switch {
	case err == nil:
		return exchange(ctx, conn, request)
	case request.Job == JobForget || request.Action.Verb == Close:
		return Reply{Answer: Answer{Text: NothingToClose}}, nil
	}
	return Reply{}, ErrNoPage
}

// Stop closes the pages of a Client.Owner and ends the warm process, unless
// someone else is using it. The empty owner stands for everyone. It says what it did.
func Stop(ctx context.Context, owner string) (string, error) {
	home, conn, err := dial()
	if err != nil {
		return "The browser was not running.", nil
	}
	limited, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	// A process that stops sends no reply, and hangs up by exiting.
	reply, err := exchange(limited, conn, Request{Job: JobStop, Owner: owner})
	if errors.Is(err, context.DeadlineExceeded) {
		home.kill()
		return "Killed the browser, which did not answer.", nil
	}
	return cmp.Or(reply.Answer.Text, "Stopped the browser."), ctx.Err()
}

// dial connects to a warm process that is running.
func dial() (Home, net.Conn, error) {
	home, err := findHome()
	if err != nil {
		return "", nil, err
	}
	conn, err := home.dial()
	return home, conn, err
}

// exchange sends one request, reads its reply and hangs up.
func exchange(ctx context.Context, conn net.Conn, request Request) (Reply, error) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(request.Visit.Timeout + launchAllowance))
	var reply Reply
	err := json.NewEncoder(conn).Encode(request)
	if err == nil {
		err = json.NewDecoder(conn).Decode(&reply)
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
