package warm

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/web/browser"
)

// A new profile costs a renderer process, which takes three times as long as
// reading a small page. So a profile that only read a page is wiped and used
// again, but only for the same origin: whatever the wipe might miss then never
// passes from one site to another.

const (
	maxIdleProfiles = 6
	// A renderer grows with every page.
	maxProfileUses = 50
)

// idleProfiles are the wiped profiles of the origin that was read last.
type idleProfiles struct {
	mu     sync.Mutex
	origin string
	wiped  []func() *profile // each waits for its wipe, and returns nil if that failed
}

// put offers a profile for the next page of an origin, and returns the work of wiping it.
func (i *idleProfiles) put(p *profile, origin string) (wipe func()) {
	wiped := sync.OnceValue(func() *profile {
		if err := p.wipe(origin); err != nil {
			go p.close()
			return nil
		}
		return p
	})
	i.mu.Lock()
	defer i.mu.Unlock()
	surplus := max(0, len(i.wiped)+1-maxIdleProfiles)
	if origin != i.origin {
		surplus = len(i.wiped)
	}
	for _, old := range i.wiped[:surplus] {
		go func() {
			if unwanted := old(); unwanted != nil {
				unwanted.close()
			}
		}()
	}
	i.origin, i.wiped = origin, append(i.wiped[surplus:], wiped)
	return func() { wiped() }
}

// take returns a wiped profile for an origin, or nil.
func (i *idleProfiles) take(origin string) *profile {
	i.mu.Lock()
	if origin != i.origin || len(i.wiped) == 0 {
		i.mu.Unlock()
		return nil
	}
	next := i.wiped[0]
	i.wiped = i.wiped[1:]
	i.mu.Unlock()
	return next()
}

// isPlainRead reports whether a request brings nothing of the user's into its profile.
func isPlainRead(request browser.Request) bool {
	visit := request.Visit
	return request.Job == browser.JobRender && request.Login == nil && len(visit.Header) == 0 && visit.HTML == nil && strings.HasPrefix(visit.URL, "http")
}

// canReuse reports whether a wipe reaches all that the page could have stored.
func (p *profile) canReuse(origin string) bool {
	return p.uses < maxProfileUses && !p.tainted.Load() && !p.crashed() && p.traffic.stayedAt(origin)
}

// wipe unloads the page, and clears its cookies, storage, cache and history.
func (p *profile) wipe(origin string) error {
	ctx, cancel := p.within(context.Background(), time.Second)
	defer cancel()
	p.uses++
	p.proxy.shut()
	// A blank page that a script asks for keeps the origin, and so can reach its session storage.
	_, _ = p.evaluate(ctx, "Runtime.evaluate", object{"expression": "location.replace('about:blank')"})
	select {
	case <-p.blanked:
	case <-ctx.Done():
		return ctx.Err()
	}
	commands := map[string]object{
		"Storage.clearDataForOrigin":  {"origin": origin, "storageTypes": "all"},
		"Network.clearBrowserCookies": nil,
		"Network.clearBrowserCache":   nil,
	}
	failures := make(chan error, len(commands))
	for method, params := range commands {
		go func() { failures <- do(ctx, func() error { return p.send(method, params, nil) }) }()
	}
	_, err := p.evaluate(ctx, "Runtime.evaluate", object{"expression": "sessionStorage.clear(); window.name = ''"})
	for range commands {
		err = errors.Join(err, <-failures)
	}
	if err != nil {
		return err
	}
	if p.tainted.Load() {
		return errors.New("the page left something behind")
	}
	// The browser refuses this until it has finished with the navigation.
	return do(ctx, func() error { return p.send("Page.resetNavigationHistory", nil, nil) })
}
