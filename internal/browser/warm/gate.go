package warm

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/devinify/devinify/internal/fetch"
)

// gate is the loopback proxy that all of one tab's traffic passes through, on fetch's dialer.
type gate struct {
	*reachKeeper
	listener net.Listener
	server   http.Server
	network  atomic.Pointer[fetch.Client] // nil until the gate is opened
	failures sync.Map                     // server -> why the last connection to it failed
}

func newGate() (*gate, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	g := &gate{reachKeeper: newReachKeeper(), listener: listener}
	g.server.Handler = g
	go func() { _ = g.server.Serve(ownListener{listener, os.Geteuid()}) }()
	return g, nil
}

// ownListener hangs up on the machine's other users, where the system can name them.
// A password would do so everywhere, but has Playwright pause every request.
type ownListener struct {
	net.Listener
	user int
}

func (l ownListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || !fromAnotherUser(conn, l.user) {
			return conn, err
		}
		_ = conn.Close()
	}
}

// open lets the tab go to an address that was named with this reach.
func (g *gate) open(network *fetch.Client, address *url.URL, reach fetch.Reach) {
	g.name(address, reach)
	g.network.Store(network)
}

// record notes how a connection to a server ended up.
func (g *gate) record(ctx context.Context, server string, left fetch.Reach, err error) {
	if err == nil {
		g.failures.Delete(server)
		g.answered(server, left)
	} else if ctx.Err() == nil {
		g.failures.Store(server, err)
	}
}

// failure is why the gate could not reach address, of which the browser learns nothing. It may be nil.
func (g *gate) failure(address string) error {
	stored, _ := g.failures.Load(serverOf(parseLoosely(address)))
	err, _ := stored.(error)
	return err
}

func (g *gate) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	switch network := g.network.Load(); {
	case network == nil:
		http.Error(w, "closed", http.StatusForbidden)
	case request.Method == http.MethodConnect:
		g.tunnel(w, request, network)
	case fetch.IsWeb(request.URL):
		g.forward(w, request, network)
	default:
		http.Error(w, "not a proxy request", http.StatusBadRequest)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (g *gate) forward(w http.ResponseWriter, request *http.Request, network *fetch.Client) {
	proxy := httputil.ReverseProxy{
		// Left alone, ReverseProxy drops the parts of a query that Go would not parse.
		Rewrite:  func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		ErrorLog: log.New(io.Discard, "", 0),
		Transport: roundTripper(func(out *http.Request) (*http.Response, error) {
			ctx, server := out.Context(), serverOf(out.URL)
			response, left, err := network.RoundTrip(out, g.towards(ctx, server))
			g.record(ctx, server, left, err)
			return response, err
		}),
		// Hanging up is a network error to the browser, where a status would be a page.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	// Keep net/http from guessing a type that the server did not send.
	w.Header()["Content-Type"] = nil
	proxy.ServeHTTP(w, request)
}

func (g *gate) tunnel(w http.ResponseWriter, request *http.Request, network *fetch.Client) {
	ctx, cancel := context.WithTimeout(request.Context(), fetch.DefaultTimeout)
	server := strings.ToLower(request.Host)
	far, left, err := network.Dial(ctx, g.towards(ctx, server), server)
	cancel()
	if g.record(request.Context(), server, left, err); err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	defer g.admit(near, route{server, left})()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}

// close stops the gate. Its tunnels end when the browser drops them.
func (g *gate) close() { _ = g.server.Close() }
