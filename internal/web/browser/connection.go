package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/spf13/pflag"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/safefile"
)

const (
	// A warm process that takes longer to greet us is stuck.
	greetingTimeout = 10 * time.Second
	// What a reply may take beyond its request's timeout, since the browser may have to start first.
	launchAllowance = 90 * time.Second
)

var errDied = errors.New("the browser stopped in the middle of the job")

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
	program, err := c.browserPath(ctx)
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

// sendToRunning acts on a page that is already open, so there is nothing to start or to repeat.
func sendToRunning(ctx context.Context, request Request) (Reply, error) {
	conn := dialAny(ctx)
	if conn != nil && conn.greeting.Protocol != Protocol {
		_ = conn.Close()
		conn = nil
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

// Stop closes the pages of a Client.Owner and ends the warm process, unless
// someone else is using it. The empty owner stands for everyone. It says what it did.
func Stop(ctx context.Context, owner string) (string, error) {
	outcome := "The browser was not running."
	for _, home := range homes() {
		conn, err := home.dial(ctx)
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			continue
		}
		var reply Reply
		if err == nil {
			reply, err = conn.dismiss(Request{Job: JobStop, Owner: owner})
		}
		if err != nil {
			home.kill()
		}
		outcome = cmp.Or(reply.Answer.Text, "Stopped the browser.")
	}
	return outcome, ctx.Err()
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
	socket, err := new(net.Dialer).DialContext(ctx, "unix", h.Socket())
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	conn := &connection{Conn: socket, from: json.NewDecoder(socket)}
	_ = socket.SetDeadline(time.Now().Add(greetingTimeout))
	if err := conn.from.Decode(&conn.greeting); err != nil {
		_ = socket.Close()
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

// dismiss sends a request that may have no reply, and waits for the other side
// to hang up. After JobStop, that is when the process has exited.
func (c *connection) dismiss(request Request) (Reply, error) {
	defer c.Close()
	_ = c.SetDeadline(time.Now().Add(greetingTimeout))
	_ = json.NewEncoder(c).Encode(request)
	var reply Reply
	if err := c.from.Decode(&reply); errors.Is(err, os.ErrDeadlineExceeded) {
		return Reply{}, err
	}
	return reply, nil
}
