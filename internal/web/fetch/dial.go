package fetch

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"syscall"
	"time"

	"github.com/devinify/devinify/internal/base/netx"
)

// connectTimeout is shared among a host's addresses, so that a silent one leaves time for the next.
const connectTimeout = 20 * time.Second

// Dialer opens connections within a Reach. Each address is judged just before it is dialled, so DNS cannot answer
// differently in between. The zero value uses the system's network; tests fill in fakes.
type Dialer struct {
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error) // for a host that a proxy will dial
	Connect func(ctx context.Context, hostPort string, judge func(netip.Addr) error) (net.Conn, error)
	Proxy   func(*http.Request) (*url.URL, error)

	unanswered sync.Map // host -> when its lookup timed out, behind a proxy
}

// Dial connects to a "host:port", through the environment's HTTPS proxy if
// there is one. It also returns the reach left to whatever answers there.
func (d *Dialer) Dial(ctx context.Context, reach Reach, hostPort string) (net.Conn, Reach, error) {
	proxy, left, err := d.route(ctx, reach, &url.URL{Scheme: "https", Host: hostPort})
	if err != nil {
		return nil, Public, err
	}
	if proxy != nil {
		conn, err := d.tunnel(ctx, proxy, hostPort)
		return conn, left, err
	}
	conn, err := d.direct(ctx, reach, hostPort)
	if err != nil {
		return nil, Public, err
	}
	return conn, reach.over(conn), nil
}

// over is the reach that is left to what comes over a direct connection.
func (r Reach) over(conn net.Conn) Reach {
	return r.through(networkOf(conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr()))
}

func (d *Dialer) direct(ctx context.Context, reach Reach, hostPort string) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(hostPort) // dialling reports a bad one
	judge := func(addr netip.Addr) error { return reach.judge(host, networkOf(addr)) }
	if netx.IsLocalhostName(host) { // browsers know app.localhost, and many resolvers do not
		hostPort = "localhost:" + port
	}
	if d.Connect != nil {
		return d.Connect(ctx, hostPort, judge)
	}
	dialer := net.Dialer{Timeout: connectTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		return cmp.Or(err, judge(to.Addr()))
	}}
	conn, err := dialer.DialContext(ctx, "tcp", hostPort)
	if refused, ok := errors.AsType[*OutOfReachError](err); ok {
		return nil, refused
	}
	return conn, err
}
