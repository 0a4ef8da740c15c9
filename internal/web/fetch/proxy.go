package fetch

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/devinify/devinify/internal/base/netx"
	"golang.org/x/net/idna"
	"golang.org/x/net/proxy"
)

// Behind some proxies the machine's own resolver never answers.
const (
	proxyLookupTimeout = 2 * time.Second
	proxyLookupPause   = time.Minute
)

// proxyFor returns nil when target is to be dialled directly.
func (d *Dialer) proxyFor(target *url.URL) (*url.URL, error) {
	if netx.IsLocal(target.Hostname()) {
		return nil, nil
	}
	if d.Proxy != nil {
		return d.Proxy(&http.Request{URL: target})
	}
	return http.ProxyFromEnvironment(&http.Request{URL: target})
}

// judgeForProxy vets a host that a proxy will dial for us, and returns the
// reach left to it. The proxy may pick any of its addresses, so all must pass.
func (d *Dialer) judgeForProxy(ctx context.Context, reach Reach, host string) (Reach, error) {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii // as net/http will tell it to the proxy
	}
	addrs := d.resolveBehindProxy(ctx, host)
	if len(addrs) == 0 {
		network := networkOfName(host)
		if !reach.allows(network) {
			return Public, &OutOfReachError{Host: host, network: network}
		}
		return reach.through(network), nil
	}
	left := reach
	for _, addr := range addrs {
		if network := networkOf(addr); !reach.allows(network) {
			return Public, &OutOfReachError{Host: host, network: network}
		}
		left = left.Through(addr)
	}
	return left, nil
}

// resolveBehindProxy does not let a silent resolver hold up each request of a crawl.
func (d *Dialer) resolveBehindProxy(parent context.Context, host string) []netip.Addr {
	if at, ok := d.unanswered.Load(host); ok && time.Since(at.(time.Time)) < proxyLookupPause {
		return nil
	}
	ctx, cancel := context.WithTimeout(parent, proxyLookupTimeout)
	defer cancel()
	addrs, _ := d.resolve(ctx, host)
	if len(addrs) == 0 && ctx.Err() != nil && parent.Err() == nil {
		d.unanswered.Store(host, time.Now())
	}
	return addrs
}

// tunnel asks a proxy for a raw connection. The user chose the proxy, so it may be anywhere.
func (d *Dialer) tunnel(ctx context.Context, via *url.URL, hostPort string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	defaultPort := map[string]string{"http": "80", "https": "443"}[via.Scheme]
	if defaultPort == "" {
		socks, err := proxy.FromURL(via, nil)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", hostPort)
	}
	raw, err := d.direct(ctx, Anywhere, net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), defaultPort)))
	if err != nil {
		return nil, &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err}
	}
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	conn := net.Conn(raw)
	if via.Scheme == "https" {
		conn = tls.Client(raw, &tls.Config{ServerName: via.Hostname()})
	}
	if err := requestTunnel(conn, via, hostPort); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, via *url.URL, hostPort string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: hostPort}, Host: hostPort, Header: http.Header{}}
	if via.User != nil {
		request.Header.Set("Proxy-Authorization", basicAuth(via.User))
	}
	if err := request.Write(conn); err != nil {
		return fmt.Errorf("the proxy %s opened no tunnel to %s: %w", via.Host, hostPort, err)
	}
	// The client speaks first in a tunnel, so this reader swallows none of its bytes.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHeaderBytes)), request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return fmt.Errorf("the proxy %s opened no tunnel to %s: %w", via.Host, hostPort, err)
	}
	return netx.TunnelError(via, hostPort, response)
}

func basicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}
