package warm

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/fetch"
)

// gate is the loopback proxy that all of one tab's traffic passes through. It
// holds the tab to fetch's rule: the tab's reach shrinks to what is left to
// each page that it shows, so a public page cannot lead to a private address.
// Only a return to the server that the user named gives reach back.
type gate struct {
	listener net.Listener
	server   http.Server

	mu       sync.Mutex
	network  *fetch.Client // nil until the gate is opened
	reach    fetch.Reach
	named    string                 // the server that the user named
	showing  string                 // the server of the top-level page
	left     map[string]fetch.Reach // by server: the reach left to its pages
	failures map[string]error       // by server: why the last connection failed
	tunnels  map[net.Conn]fetch.Reach
}

func newGate() (*gate, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	g := &gate{listener: listener, left: map[string]fetch.Reach{}, failures: map[string]error{}, tunnels: map[net.Conn]fetch.Reach{}}
	g.server.Handler = g
	go func() { _ = g.server.Serve(listener) }()
	return g, nil
}

func serverOf(address *url.URL) string {
	return net.JoinHostPort(strings.ToLower(address.Hostname()), fetch.Port(address))
}

// open lets the tab go to an address that was named with this reach.
func (g *gate) open(network *fetch.Client, address *url.URL, reach fetch.Reach) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.network, g.named = network, serverOf(address)
	g.showing, g.reach, g.left[g.named] = g.named, reach, reach
	// The server is judged anew by the connection that this forces.
	for tunnel := range g.tunnels {
		_ = tunnel.Close()
	}
}

// show must be called before the top-level page is requested from address.
func (g *gate) show(address *url.URL) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.showing = serverOf(address)
	if left, known := g.left[g.showing]; g.showing == g.named {
		g.reach = left
	} else if known {
		g.narrow(left)
	}
}

func (g *gate) currentReach() fetch.Reach {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.reach
}

func (g *gate) narrow(left fetch.Reach) {
	g.reach &= left
	for tunnel, reach := range g.tunnels {
		if reach&^g.reach != 0 {
			_ = tunnel.Close()
		}
	}
}

// record notes how a connection to a server ended up.
func (g *gate) record(server string, left fetch.Reach, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil {
		g.failures[server] = err
		return
	}
	delete(g.failures, server)
	if before, known := g.left[server]; known && server == g.named {
		left &= before
	}
	if g.left[server] = left; server == g.showing {
		g.narrow(left)
	}
}

// failure is why the gate could not reach address, of which the browser learns nothing. It may be nil.
func (g *gate) failure(address string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.failures[serverOf(parseLoosely(address))]
}

func (g *gate) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	g.mu.Lock()
	network, reach := g.network, g.reach
	g.mu.Unlock()
	switch {
	case network == nil:
		http.Error(w, "closed", http.StatusForbidden)
	case request.Method == http.MethodConnect:
		g.tunnel(w, request, network, reach)
	case fetch.IsWeb(request.URL):
		g.forward(w, request, network, reach)
	default:
		http.Error(w, "not a proxy request", http.StatusBadRequest)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (g *gate) forward(w http.ResponseWriter, request *http.Request, network *fetch.Client, reach fetch.Reach) {
	proxy := httputil.ReverseProxy{
		// Left alone, ReverseProxy drops the parts of a query that Go would not parse.
		Rewrite:  func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		ErrorLog: log.New(io.Discard, "", 0),
		Transport: roundTripper(func(out *http.Request) (*http.Response, error) {
			response, left, err := network.RoundTrip(out, reach)
			if out.Context().Err() == nil {
				g.record(serverOf(out.URL), left, err)
			}
			return response, err
		}),
		// Hanging up is a network error to the browser, where a status would be a page.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	// Keep net/http from guessing a type that the server did not send.
	w.Header()["Content-Type"] = nil
	proxy.ServeHTTP(w, request)
}

func (g *gate) tunnel(w http.ResponseWriter, request *http.Request, network *fetch.Client, reach fetch.Reach) {
	ctx, cancel := context.WithTimeout(request.Context(), fetch.DefaultTimeout)
	far, left, err := network.Dial(ctx, reach, request.Host)
	cancel()
	if request.Context().Err() == nil {
		g.record(strings.ToLower(request.Host), left, err)
	}
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	if !g.admit(near, left) {
		return
	}
	defer g.release(near)
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}

// admit registers a tunnel, unless the reach shrank below it while it was being dialled.
func (g *gate) admit(tunnel net.Conn, left fetch.Reach) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if left&^g.reach != 0 {
		return false
	}
	g.tunnels[tunnel] = left
	return true
}

func (g *gate) release(tunnel net.Conn) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.tunnels, tunnel)
}

// close stops the gate. Its tunnels end when the browser drops them.
func (g *gate) close() { _ = g.server.Close() }
