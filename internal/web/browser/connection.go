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

	"github.com/spf13/pflag"

	"github.com/devinify/devinify/internal/base/option"
)

const (
	// A warm process that takes longer to greet us is stuck.
	greetingTimeout = 10 * time.Second
	// What a reply may take beyond its request's timeout, since the browser may have to start first.
	launchAllowance = 90 * time.Second
)

var errDied = errors.New("the browser stopped in the middle of the job, and its pages are lost. Start again with `browse open URL`")

// connection is an open socket to the warm process.
type connection struct {
	net.Conn
	from     *json.Decoder
	greeting Greeting
}

// send has the warm process do one job, and starts that process if the job needs it.
func (c Client) send(ctx context.Context, request Request) (Reply, error) {
	request.Owner = c.Owner()
	request.Proxy = *httpproxy.FromEnvironment()
	request.Arguments = toolArguments(ctx)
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
		reply, err := conn.exchange(ctx, request)
		if !errors.Is(err, errDied) || attempt == 2 {
			return reply, err
		}
	}
}

// toolArguments carries the caller's spelling of options to the warm process, which words some of the advice.
func toolArguments(ctx context.Context) map[option.Name]string {
	if !option.InTool(ctx) {
		return nil
	}
	arguments := map[option.Name]string{}
	new(Action).Options().VisitAll(func(flag *pflag.Flag) {
		name := option.Name(flag.Name)
		if spelled := option.Hint(ctx, "%s", name); spelled != "" {
			arguments[name] = spelled
		}
	})
	return arguments
}

// sendToRunning is for a job on pages that are already open, so there is nothing to start or to repeat.
func sendToRunning(ctx context.Context, request Request) (Reply, error) {
	conn, err := dial(ctx)
	if err == nil && conn.greeting.Protocol != Protocol {
		_, _ = conn.exchange(ctx, Request{Job: JobRetire})
		err = ErrNoPage
	}
	switch {
	case err == nil:
		return conn.exchange(ctx, request)
	case request.Job == JobForget || request.Action.Verb == Close:
		return Reply{Answer: Answer{Text: NothingToClose}}, nil
	}
	return Reply{}, ErrNoPage
}

// Stop closes the pages of a Client.Owner and ends the warm process, unless
// someone else is using it. The empty owner stands for everyone. It says what it did.
func Stop(ctx context.Context, owner string) (string, error) {
	conn, err := dial(ctx)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return "Killed the browser, which did not answer.", nil
	}
	if err != nil {
		return "The browser was not running.", ctx.Err()
	}
	// A process that stops sends no reply, and hangs up by exiting.
	reply, _ := conn.exchange(ctx, Request{Job: JobStop, Owner: owner})
	return cmp.Or(reply.Answer.Text, "Stopped the browser."), ctx.Err()
}

// dial connects to the warm process. One that does not greet us in time is killed.
func dial(ctx context.Context) (*connection, error) {
	h, err := findHome()
	if err != nil {
		return nil, err
	}
	socket, err := new(net.Dialer).DialContext(ctx, "unix", h.Socket())
	if err != nil {
		return nil, err
	}
	conn := &connection{Conn: socket, from: json.NewDecoder(socket)}
	_ = socket.SetDeadline(time.Now().Add(greetingTimeout))
	if err := conn.from.Decode(&conn.greeting); err != nil {
		_ = socket.Close()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			h.kill()
		}
		return nil, err
	}
	return conn, nil
}

// exchange sends one request, reads its reply and hangs up.
func (c *connection) exchange(ctx context.Context, request Request) (Reply, error) {
	defer c.Close()
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	_ = c.SetDeadline(time.Now().Add(request.Visit.Timeout + launchAllowance))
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
