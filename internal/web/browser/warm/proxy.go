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
	reachKeeper
	listener      net.Listener
	server        http.Server
	authorization string                       // the Proxy-Authorization header that it requires
	network       atomic.Pointer[fetch.Client] // nil while the proxy is shut
	failures      sync.Map                     // server -> why the last connection to it failed
	busy          sync.Map                     // a *context.CancelFunc for each request or tunnel that is under way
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
	p := &proxy{listener: listener}
	p.left, p.trails, p.tunnels = map[string]fetch.Reach{}, map[string]trail{}, map[io.Closer]string{}
	p.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(proxyUser+":"+password))
	p.server.Handler = p
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

// signInToProxy has the browser asked for the password once, after which it sends that unasked.
// Given the password itself, Playwright would pause every request.
func (p *profile) signInToProxy() error {
	ctx, cancel := context.WithTimeout(p.life, launchTimeout)
	defer cancel()
	if err := p.evaluate(ctx, "fetch('"+signInURL+"', {mode: 'no-cors', credentials: 'include'})", nil); err != nil {
		return fmt.Errorf("the browser cannot reach its own proxy on loopback: %w", err)
	}
	return nil
}

// open lets the profile go to a URL that was named with this reach, until shut.
func (p *proxy) open(network *fetch.Client, target *url.URL, reach fetch.Reach) {
	p.name(target, reach)
	p.network.Store(network)
}

// shut ends the requests that are under way, and refuses more until the proxy is opened again.
func (p *proxy) shut() {
	p.network.Store(nil)
	for cancel := range p.busy.Range {
		(*cancel.(*context.CancelFunc))()
	}
	p.failures.Clear()
	p.forget(func(string) bool { return true })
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
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	p.busy.Store(&cancel, nil)
	defer p.busy.Delete(&cancel)
	request = request.WithContext(ctx)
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
	default:
		p.forward(w, request)
	}
}

// RoundTrip sends a request with the reach that the profile has.
func (p *proxy) RoundTrip(request *http.Request) (*http.Response, error) {
	network, server := p.network.Load(), serverOf(request.URL)
	if network == nil {
		return nil, net.ErrClosed
	}
	response, left, err := network.RoundTrip(request, p.towards(server))
	if err == nil && response.StatusCode == http.StatusProxyAuthRequired {
		// The browser would take this for our answer, and forget our password.
		_ = response.Body.Close()
		response, err = nil, errors.New("HTTP 407: a proxy asks for a password")
	}
	p.record(request.Context(), server, left, err)
	return response, err
}

func (p *proxy) forward(w http.ResponseWriter, request *http.Request) {
	proxy := httputil.ReverseProxy{
		// Left alone, ReverseProxy drops the parts of a query that Go would not parse.
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		ErrorLog:  log.New(io.Discard, "", 0),
		Transport: p,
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
	far, left, err := network.Dial(ctx, p.towards(server), server)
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
	context.AfterFunc(request.Context(), func() { _ = far.Close() })
	p.change(func() { p.tunnels[near] = server })
	defer p.change(func() { delete(p.tunnels, near) })
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}
