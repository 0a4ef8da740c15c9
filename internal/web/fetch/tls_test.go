package fetch_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/fetch"
)

// secureSite is a name on httptest's certificate. It is never resolved or dialled.
const secureSite = "example.com"

// startTLS starts a loopback server whose certificate is trusted.
func startTLS(t *testing.T, http2 bool, handler http.HandlerFunc) *httptest.Server {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is read only on Linux")
	}
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	t.Setenv("SSL_CERT_FILE", filepath.Join(testkit.Tree(t, map[string]string{"ca.pem": string(certificate)}), "ca.pem"))
	return server
}

func TestHTTPS(t *testing.T) {
	for _, protocol := range []string{"HTTP/1.1", "HTTP/2.0"} {
		var asked atomic.Int32
		server := startTLS(t, protocol == "HTTP/2.0", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/old" {
				http.Redirect(w, r, "/new", http.StatusFound)
				return
			}
			fmt.Fprint(w, r.Proto)
			if asked.Add(1) == 1 {
				w.(http.Flusher).Flush()
				panic(http.ErrAbortHandler)
			}
		})
		response, err := new(fetch.Client).Do(t.Context(), fetch.Request{URL: address(t, server.URL+"/old"), Reach: fetch.Anywhere, Retries: 1})
		testkit.Must(t, err)
		if string(response.Body) != protocol || response.Reach&fetch.Loopback == 0 || asked.Load() != 2 {
			t.Errorf("%s: got %q with reach %d, at attempt %d", protocol, response.Body, response.Reach, asked.Load())
		}
	}
}

func TestACertificateIsCheckedUnlessTheHostIsLocal(t *testing.T) {
	server := startTLS(t, false, func(http.ResponseWriter, *http.Request) {})
	client := &fetch.Client{Dialer: fetch.Dialer{
		Proxy: http.ProxyURL(nil),
		Connect: func(ctx context.Context, _ string, _ func(netip.Addr) error) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		},
	}}
	// The certificate has neither of these names.
	_, err := client.Do(t.Context(), fetch.Request{URL: address(t, "https://app.localhost"), Reach: fetch.Anywhere})
	testkit.Must(t, err)
	_, err = client.Do(t.Context(), fetch.Request{URL: address(t, "https://site.test"), Reach: fetch.Anywhere})
	if !strings.Contains(fmt.Sprint(err), "the TLS certificate is not trusted") {
		t.Errorf("got %v", err)
	}
}

// splice joins a proxy's client to the server, whatever host the client asked for.
func splice(near net.Conn, server *httptest.Server) {
	defer near.Close()
	far, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		return
	}
	go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
	_, _ = io.Copy(near, far)
}

func connectProxy(server *httptest.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Host != secureSite+":443" || r.Header.Get("Proxy-Authorization") != "Basic bWU6c2VjcmV0" {
			w.WriteHeader(http.StatusProxyAuthRequired)
		} else if conn, _, err := w.(http.Hijacker).Hijack(); err == nil {
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			splice(conn, server)
		}
	}
}

// socksProxy returns the address of a SOCKS5 proxy that asks for no password.
func socksProxy(t *testing.T, server *httptest.Server) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			for _, reply := range []string{"\x05\x00", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"} {
				_, _ = conn.Read(make([]byte, 512))
				fmt.Fprint(conn, reply)
			}
			go splice(conn, server)
		}
	}()
	return "socks5://" + listener.Addr().String()
}

func TestProxyTunnels(t *testing.T) {
	server := startTLS(t, true, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Proto, r.Header.Get("Proxy-Authorization"))
	})
	plain := httptest.NewServer(connectProxy(server))
	defer plain.Close()
	gone := httptest.NewServer(nil)
	gone.Close()
	as := func(user string, proxy *httptest.Server) string {
		return strings.Replace(proxy.URL, "//", "//"+user+"@", 1)
	}

	for proxy, failure := range map[string]string{
		as("me:secret", plain): "",
		as("me:secret", startTLS(t, false, connectProxy(server))): "",
		as("me:secret", startTLS(t, true, connectProxy(server))):  "",
		socksProxy(t, server):   "",
		as("you:secret", plain): "the proxy " + plain.Listener.Addr().String() + " opened no tunnel to example.com:443: HTTP 407",
		as("me:secret", gone):   gone.Listener.Addr().String(),
	} {
		client := &fetch.Client{Dialer: fetch.Dialer{
			Proxy:   http.ProxyURL(address(t, proxy)),
			Resolve: func(context.Context, string, string) ([]netip.Addr, error) { return nil, nil },
		}}
		// The browser speaks its own TLS through Dial.
		browser := &http.Client{Transport: &http.Transport{ForceAttemptHTTP2: true, DialContext: func(ctx context.Context, _, to string) (net.Conn, error) {
			conn, _, err := client.Dial(ctx, fetch.Public, to)
			return conn, err
		}}}
		target := &url.URL{Scheme: "https", Host: secureSite}
		response, err := client.Do(t.Context(), fetch.Request{URL: target})
		shown, dialErr := browser.Get(target.String())
		if dialErr == nil {
			testkit.Must(t, shown.Body.Close())
		}
		for _, err := range []error{err, dialErr} {
			if message := fmt.Sprint(err); (err == nil) != (failure == "") || !strings.Contains(message, failure) || strings.Contains(message, "secret") {
				t.Errorf("%s: got %v, want %q", proxy, err, failure)
			}
		}
		if err == nil && string(response.Body) != "HTTP/2.0" {
			t.Errorf("%s: got %q", proxy, response.Body)
		}
	}
}

func TestSandboxProxyGetsItsHostsAdvice(t *testing.T) {
	t.Setenv("CODEX_SANDBOX_NETWORK_DISABLED", "")
	t.Setenv("CLAUDECODE", "")
	t.Setenv("CURSOR_AGENT", "1")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, strings.ReplaceAll(r.URL.Path, "-", " "), http.StatusForbidden)
	}))
	defer proxy.Close()
	client := &fetch.Client{Dialer: fetch.Dialer{
		Proxy:   http.ProxyURL(address(t, proxy.URL)),
		Resolve: func(context.Context, string, string) ([]netip.Addr, error) { return nil, nil },
	}}
	for target, blocked := range map[string]bool{
		"https://site.test/": true, "http://site.test/Blocked-by-sandbox-network-policy": true, "http://site.test/members-only": false,
	} {
		response, err := client.Do(t.Context(), fetch.Request{URL: address(t, target)})
		if blocked && (!errors.Is(err, fault.ErrNoNetwork) || !strings.Contains(err.Error(), ".cursor/sandbox.json")) {
			t.Errorf("%s: %v", target, err)
		}
		if !blocked && (err != nil || string(response.Body) != "/members only\n") {
			t.Errorf("%s: the site's own answer was lost: %v", target, err)
		}
	}
}
