package warm

import (
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/web/fetch"
)

// proxy is the loopback server that all of one profile's traffic passes through, on fetch's dialer.
// Any user of the machine can connect to it, so it asks for a password.
type proxy struct {
	*reachKeeper
	listener      net.Listener
	server        http.Server
	authorization string                       // the Proxy-Authorization header that it requires
	network       atomic.Pointer[fetch.Client] // nil while the proxy is shut
	failures      sync.Map                     // server -> why the last connection to it failed
	busy          sync.Map                     // the connections that are in the middle of a request
}

// secretRefused answers a request for a secret file that a local server offers, such as .env.
const secretRefused = "This file may hold secrets, so only the user reads it."

const proxyUser = "devinify"

// signInURL is answered by the proxy itself.
const signInURL = "http://proxy.invalid/"

func newProxy(password string) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{reachKeeper: newReachKeeper(), listener: listener}
	p.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(proxyUser+":"+password))
	p.server.Handler = p
	p.server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateActive {
			p.busy.Store(conn, nil)
		} else {
			p.busy.Delete(conn)
		}
	}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

// signInToProxy has the browser asked for the password once, after which it sends that unasked.
// Given the password itself, Playwright would pause every request.
func (p *profile) signInToProxy() error {
	ctx, cancel := context.WithTimeout(p.life, launchTimeout)
	defer cancel()
	err := p.evaluate(ctx, "fetch('"+signInURL+"', {mode: 'no-cors', credentials: 'include'})", nil)
	if err != nil {
		return fmt.Errorf("the browser cannot reach its own proxy on loopback: %w", err)
	}
	return nil
}

// shut ends the requests that are under way, and refuses more until the proxy is opened again.
func (p *proxy) shut() {
	p.network.Store(nil)
	for conn := range p.busy.Range {
		_ = conn.(net.Conn).Close()
	}
	p.failures.Clear()
	p.reset()
}

// open lets the profile go to a URL that was named with this reach.
func (p *proxy) open(network *fetch.Client, target *url.URL, reach fetch.Reach) {
	p.name(target, reach)
	p.network.Store(network)
}

// record notes how a connection to a server ended up.
func (p *proxy) record(ctx context.Context, server string, left fetch.Reach, err error) {
	if err == nil {
		p.failures.Delete(server)
		p.answered(server, left)
	} else if ctx.Err() == nil {
		p.failures.Store(server, err)
	}
}

// failure is why the proxy could not reach URL, of which the browser learns nothing. It may be nil.
func (p *proxy) failure(target string) error {
	stored, _ := p.failures.Load(serverOf(parseLoosely(target)))
	err, _ := stored.(error)
	return err
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	given := request.Header.Get("Proxy-Authorization")
	switch network := p.network.Load(); {
	case subtle.ConstantTimeCompare([]byte(given), []byte(p.authorization)) != 1:
		w.Header().Set("Proxy-Authenticate", `Basic realm="devinify"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
	case request.RequestURI == signInURL:
		w.WriteHeader(http.StatusNoContent)
	case network == nil:
		http.Error(w, "closed", http.StatusForbidden)
	case request.Method == http.MethodConnect:
		p.tunnel(w, request, network)
	case protect.CheckURL(request.URL) != nil:
		http.Error(w, secretRefused, http.StatusForbidden)
	case fetch.IsWeb(request.URL):
		p.forward(w, request, network)
	default:
		http.Error(w, "not a proxy request", http.StatusBadRequest)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (p *proxy) forward(w http.ResponseWriter, request *http.Request, network *fetch.Client) {
	proxy := httputil.ReverseProxy{
		// Left alone, ReverseProxy drops the parts of a query that Go would not parse.
		Rewrite:  func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		ErrorLog: log.New(io.Discard, "", 0),
		Transport: roundTripper(func(out *http.Request) (*http.Response, error) {
			ctx, server := out.Context(), serverOf(out.URL)
			response, left, err := network.RoundTrip(out, p.towards(ctx, server))
			if err == nil && response.StatusCode == http.StatusProxyAuthRequired {
				// The browser would take this for our answer, and forget our password.
				_ = response.Body.Close()
				response, err = nil, errors.New("HTTP 407: a proxy asks for a password")
			}
			p.record(ctx, server, left, err)
			return response, err
		}),
		// Hanging up is a network error to the browser, where a status would be a page.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	// Keep net/http from guessing a type that the server did not send.
	w.Header()["Content-Type"] = nil
	proxy.ServeHTTP(w, request)
}

func (p *proxy) tunnel(w http.ResponseWriter, request *http.Request, network *fetch.Client) {
	ctx, cancel := context.WithTimeout(request.Context(), fetch.DefaultTimeout)
	server := strings.ToLower(request.Host)
	far, left, err := network.Dial(ctx, p.towards(ctx, server), server)
	cancel()
	p.record(request.Context(), server, left, err)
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
	defer p.admit(near, tunnelTarget{server, left})()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}

// close stops the proxy. Its tunnels end when the browser drops them.
func (p *proxy) close() { _ = p.server.Close() }
