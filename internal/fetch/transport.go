package fetch

import (
	"context"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"time"
)

const maxHeaderBytes = 1 << 20

// route keys the connection pools. Each reach has its own, or a stranger's
// link could ride on a connection that was opened for the user.
type route struct {
	reach Reach
	proxy string
}

// RoundTrip sends one request as it is: no redirects, retries or limits. It
// also returns the reach left to the answer.
func (c *Client) RoundTrip(request *http.Request, reach Reach) (*http.Response, Reach, error) {
	if request.URL.Scheme == "https" {
		// Reading the system's certificates takes as long as reaching a near server, so do both at once.
		c.loadRoots.Do(func() { go func() { _, _ = x509.SystemCertPool() }() })
	}
	proxy, err := c.proxyFor(request.URL)
	if err != nil {
		return nil, Public, err
	}
	if proxy != nil {
		left, err := c.judgeForProxy(request.Context(), reach, request.URL.Hostname())
		if err != nil {
			return nil, Public, err
		}
		response, err := c.transport(Anywhere, proxy).RoundTrip(request)
		return response, left, err
	}
	left := Public
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		left = reach.Through(got.Conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr())
	}})
	response, err := c.transport(reach, nil).RoundTrip(request.WithContext(ctx))
	return response, left, err
}

func (c *Client) transport(reach Reach, proxy *url.URL) *http.Transport {
	key := route{reach: reach}
	if proxy != nil {
		key.proxy = proxy.String()
	}
	if known, ok := c.transports.Load(key); ok {
		return known.(*http.Transport)
	}
	made, _ := c.transports.LoadOrStore(key, &http.Transport{
		Proxy: http.ProxyURL(proxy),
		DialContext: func(ctx context.Context, _, hostPort string) (net.Conn, error) {
			conn, err := c.direct(ctx, reach, hostPort)
			if err != nil {
				return nil, err
			}
			return conn, nil
		},
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           128,
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        time.Minute,
		TLSHandshakeTimeout:    time.Minute,
		MaxResponseHeaderBytes: maxHeaderBytes,
	})
	return made.(*http.Transport)
}
