package warm

import (
	"context"
	"io"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/web/fetch"
)

// How long a request is held back for a page that is about to get its reach back.
const arrivalTimeout = 2 * time.Second

// reachKeeper holds a profile to fetch's rule, that a public page cannot lead to a
// private address. A proxy cannot tell which page a connection is for, so the
// profile has only the reach that is left by every server that its tabs have been to.
// A tab's past is forgotten only when it has returned to the server that the user named.
type reachKeeper struct {
	mu      sync.Mutex
	named   string                 // a server: host and port
	left    map[string]fetch.Reach // by server: the reach left to its pages
	trails  map[string]trail       // by tab
	tunnels map[io.Closer]string   // the server of each
}

// trail is the servers that a tab has asked for pages.
type trail struct {
	past   []string
	latest []string // those of its last navigation, which has several if it was redirected
}

func (t trail) last() string { return t.latest[len(t.latest)-1] }

func serverOf(target *url.URL) string {
	return net.JoinHostPort(strings.ToLower(target.Hostname()), fetch.Port(target))
}

// change makes a change under the lock, and closes the tunnels that it puts out of reach.
func (k *reachKeeper) change(apply func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	apply()
	for tunnel, server := range k.tunnels {
		if reach, _ := k.reachTo(server); k.left[server]&^reach != 0 {
			_ = tunnel.Close()
		}
	}
}

// name records the URL that the user named, and the reach that came with it.
func (k *reachKeeper) name(target *url.URL, reach fetch.Reach) {
	k.change(func() {
		k.named = serverOf(target)
		// An open tunnel will not be judged again, so what its server left still holds.
		if slices.Contains(slices.Collect(maps.Values(k.tunnels)), k.named) {
			reach &= k.left[k.named]
		}
		k.left[k.named] = reach
	})
}

// depart must be called before a tab requests a top-level page.
func (k *reachKeeper) depart(tab string, target *url.URL, redirected bool) {
	k.change(func() {
		t, server := k.trails[tab], serverOf(target)
		if !redirected || server == k.named {
			t = trail{past: append(t.past, t.latest...)}
		}
		k.trails[tab] = trail{t.past, append(t.latest, server)}
	})
}

// arrive is called once a top-level page has replaced the one before it, which can then do no more.
func (k *reachKeeper) arrive(target *url.URL) {
	k.change(func() {
		for tab, t := range k.trails {
			if t.latest[0] == k.named && t.last() == serverOf(target) {
				k.trails[tab] = trail{latest: t.latest}
			}
		}
	})
}

// forget drops the tabs for which gone holds.
func (k *reachKeeper) forget(gone func(tab string) bool) {
	k.change(func() { maps.DeleteFunc(k.trails, func(tab string, _ trail) bool { return gone(tab) }) })
}

// answered must be called before anything from a server is passed on to the browser.
func (k *reachKeeper) answered(server string, left fetch.Reach) {
	k.change(func() {
		if server == k.named {
			left &= k.left[server]
		}
		k.left[server] = left
	})
}

// towards is the reach of a connection to server, or with none that of what the profile shows.
func (k *reachKeeper) towards(server string) (reach fetch.Reach) {
	// We may hear of a page's first requests before we hear of its arrival.
	until(context.Background(), arrivalTimeout, func() bool {
		k.mu.Lock()
		defer k.mu.Unlock()
		var soon fetch.Reach
		reach, soon = k.reachTo(server)
		return soon&^reach == 0
	})
	return reach
}

// reachTo also returns the reach of any tab that is on its way back to the named server, once it is there.
func (k *reachKeeper) reachTo(server string) (reach, soon fetch.Reach) {
	reach = k.left[k.named]
	var onItsWay fetch.Reach
	for _, t := range k.trails {
		reach &= k.leftBy(t.past) & k.leftBy(t.latest)
		if t.latest[0] == k.named && t.past != nil {
			soon |= k.leftBy(t.latest)
			if t.last() == server {
				onItsWay = k.leftBy(t.latest)
			}
		}
	}
	return reach | onItsWay, soon
}

func (k *reachKeeper) leftBy(servers []string) fetch.Reach {
	reach := fetch.Anywhere
	for _, server := range servers {
		if left, known := k.left[server]; known {
			reach &= left
		}
	}
	return reach
}
