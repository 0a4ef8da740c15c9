package fetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"time"

	"github.com/devinify/devinify/internal/base/netx"
)

const (
	maxHeaderBytes = 1 << 20
	// net/http goes on connecting after a request has given up, for the sake of the next.
	handshakeTimeout = time.Minute
)

// RoundTrip sends one request as it is: no redirects, retries or limits. It
// also returns the reach left to the answer.
func (c *Client) RoundTrip(request *http.Request, reach Reach) (*http.Response, Reach, error) {
	secure := request.URL.Scheme == "https"
	if secure {
		// Reading the system's certificates takes as long as reaching a near server, so do both at once.
		c.loadRoots.Do(func() { go func() { _, _ = x509.SystemCertPool() }() })
	}
	ctx := request.Context()
	proxy, left, err := c.route(ctx, reach, request.URL)
	if err != nil {
		return nil, Public, err
	}
	if proxy == nil {
		trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { left = reach.over(got.Conn) }}
		request = request.WithContext(httptrace.WithClientTrace(ctx, trace))
	} else {
		reach = Anywhere // the user chose the proxy
	}
	response, err := c.transport(reach, proxy, secure, netx.IsLocal(request.URL.Hostname())).RoundTrip(request)
	if err != nil || secure {
		return response, left, err
	}
	if err := netx.SandboxBlock(proxy, request.URL.Host, response); err != nil {
		_ = response.Body.Close()
		return nil, Public, err
	}
	return response, left, nil
}

// transport returns a pool of connections. Each reach has its own, or a stranger's
// link could ride on a connection that was opened for the user.
func (c *Client) transport(reach Reach, proxy *url.URL, secure, isLocal bool) *http.Transport {
	made := &http.Transport{
		DialContext: func(ctx context.Context, _, hostPort string) (net.Conn, error) {
			if proxy != nil && secure {
				// net/http's own tunnel offers a TLS proxy HTTP/2, and then speaks HTTP/1 to it.
				return c.tunnel(ctx, proxy, hostPort)
			}
			conn, err := c.direct(ctx, reach, hostPort)
			if err == nil && secure && isLocal && Loopback.over(conn) != Loopback {
				return nil, errors.Join(fmt.Errorf("%s does not lead to this machine", hostPort), conn.Close())
			}
			return conn, err
		},
		// A dev server's certificate is seldom signed by anyone, and nobody can stand between us and loopback.
		TLSClientConfig:        &tls.Config{InsecureSkipVerify: isLocal},
		ForceAttemptHTTP2:      secure,
		MaxIdleConns:           128,
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        time.Minute,
		TLSHandshakeTimeout:    handshakeTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
	if !secure {
		made.Proxy = http.ProxyURL(proxy)
	}
	known, _ := c.transports.LoadOrStore(fmt.Sprintln(reach, proxy, secure, isLocal), made)
	return known.(*http.Transport)
}
