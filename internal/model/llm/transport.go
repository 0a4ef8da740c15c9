package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/devinify/devinify/internal/base/netx"
)

const (
	maxReplyBytes  = 32 << 20
	connectTimeout = 15 * time.Second
)

var (
	errSilent      = errors.New("no answer in time")
	errTooLarge    = fmt.Errorf("the reply is larger than the limit of %d MiB", maxReplyBytes>>20)
	errNotLoopback = errors.New("the name does not lead to this machine")
)

// answered says when a request was sent, and when its answer came.
type answered struct{ sent, at time.Time }

func (c *Client) setUpTransport() {
	connections := http.DefaultTransport.(*http.Transport).Clone()
	connections.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
	connections.OnProxyConnectResponse = checkTunnel
	if netx.IsLocal(c.base.Hostname()) {
		connections.Proxy, connections.DialContext = nil, dialLoopback
	}
	// A batch keeps every connection that it has needed.
	connections.MaxIdleConns, connections.MaxIdleConnsPerHost = 0, math.MaxInt32
	c.http = http.Client{Transport: connections, CheckRedirect: stayOnHost}

	settings := openai.DefaultConfig(c.key.Value)
	settings.BaseURL, _, _ = strings.Cut(c.base.String(), "?")
	settings.HTTPClient = doer(c.do)
	c.library = openai.NewClientWithConfig(settings)
}

// doer gives go-openai our headers, timeout and errors.
type doer func(*http.Request) (*http.Response, error)

func (do doer) Do(request *http.Request) (*http.Response, error) { return do(request) }

// dialLoopback connects to this machine or not at all, since a local name may be sent a key for being local.
func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	// Not every resolver knows the names below localhost, and some would ask the network.
	if netx.IsLocalhostName(host) {
		host = "localhost"
	}
	dialer := net.Dialer{Timeout: connectTimeout, Control: requireLoopback}
	return dialer.DialContext(ctx, network, net.JoinHostPort(host, port))
}

func requireLoopback(_, address string, _ syscall.RawConn) error {
	resolved, err := netip.ParseAddrPort(address)
	if err != nil || !netx.IsLocal(resolved.Addr().String()) {
		return errNotLoopback
	}
	return nil
}

// checkTunnel names the proxy, where net/http would give a bare status that looks like the provider's.
func checkTunnel(_ context.Context, proxy *url.URL, request *http.Request, response *http.Response) error {
	err := netx.TunnelError(proxy, request.Host, response)
	if err == nil {
		return nil
	}
	failure := failf(Unreachable, "%s", err)
	failure.cause, failure.final = err, response.StatusCode < http.StatusInternalServerError
	return failure
}

// stayOnHost keeps the key and the prompt from a host that the user did not name.
func stayOnHost(next *http.Request, via []*http.Request) error {
	if len(via) > 5 || !sameOrigin(via[0].URL.String(), next.URL) || next.Method != via[0].Method {
		return http.ErrUseLastResponse
	}
	return nil
}

// do sends a request, and turns any status but success into an *Error. The response's body is a *watchdog.
func (c *Client) do(request *http.Request) (*http.Response, error) {
	watch := c.watch(request.Context())
	maps.Copy(request.Header, c.header)
	request.URL.RawQuery = strings.Trim(request.URL.RawQuery+"&"+c.base.RawQuery, "&")
	response, err := c.http.Do(request.WithContext(watch.ctx))
	if err != nil {
		defer watch.Close()
		return nil, watch.explain(err)
	}
	watch.body, response.Body = response.Body, watch
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	if proxy, _ := http.ProxyFromEnvironment(request); !netx.IsLocal(request.URL.Hostname()) {
		if err := netx.SandboxBlock(proxy, request.URL.Host, response); err != nil {
			return nil, &Error{Kind: Unreachable, message: err.Error(), cause: err, final: true}
		}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, err
	}
	return nil, c.statusError(request.Context(), response.StatusCode, response.Header, body)
}

// watchdog ends a request once the provider has been silent for too long.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
	sent    time.Time
	body    io.ReadCloser
	manual  bool // servers send bytes to keep a connection open, so the reader feeds it for what is part of the answer
}

func (c *Client) watch(ctx context.Context) *watchdog {
	w := &watchdog{timeout: c.options.Timeout, sent: time.Now(), body: http.NoBody}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(math.MaxInt64, func() {
		// A server that still answers requests sent before this one, or with it, has this one in its queue.
		latest := c.latest.Load()
		queued := latest != nil && latest.sent.Before(w.sent.Add(w.timeout/2)) && time.Since(latest.at) < w.timeout
		if queued {
			w.timer.Reset(w.timeout - time.Since(latest.at))
			return
		}
		w.cancel(errSilent)
	})
	w.feed()
	return w
}

func (w *watchdog) feed() { w.timer.Reset(w.timeout) }

func (w *watchdog) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	if !w.manual {
		w.feed()
	}
	return n, w.explain(err)
}

func (w *watchdog) Close() error {
	defer w.cancel(nil)
	w.timer.Stop()
	return w.body.Close()
}

func (w *watchdog) explain(err error) error {
	if err != nil && errors.Is(context.Cause(w.ctx), errSilent) {
		return errSilent
	}
	return err
}
