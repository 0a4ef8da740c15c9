// Package fetchtest is a network in memory, so that rules about addresses can
// be tested with any address at all while nothing is resolved or dialled.
package fetchtest

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/devinify/devinify/internal/web/fetch"
)

// Network answers plain HTTP at every address with one handler.
type Network struct {
	mu      sync.Mutex
	hosts   map[string][]netip.Addr
	dialled []string

	conns  chan net.Conn
	closed chan struct{}
}

// New starts a network that ends with the test.
func New(t testing.TB, handler http.HandlerFunc) *Network {
	n := &Network{hosts: map[string][]netip.Addr{}, conns: make(chan net.Conn), closed: make(chan struct{})}
	n.Host("localhost", "127.0.0.1")
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener{n}) }()
	t.Cleanup(func() { _ = server.Close() })
	return n
}

// Host sets the addresses that a name resolves to from now on.
func (n *Network) Host(name string, addrs ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hosts[name] = nil
	for _, addr := range addrs {
		n.hosts[name] = append(n.hosts[name], netip.MustParseAddr(addr))
	}
}

// Dialled lists the addresses that were connected to, each once, in order.
func (n *Network) Dialled() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.dialled)
}

// Dialer enters this network, and no other, with no proxy.
func (n *Network) Dialer() fetch.Dialer {
	return fetch.Dialer{Resolve: n.resolve, Connect: n.connect, Proxy: func(*http.Request) (*url.URL, error) { return nil, nil }}
}

func (n *Network) resolve(_ context.Context, _, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.hosts[host], nil
}

// connect dials the first of a host's addresses that judge allows, as net.Dialer does.
func (n *Network) connect(ctx context.Context, hostPort string, judge func(netip.Addr) error) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(hostPort)
	addrs, _ := n.resolve(ctx, "ip", host)
	err := error(&net.DNSError{Err: "no such host", Name: host, IsNotFound: true})
	for _, addr := range addrs {
		if err = judge(addr); err == nil {
			return n.open(ctx, addr)
		}
	}
	return nil, err
}

// conn is one end of a pipe, which says that it leads to an address.
type conn struct {
	net.Conn
	to netip.Addr
}

func (c conn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: c.to.AsSlice()} }

func (n *Network) open(ctx context.Context, to netip.Addr) (net.Conn, error) {
	n.mu.Lock()
	if addr := to.String(); !slices.Contains(n.dialled, addr) {
		n.dialled = append(n.dialled, addr)
	}
	n.mu.Unlock()
	client, server := net.Pipe()
	select {
	case n.conns <- server:
		return conn{client, to}, nil
	case <-n.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type listener struct{ *Network }

func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l listener) Close() error {
	close(l.closed)
	return nil
}

func (listener) Addr() net.Addr { return &net.TCPAddr{} }
