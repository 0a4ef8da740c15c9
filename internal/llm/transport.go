package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sashabaranov/go-openai"
)

const (
	maxReplyBytes  = 32 << 20
	connectTimeout = 15 * time.Second
	eventStream    = "text/event-stream"
)

var (
	errSilent   = errors.New("no answer in time")
	errTooLarge = fmt.Errorf("the reply is larger than the limit of %d MiB", maxReplyBytes>>20)
	// errKept stops go-openai from decoding a body that exchange.reply holds.
	errKept = errors.New("the reply was kept")
)

// exchange is where go-openai's gaps are mended. Its types leave out a
// temperature of 0 and empty content, and drop signatures, costs, error details
// and a failed stream's headers. So a call can carry an exchange in its
// context, which supplies the exact body to send and keeps what came back.
type exchange struct {
	send []byte // replaces the library's body, and asks for the reply to be kept

	status int
	header http.Header
	reply  []byte // any failure; and the answer to send, unless that is a stream
}

type exchangeKey struct{}

func (x *exchange) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

// whole reports whether a call that ended in err left a successful answer in x.reply.
func (x *exchange) whole(err error) bool {
	return errors.Is(err, errKept) && x.status < http.StatusMultipleChoices
}

func newAPI(base *url.URL, key string, timeout time.Duration) *openai.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
	transport.OnProxyConnectResponse = checkTunnel
	// A batch keeps every connection that it has needed.
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, math.MaxInt32

	settings := openai.DefaultConfig(key)
	settings.BaseURL, _, _ = strings.Cut(base.String(), "?")
	settings.EmptyMessagesLimit = math.MaxUint32 // keep-alive comments are no fault
	settings.HTTPClient = &doer{
		client:  http.Client{Transport: transport, CheckRedirect: stayOnHost},
		query:   base.RawQuery,
		timeout: timeout,
	}
	return openai.NewClientWithConfig(settings)
}

// checkTunnel names the proxy, where net/http would give a bare status that looks like the provider's.
func checkTunnel(_ context.Context, proxy *url.URL, request *http.Request, response *http.Response) error {
	if response.StatusCode == http.StatusOK {
		return nil
	}
	failure := failf(Unreachable, "the proxy %s opened no tunnel to %s: HTTP %s", proxy.Host, request.Host, response.Status)
	failure.final = response.StatusCode < http.StatusInternalServerError
	return failure
}

// stayOnHost keeps the key and the prompt from a host that the user did not name.
func stayOnHost(next *http.Request, via []*http.Request) error {
	if len(via) > 5 || !sameOrigin(via[0].URL.String(), next.URL) || next.Method != via[0].Method {
		return http.ErrUseLastResponse
	}
	return nil
}

type doer struct {
	client  http.Client
	query   string
	timeout time.Duration
	latest  atomic.Pointer[answered]
}

// answered says when a call was sent, and when its answer began.
type answered struct{ sent, at time.Time }

func (d *doer) Do(request *http.Request) (*http.Response, error) {
	x := request.Context().Value(exchangeKey{}).(*exchange)
	watch := d.watch(request.Context())
	request = request.WithContext(watch.ctx)
	if d.query != "" {
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+d.query, "&")
	}
	if x.send != nil {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(x.send)), nil }
		request.Body, _ = request.GetBody()
		request.ContentLength = int64(len(x.send))
	}
	response, err := d.client.Do(request)
	if err != nil {
		err = watch.explain(err)
		watch.stop()
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		d.latest.Store(&answered{watch.sent, time.Now()})
	}
	x.status, x.header = response.StatusCode, response.Header
	watch.body, response.Body = response.Body, watch
	// A server may answer in one piece although a stream was asked for.
	streamed := request.Header.Get("Accept") == eventStream && strings.HasPrefix(response.Header.Get("Content-Type"), eventStream)
	if x.status < http.StatusMultipleChoices && (x.send == nil || streamed) {
		return response, nil
	}
	defer response.Body.Close()
	if x.reply, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1)); err != nil {
		return nil, err
	}
	if len(x.reply) > maxReplyBytes {
		return nil, errTooLarge
	}
	return nil, errKept
}

// watchdog ends a call once the provider has been silent for too long.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
	sent    time.Time
	body    io.ReadCloser
}

func (d *doer) watch(ctx context.Context) *watchdog {
	w := &watchdog{timeout: d.timeout, sent: time.Now()}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(math.MaxInt64, func() {
		// A server that is still answering earlier calls has this one in its queue.
		if latest := d.latest.Load(); latest != nil && latest.sent.Before(w.sent) && time.Since(latest.at) < d.timeout {
			w.timer.Reset(d.timeout - time.Since(latest.at))
			return
		}
		w.cancel(errSilent)
	})
	w.timer.Reset(d.timeout)
	return w
}

func (w *watchdog) Read(p []byte) (int, error) {
	w.timer.Reset(w.timeout)
	n, err := w.body.Read(p)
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

// readEvents hands each event of a stream to handle, until the stream ends or handle has had enough.
func readEvents(next func() ([]byte, error), handle func(event []byte) (done bool, err error)) error {
	// Each event wraps a token or two in a few hundred bytes.
	const maxStreamBytes = 8 * maxReplyBytes
	for total := 0; total <= maxStreamBytes; {
		event, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if total += len(event); len(event) == 0 {
			continue
		}
		if done, err := handle(event); done || err != nil {
			return err
		}
	}
	return errTooLarge
}
