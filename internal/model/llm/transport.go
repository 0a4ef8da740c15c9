package llm

import (
	"bytes"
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
	"sync/atomic"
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

// transport sends HTTP requests to one server, and ends those that stay silent.
type transport struct {
	client  http.Client
	header  http.Header // set on every request
	query   string      // likewise
	timeout time.Duration
	latest  atomic.Pointer[answered] // nil until the server has answered
}

// answered says when a call was sent, and when its answer came.
type answered struct{ sent, at time.Time }

func newTransport(base *url.URL, header http.Header, timeout time.Duration) *transport {
	connections := http.DefaultTransport.(*http.Transport).Clone()
	connections.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
	connections.OnProxyConnectResponse = checkTunnel
	if netx.IsLocal(base.Hostname()) {
		connections.Proxy, connections.DialContext = nil, dialLoopback
	}
	// A batch keeps every connection that it has needed.
	connections.MaxIdleConns, connections.MaxIdleConnsPerHost = 0, math.MaxInt32
	return &transport{
		client: http.Client{Transport: connections, CheckRedirect: stayOnHost},
		header: header, query: base.RawQuery, timeout: timeout,
	}
}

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

// do sends a request. The watchdog that it returns is also the response's body.
func (t *transport) do(request *http.Request) (*http.Response, *watchdog, error) {
	watch := t.watch(request.Context())
	request = request.WithContext(watch.ctx)
	maps.Copy(request.Header, t.header)
	if t.query != "" {
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+t.query, "&")
	}
	response, err := t.client.Do(request)
	if err != nil {
		err = watch.explain(err)
		watch.stop()
		return nil, nil, err
	}
	watch.body, response.Body = response.Body, watch
	return response, watch, nil
}

// do sends a request, and turns any status but success into an *Error.
func (c *Client) do(request *http.Request) (*http.Response, *watchdog, error) {
	response, watch, err := c.transport.do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, watch, err
	}
	defer response.Body.Close()
	if proxy, _ := http.ProxyFromEnvironment(request); !netx.IsLocal(request.URL.Hostname()) {
		if err := netx.SandboxBlock(proxy, request.URL.Host, response); err != nil {
			return nil, nil, &Error{Kind: Unreachable, message: err.Error(), cause: err, final: true}
		}
	}
	body, err := readWhole(response.Body)
	if err != nil {
		return nil, nil, err
	}
	return nil, nil, c.statusError(request.Context(), response.StatusCode, response.Header, body)
}

func readWhole(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxReplyBytes+1))
	if len(data) > maxReplyBytes {
		return nil, errTooLarge
	}
	return data, err
}

// libraryDoer gives go-openai's calls our headers, timeout and errors.
type libraryDoer struct{ *Client }

func (d libraryDoer) Do(request *http.Request) (*http.Response, error) {
	response, _, err := d.do(request)
	return response, err
}

func newLibraryClient(c *Client) *openai.Client {
	settings := openai.DefaultConfig(c.key.Value)
	settings.BaseURL, _, _ = strings.Cut(c.base.String(), "?")
	settings.HTTPClient = libraryDoer{c}
	return openai.NewClientWithConfig(settings)
}

// watchdog ends a call once the provider has been silent for too long. White
// space is silence, since servers send it to keep a connection open.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
	sent    time.Time
	body    io.ReadCloser
	manual  bool // no byte counts: the reader calls feed for what is part of the answer
}

func (t *transport) watch(ctx context.Context) *watchdog {
	w := &watchdog{timeout: t.timeout, sent: time.Now()}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(math.MaxInt64, func() {
		// A server that still answers calls sent before this one, or with it, has this one in its queue.
		latest := t.latest.Load()
		queued := latest != nil && latest.sent.Before(w.sent.Add(t.timeout/2)) && time.Since(latest.at) < t.timeout
		if queued {
			w.timer.Reset(t.timeout - time.Since(latest.at))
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
	if !w.manual && len(bytes.TrimSpace(p[:n])) > 0 {
		w.feed()
	}
	return n, w.explain(err)
}

func (w *watchdog) Close() error {
	defer w.stop()
	return w.body.Close()
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

func (w *watchdog) explain(err error) error {
	if err != nil && errors.Is(context.Cause(w.ctx), errSilent) {
		return errSilent
	}
	return err
}
