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

// route returns the proxy for target, or nil if that is to be dialled directly, and so judged then. A proxy may pick
// any of a host's addresses, so all must pass here, and left is the reach that all of them leave.
func (d *Dialer) route(ctx context.Context, reach Reach, target *url.URL) (via *url.URL, left Reach, err error) {
	host, proxyFor := target.Hostname(), d.Proxy
	if proxyFor == nil {
		proxyFor = http.ProxyFromEnvironment
	}
	via, err = proxyFor(&http.Request{URL: target})
	if netx.IsLocal(host) {
		return nil, Public, nil
	}
	if via == nil {
		return nil, Public, err
	}
	left = reach
	for _, network := range d.networksOf(ctx, host) {
		err = cmp.Or(err, reach.judge(host, network))
		left = left.through(network)
	}
	return via, left, err
}

// networksOf says where a host lies that a proxy will dial. A silent resolver does not hold up each request of a crawl.
func (d *Dialer) networksOf(parent context.Context, host string) (networks []Reach) {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii // as net/http will tell it to the proxy
	}
	lookup := net.DefaultResolver.LookupNetIP
	if d.Resolve != nil {
		lookup = d.Resolve
	}
	ctx, cancel := context.WithTimeout(parent, proxyLookupTimeout)
	defer cancel()
	if at, ok := d.unanswered.Load(host); !ok || time.Since(at.(time.Time)) > proxyLookupPause {
		addrs, _ := lookup(ctx, "ip", host)
		for _, addr := range addrs {
			networks = append(networks, networkOf(addr))
		}
	}
	if ctx.Err() != nil && parent.Err() == nil {
		d.unanswered.Store(host, time.Now())
	}
	if networks == nil {
		return []Reach{networkOfName(host)}
	}
	return networks
}

// tunnel asks a proxy for a raw connection. The user chose the proxy, so it may be anywhere.
func (d *Dialer) tunnel(ctx context.Context, via *url.URL, hostPort string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if !IsWeb(via) {
		socks, err := proxy.FromURL(via, nil)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", hostPort)
	}
	raw, err := d.direct(ctx, Anywhere, net.JoinHostPort(via.Hostname(), Port(via)))
	if err != nil {
		return nil, &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err}
	}
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	conn := raw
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
	written := request.Write(conn)
	// The client speaks first in a tunnel, so this reader swallows none of its bytes.
	answer := bufio.NewReader(io.LimitReader(conn, maxHeaderBytes))
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // the body is the tunnel
	if err := cmp.Or(written, err); err != nil {
		return fmt.Errorf("the proxy %s opened no tunnel to %s: %w", via.Host, hostPort, err)
	}
	return netx.TunnelError(via, hostPort, response)
}

func basicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}
