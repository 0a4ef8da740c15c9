package warm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

// load takes a profile to the request's page, and waits until that is ready.
func (j *job) load(ctx context.Context, p *profile) (pageState, error) {
	ctx, cancel := p.within(ctx, j.Visit.Timeout)
	defer cancel()
	if err := p.prepare(ctx, j.Request, j.server.network(j.Proxy)); err != nil {
		return pageState{}, err
	}
	stopSeeding, err := p.seedStorage(ctx, j.Login)
	if err != nil {
		return pageState{}, err
	}
	defer stopSeeding()
	err = p.navigate(ctx, func(page playwright.Page) (playwright.Response, error) {
		return page.Goto(j.Visit.URL, playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateCommit, Timeout: remaining(ctx)})
	})
	if timedOut(err) {
		return pageState{}, fmt.Errorf("timed out after %s waiting for the server", j.Visit.Timeout)
	}
	var ready pageState
	if err == nil {
		ready, err = p.settle(ctx, expectation{selector: j.Visit.WaitFor, html: true})
	}
	if _, bare := errors.AsType[statusError](err); bare && j.Job == browser.JobRender {
		return pageState{URL: j.Visit.URL}, nil
	}
	return ready, err
}

// prepare readies the profile for a request's URL: its reach, headers and cookies.
func (p *profile) prepare(ctx context.Context, request browser.Request, network *fetch.Client) error {
	visit := request.Visit
	target, err := url.Parse(visit.URL)
	if err != nil {
		return err
	}
	reach := visit.Reach
	if target.Scheme == "file" || visit.HTML != nil {
		reach &= reachOfSaved(target)
	}
	p.proxy.open(network, target, reach)
	p.changeRules(func(r *rules) {
		r.scoped, r.html = fetch.Scoped{Origin: target, Header: visit.Header}, visit.HTML
		r.files = target.Scheme == "file" && visit.HTML == nil
	})
	current := p.tab
	return do(ctx, func() error {
		if len(visit.Header) > 0 {
			if err := p.intercept(current.devtools); err != nil {
				return err
			}
		}
		// The browser would overwrite a Cookie header with its own.
		if err := p.addCookies(request.Login, target, visit.Header); err != nil {
			return err
		}
		if request.Login == nil || p.device != nil {
			return nil
		}
		return current.send("Emulation.setUserAgentOverride", object{"userAgent": request.Login.UserAgent}, nil)
	})
}

// Fills in the items that an origin's local storage lacks, before its scripts run.
const seedScript = `for (const [name, value] of Object.entries(%s[location.origin] ?? {})) {
	if (localStorage.getItem(name) === null) localStorage.setItem(name, value);
}`

// seedStorage gives pages a login's local storage until stop is called. After that, signing out must work.
func (p *profile) seedStorage(ctx context.Context, login *browser.Login) (stop func(), err error) {
	if login == nil || len(login.LocalStorage) == 0 {
		return func() {}, nil
	}
	items, err := json.Marshal(login.LocalStorage)
	if err != nil {
		return nil, err
	}
	current := p.tab
	var script struct{ Identifier string }
	err = do(ctx, func() error {
		if err := current.send("Page.enable", nil, nil); err != nil {
			return err
		}
		return current.send("Page.addScriptToEvaluateOnNewDocument", object{"source": fmt.Sprintf(seedScript, items)}, &script)
	})
	if err != nil {
		return nil, err
	}
	return func() {
		go func() {
			_ = current.send("Page.removeScriptToEvaluateOnNewDocument", object{"identifier": script.Identifier}, nil)
		}()
	}, nil
}

// reachOfSaved is the reach of a page that no server sent. One that belongs to this machine may call its dev servers.
func reachOfSaved(target *url.URL) fetch.Reach {
	if target.Scheme == "file" || netx.IsLocal(target.Hostname()) {
		return fetch.Loopback
	}
	return fetch.Public
}

func (p *profile) addCookies(login *browser.Login, target *url.URL, header http.Header) error {
	var cookies []playwright.OptionalCookie
	if login != nil {
		for _, saved := range login.Cookies {
			cookie := playwright.OptionalCookie{
				Name: saved.Name, Value: saved.Value, Domain: &saved.Domain, Path: &saved.Path,
				Expires: &saved.Expires, HttpOnly: &saved.HTTPOnly, Secure: &saved.Secure,
			}
			if saved.SameSite != "" {
				cookie.SameSite = new(playwright.SameSiteAttribute(saved.SameSite))
			}
			cookies = append(cookies, cookie)
		}
	}
	for _, given := range (&http.Request{Header: header}).Cookies() {
		cookies = append(cookies, playwright.OptionalCookie{Name: given.Name, Value: given.Value, URL: new(target.Scheme + "://" + target.Host + "/")})
	}
	if len(cookies) == 0 {
		return nil
	}
	return p.context.AddCookies(cookies)
}

// navigate starts a navigation and words its failure.
func (p *profile) navigate(ctx context.Context, start func(playwright.Page) (playwright.Response, error)) error {
	page := p.page
	p.traffic.reset()
	_, err := await(ctx, func() (playwright.Response, error) { return start(page) })
	switch {
	case err == nil, timedOut(err):
		return err
	case strings.Contains(err.Error(), "Download is starting"):
		return browser.ErrDownload
	case strings.Contains(err.Error(), "net::"):
		return p.loadFailure(brief(err))
	}
	return err
}

// statusError is an HTTP error that came with no page to show.
type statusError struct{ error }

func (e statusError) Unwrap() error { return e.error }

// loadFailure says why the top-level page could not be loaded, given the browser's own word for it.
func (p *profile) loadFailure(reported string) error {
	if status := p.traffic.status(); status >= http.StatusBadRequest {
		return statusError{(&fetch.Response{Status: status}).Err()}
	}
	target, failure := p.traffic.destination()
	if cause := p.proxy.failure(target); cause != nil {
		return fmt.Errorf("cannot load %s: %w", target, netx.Explain(cause))
	}
	reported, _, _ = strings.Cut(cmp.Or(failure, reported), " at ")
	switch {
	case strings.Contains(reported, "ERR_CERT_"):
		reported += "\nThe browser does not trust the certificate. It has a store of its own, which `mkcert -install` adds a local authority to"
	case strings.Contains(reported, "ERR_UNSAFE_PORT"):
		reported += "\nBrowsers refuse this port. Serve the page on another"
	}
	return fmt.Errorf("cannot load %s: %s", target, reported)
}
