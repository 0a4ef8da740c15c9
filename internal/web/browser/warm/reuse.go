package warm

import (
	"context"
	"errors"
	"net/http"
	"slices"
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

// isPlainRead reports whether a job brings nothing of the user's into its profile.
func (j *job) isPlainRead() bool {
	visit := j.Visit
	return j.Job == browser.JobRender && j.Login == nil && len(visit.Header) == 0 && visit.HTML == nil && strings.HasPrefix(visit.URL, "http")
}

// canWipe reports whether a wipe reaches all that the page could have stored.
func (p *profile) canWipe(origin string) bool {
	log := p.traffic.all()
	// The browser keeps a password that a server asked for.
	strayed := slices.ContainsFunc(log, func(e exchange) bool {
		return e.status == http.StatusUnauthorized || e.kind == "document" && originOf(e.url) != origin
	})
	return !strayed && len(log) < keptRequests && p.uses < maxProfileUses && !p.tainted.Load()
}

// release returns the work of wiping or closing the profile of a visit, and of making the next.
func (j *job) release() func() {
	p, e, origin := j.profile, j.engine, originOf(j.Visit.URL)
	if j.reply.Error != "" || !j.isPlainRead() || !p.canWipe(origin) {
		return func() {
			e.prepare()
			p.close()
		}
	}
	wiped := sync.OnceValue(func() *profile {
		if p.wipe(origin) != nil || p.tainted.Load() {
			p.close()
			return nil
		}
		return p
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.wiped) > 0 && (origin != e.origin || len(e.wiped) == maxIdleProfiles) {
		go func(old func() *profile) {
			if unwanted := old(); unwanted != nil {
				unwanted.close()
			}
		}(e.wiped[0])
		e.wiped = e.wiped[1:]
	}
	e.origin, e.wiped = origin, append(e.wiped, wiped)
	return func() {
		wiped()
		e.prepare()
	}
}

// takeWiped returns a wiped profile for an origin, or nil.
func (e *engine) takeWiped(origin string) *profile {
	e.mu.Lock()
	if origin != e.origin || len(e.wiped) == 0 {
		e.mu.Unlock()
		return nil
	}
	next := e.wiped[0]
	e.wiped = e.wiped[1:]
	e.mu.Unlock()
	return next()
}

// wipe unloads the page, and clears its cookies, storage, cache and history.
func (p *profile) wipe(origin string) error {
	ctx, cancel := context.WithTimeout(p.life, time.Second)
	defer cancel()
	p.uses++
	p.proxy.shut()
	// A blank page that a script asks for keeps the origin, and so can reach its session storage.
	_ = p.evaluate(ctx, "location.replace('about:blank')", nil)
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
		go func() { failures <- p.send(ctx, method, params, nil) }()
	}
	err := p.evaluate(ctx, "sessionStorage.clear(); window.name = ''", nil)
	for range commands {
		err = errors.Join(err, <-failures)
	}
	// The browser refuses this until it has finished with the navigation.
	return errors.Join(err, p.send(ctx, "Page.resetNavigationHistory", nil, nil))
}
