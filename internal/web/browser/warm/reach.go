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

	"github.com/devinify/devinify/internal/web/fetch"
)

// How long a request is held back for a page that is about to get its reach back.
const arrivalTimeout = 2 * time.Second

// reachKeeper holds a profile to fetch's rule, that a public page cannot lead to a
// private address. A proxy cannot tell which page a connection is for, so the
// profile has only the reach that is left to every one of its tabs. A tab
// gets reach back only by returning to the server that the user named.
type reachKeeper struct {
	mu      sync.Mutex
	named   string                 // a server: host and port
	left    map[string]fetch.Reach // by server: the reach left to its pages
	tabs    map[string]*tabReach   // by DevTools' id
	tunnels map[io.Closer]tunnelTarget
	arrival chan struct{} // closed and replaced when a page arrives
}

// tabReach is where a tab is, or is going.
type tabReach struct {
	server   string
	reach    fetch.Reach
	arriving bool
	next     fetch.Reach // its reach once the page has arrived, and the old one can do no more
}

type tunnelTarget struct {
	server string
	left   fetch.Reach
}

func newReachKeeper() *reachKeeper {
	return &reachKeeper{
		left: map[string]fetch.Reach{}, tabs: map[string]*tabReach{},
		tunnels: map[io.Closer]tunnelTarget{}, arrival: make(chan struct{}),
	}
}

func serverOf(target *url.URL) string {
	return net.JoinHostPort(strings.ToLower(target.Hostname()), fetch.Port(target))
}

// name records the URL that the user named, and the reach that came with it.
func (k *reachKeeper) name(target *url.URL, reach fetch.Reach) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.named = serverOf(target)
	k.left[k.named] = reach
	// A server that left less is judged anew by the connection that this forces.
	// Other tunnels stay, since a dev server's page reloads when it loses its socket.
	for tunnel, to := range k.tunnels {
		if to.server == k.named && to.left != reach {
			_ = tunnel.Close()
		}
	}
}

// reset forgets every server and tab.
func (k *reachKeeper) reset() {
	k.mu.Lock()
	defer k.mu.Unlock()
	clear(k.left)
	clear(k.tabs)
	for tunnel := range k.tunnels {
		_ = tunnel.Close()
	}
}

// depart must be called before a tab requests a top-level page.
func (k *reachKeeper) depart(id string, target *url.URL, redirected bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	t := k.tabs[id]
	if t == nil {
		t = &tabReach{reach: k.common()}
		k.tabs[id] = t
	}
	if !redirected {
		t.next = t.reach
	}
	t.server, t.arriving = serverOf(target), true
	if left, known := k.left[t.server]; t.server == k.named {
		t.next = left
	} else if known {
		t.next &= left
	}
	t.reach &= t.next
	k.closeTunnelsOutOfReach()
}

// arrive is called once a top-level page has replaced the one before it.
func (k *reachKeeper) arrive(target *url.URL) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, t := range k.tabs {
		if t.arriving && t.server == serverOf(target) {
			t.reach, t.arriving = t.next, false
		}
	}
	close(k.arrival)
	k.arrival = make(chan struct{})
}

// forget drops the tabs for which gone holds.
func (k *reachKeeper) forget(gone func(id string) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.tabs, func(id string, _ *tabReach) bool { return gone(id) })
}

// answered must be called before anything from a server is passed on to the browser.
func (k *reachKeeper) answered(server string, left fetch.Reach) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if server == k.named {
		left &= k.left[server]
	}
	k.left[server] = left
	for _, t := range k.tabs {
		if t.server == server {
			t.reach, t.next = t.reach&left, t.next&left
		}
	}
	k.closeTunnelsOutOfReach()
}

// towards is the reach of a connection to server.
func (k *reachKeeper) towards(ctx context.Context, server string) fetch.Reach {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, t := range k.tabs {
		// We may hear of a page's first requests before we hear of its arrival.
		if arrival := k.arrival; t.arriving && t.next != t.reach && t.server != server {
			k.mu.Unlock()
			select {
			case <-arrival:
			case <-ctx.Done():
			case <-time.After(arrivalTimeout):
			}
			k.mu.Lock()
			break
		}
	}
	return k.reachTo(server)
}

// current is the reach of what the profile now shows.
func (k *reachKeeper) current() fetch.Reach {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.common()
}

func (k *reachKeeper) common() fetch.Reach {
	if len(k.tabs) == 0 {
		return k.left[k.named]
	}
	reach := fetch.Anywhere
	for _, t := range k.tabs {
		reach &= t.reach
	}
	return reach
}

func (k *reachKeeper) reachTo(server string) fetch.Reach {
	reach := k.common()
	for _, t := range k.tabs {
		if t.arriving && t.server == server {
			reach |= t.next
		}
	}
	return reach
}

// admit registers a tunnel, to be closed when it falls out of reach, which it may have done already.
func (k *reachKeeper) admit(tunnel io.Closer, to tunnelTarget) (release func()) {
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
