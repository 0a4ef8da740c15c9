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
	"golang.org/x/sync/errgroup"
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
func (p *profile) canWipe() bool {
	log := p.traffic.all()
	// The browser keeps a password that a server asked for.
	strayed := slices.ContainsFunc(log, func(e exchange) bool {
		return e.status == http.StatusUnauthorized || e.kind == "document" && originOf(e.url) != p.origin
	})
	return !strayed && len(log) < keptRequests && p.uses < maxProfileUses
}

// release returns the work of wiping or closing the profile of a visit, and of making
// the next. That is done after the reply, so that it does not compete with the job.
func (j *job) release() func() {
	p, e := j.profile, j.engine
	p.origin, p.wiped = originOf(j.Visit.URL), sync.OnceFunc(p.wipe)
	tidy := p.close
	if j.reply.Error == "" && j.isPlainRead() && p.canWipe() && offer(e.used, p) {
		tidy = p.wiped
	}
	return func() {
		tidy()
		next := sync.OnceValues(func() (*profile, error) { return newProfile(e, nil, nil) })
		if offer(e.spare, next) {
			_, _ = next()
		}
	}
}

// takeReady returns a profile that was wiped for the job's origin, or else the spare one, or else nil.
func (j *job) takeReady(e *engine) *profile {
	for j.isPlainRead() {
		p, ok := poll(e.used)
		if !ok {
			break
		}
		p.wiped()
		if p.origin == originOf(j.Visit.URL) && !p.crashed() {
			return p
		}
		p.close()
	}
	if spare, ok := poll(e.spare); ok {
		if p, err := spare(); err == nil && !p.crashed() {
			return p
		}
	}
	return nil
}

// A blank page that a script asks for keeps the origin, and so can reach its storage. Reading
// the cookies waits for those that the page writes as it goes, which could otherwise land after the wipe.
const leaveScript = `for (const event of ['pagehide', 'unload']) addEventListener(event, () => document.cookie);
location.replace('about:blank')`

// wipe unloads the page, and clears its cookies, storage, cache and history. Failing that, it closes the profile.
func (p *profile) wipe() {
	ctx, cancel := context.WithTimeout(p.life, time.Second)
	defer cancel()
	p.uses++
	p.proxy.shut()
	_ = p.evaluate(ctx, leaveScript, nil)
	blank := until(ctx, time.Second, func() bool { return p.page.URL() == "about:blank" })
	var clearing errgroup.Group
	for method, params := range map[string]object{
		"Storage.clearDataForOrigin":  {"origin": p.origin, "storageTypes": "all"},
		"Network.clearBrowserCookies": nil,
		"Network.clearBrowserCache":   nil,
	} {
		clearing.Go(func() error { return p.send(ctx, method, params, nil) })
	}
	// The browser refuses the last until it has finished with the navigation.
	err := errors.Join(p.evaluate(ctx, "localStorage.clear(); sessionStorage.clear(); window.name = ''", nil), clearing.Wait(),
		p.send(ctx, "Page.resetNavigationHistory", nil, nil))
	if err != nil || !blank || len(p.context.Pages()) != 1 {
		p.close()
	}
}

// offer sends a value if the channel has room.
func offer[T any](to chan T, value T) bool {
	select {
	case to <- value:
		return true
	default:
		return false
	}
}

// poll receives a value if the channel has one.
func poll[T any](from chan T) (value T, ok bool) {
	select {
	case value, ok = <-from:
	default:
	}
	return value, ok
}
