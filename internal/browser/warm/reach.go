package warm

import (
	"context"
	"io"
	"maps"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/fetch"
)

// How long a request is held back for a page that is about to get its reach back.
const arrivalPatience = 2 * time.Second

// reachKeeper holds a tab to fetch's rule, that a public page cannot lead to a
// private address. A proxy cannot tell which page a connection is for, so the
// tab has only the reach that is left to every one of its windows. A window
// gets reach back only by returning to the server that the user named.
type reachKeeper struct {
	mu      sync.Mutex
	named   string                 // a server: host and port
	left    map[string]fetch.Reach // by server: the reach left to its pages
	windows map[string]*standing   // by DevTools' id
	tunnels map[io.Closer]route
	arrival chan struct{} // closed and replaced when a page arrives
}

// standing is where a window is, or is going.
type standing struct {
	server   string
	reach    fetch.Reach
	arriving bool
	next     fetch.Reach // its reach once the page has arrived, and the old one can do no more
}

type route struct {
	server string
	left   fetch.Reach
}

func newReachKeeper() *reachKeeper {
	return &reachKeeper{
		left: map[string]fetch.Reach{}, windows: map[string]*standing{},
		tunnels: map[io.Closer]route{}, arrival: make(chan struct{}),
	}
}

func serverOf(address *url.URL) string {
	return net.JoinHostPort(strings.ToLower(address.Hostname()), fetch.Port(address))
}

// name records the address that the user named, and the reach that came with it.
func (k *reachKeeper) name(address *url.URL, reach fetch.Reach) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.named = serverOf(address)
	k.left[k.named] = reach
	// The server is judged anew by the connection that this forces.
	for tunnel := range k.tunnels {
		_ = tunnel.Close()
	}
}

// depart must be called before a window requests a top-level page.
func (k *reachKeeper) depart(window string, address *url.URL, redirected bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	w := k.windows[window]
	if w == nil {
		w = &standing{reach: k.common()}
		k.windows[window] = w
	}
	if !redirected {
		w.next = w.reach
	}
	w.server, w.arriving = serverOf(address), true
	if left, known := k.left[w.server]; w.server == k.named {
		w.next = left
	} else if known {
		w.next &= left
	}
	w.reach &= w.next
	k.closeTunnelsOutOfReach()
}

// arrive is called once a top-level page has replaced the one before it.
func (k *reachKeeper) arrive(address *url.URL) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, w := range k.windows {
		if w.arriving && w.server == serverOf(address) {
			w.reach, w.arriving = w.next, false
		}
	}
	close(k.arrival)
	k.arrival = make(chan struct{})
}

// forget drops the windows for which gone holds.
func (k *reachKeeper) forget(gone func(window string) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.windows, func(window string, _ *standing) bool { return gone(window) })
}

// answered must be called before anything from a server is passed on to the browser.
func (k *reachKeeper) answered(server string, left fetch.Reach) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if server == k.named {
		left &= k.left[server]
	}
	k.left[server] = left
	for _, w := range k.windows {
		if w.server == server {
			w.reach, w.next = w.reach&left, w.next&left
		}
	}
	k.closeTunnelsOutOfReach()
}

// towards is the reach of a connection to server.
func (k *reachKeeper) towards(ctx context.Context, server string) fetch.Reach {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, w := range k.windows {
		// We may hear of a page's first requests before we hear of its arrival.
		if arrival := k.arrival; w.arriving && w.next != w.reach && w.server != server {
			k.mu.Unlock()
			select {
			case <-arrival:
			case <-ctx.Done():
			case <-time.After(arrivalPatience):
			}
			k.mu.Lock()
			break
		}
	}
	return k.reachTo(server)
}

// current is the reach of what the tab now shows.
func (k *reachKeeper) current() fetch.Reach {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.common()
}

func (k *reachKeeper) common() fetch.Reach {
	if len(k.windows) == 0 {
		return k.left[k.named]
	}
	reach := fetch.Anywhere
	for _, w := range k.windows {
		reach &= w.reach
	}
	return reach
}

func (k *reachKeeper) reachTo(server string) fetch.Reach {
	reach := k.common()
	for _, w := range k.windows {
		if w.arriving && w.server == server {
			reach |= w.next
		}
	}
	return reach
}

// admit registers a tunnel, to be closed when it falls out of reach, which it may have done already.
func (k *reachKeeper) admit(tunnel io.Closer, to route) (release func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.tunnels[tunnel] = to
	k.closeTunnelsOutOfReach()
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.tunnels, tunnel)
	}
}

func (k *reachKeeper) closeTunnelsOutOfReach() {
	for tunnel, to := range k.tunnels {
		if to.left&^k.reachTo(to.server) != 0 {
			_ = tunnel.Close()
		}
	}
}
