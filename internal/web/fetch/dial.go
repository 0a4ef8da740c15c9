package fetch

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/netx"
)

// How long one address may stay silent before the next is tried beside it (RFC 8305).
const nextAddressAfter = 250 * time.Millisecond

// Dialer opens connections within a Reach. It resolves a name once and dials
// the very addresses that it judged, so DNS cannot answer differently in
// between. The zero value uses the system's network; tests fill in fakes.
type Dialer struct {
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Connect func(ctx context.Context, to netip.AddrPort) (net.Conn, error)
	Proxy   func(*http.Request) (*url.URL, error)

	unanswered sync.Map // host -> when its lookup timed out, behind a proxy
}

// Dial connects to a "host:port", through the environment's HTTPS proxy if
// there is one. It also returns the reach left to whatever answers there.
func (d *Dialer) Dial(ctx context.Context, reach Reach, hostPort string) (net.Conn, Reach, error) {
	target := &url.URL{Scheme: "https", Host: hostPort}
	proxy, err := d.proxyFor(target)
	if err != nil {
		return nil, Public, err
	}
	if proxy == nil {
		conn, err := d.direct(ctx, reach, hostPort)
		if err != nil {
			return nil, Public, err
		}
		return conn, reach.Through(conn.to.Addr()), nil
	}
	left, err := d.judgeForProxy(ctx, reach, target.Hostname())
	if err != nil {
		return nil, Public, err
	}
	conn, err := d.tunnel(ctx, proxy, hostPort)
	return conn, left, err
}

// judgedConn remembers the address that was judged, and shows it through TLS and HTTP/2.
type judgedConn struct {
	net.Conn
	to netip.AddrPort
}

func (c *judgedConn) RemoteAddr() net.Addr { return net.TCPAddrFromAddrPort(c.to) }

func (d *Dialer) direct(ctx context.Context, reach Reach, hostPort string) (*judgedConn, error) {
	host, service, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "tcp", service)
	if err != nil {
		return nil, err
	}
	addrs, err := d.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	var allowed []netip.AddrPort
	for _, addr := range addrs {
		if reach.allows(networkOf(addr)) {
			allowed = append(allowed, netip.AddrPortFrom(addr.Unmap(), uint16(port)))
		}
	}
	if len(allowed) == 0 {
		return nil, &OutOfReachError{Host: host, network: networkOf(addrs[0])}
	}
	return d.firstToAnswer(ctx, allowed)
}

// resolve returns at least one address, or an error.
func (d *Dialer) resolve(ctx context.Context, host string) (addrs []netip.Addr, err error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	switch {
	case netx.IsLocalhostName(host): // browsers know app.localhost, and many resolvers do not
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	case d.Resolve != nil:
		addrs, err = d.Resolve(ctx, host)
	default:
		addrs, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	if err == nil && len(addrs) == 0 {
		err = &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return addrs, err
}

func (d *Dialer) firstToAnswer(ctx context.Context, addrs []netip.AddrPort) (*judgedConn, error) {
	if len(addrs) == 1 {
		return d.connect(ctx, addrs[0])
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		conn *judgedConn
		err  error
	}
	outcomes, decided := make(chan outcome), make(chan struct{})
	defer close(decided)
	var firstErr error
	for pending := 0; pending > 0 || len(addrs) > 0; {
		var tryNext <-chan time.Time
		if len(addrs) > 0 {
			go func(to netip.AddrPort) {
				conn, err := d.connect(ctx, to)
				select {
				case outcomes <- outcome{conn, err}:
				case <-decided:
					if err == nil {
						_ = conn.Close()
					}
				}
			}(addrs[0])
			addrs, pending, tryNext = addrs[1:], pending+1, time.After(nextAddressAfter)
		}
		select {
		case <-tryNext:
		case got := <-outcomes:
			if got.err == nil {
				return got.conn, nil
			}
			pending, firstErr = pending-1, cmp.Or(firstErr, got.err)
		}
	}
	return nil, firstErr
}

func (d *Dialer) connect(ctx context.Context, to netip.AddrPort) (*judgedConn, error) {
	var conn net.Conn
	var err error
	if d.Connect != nil {
		conn, err = d.Connect(ctx, to)
	} else {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", to.String())
	}
	if err != nil {
		return nil, err
	}
	return &judgedConn{conn, to}, nil
}
