package warm

import (
	"cmp"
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

// load takes the profile to the job's page, waits until that is ready, and puts it in the reply.
func (j *job) load() error {
	if err := j.prepare(); err != nil {
		return err
	}
	stopSeeding, err := j.seedStorage()
	if err != nil {
		return err
	}
	defer stopSeeding()
	j.traffic.clearLog()
	j.traffic.leave()
	err = j.navigated(j.page.Goto(j.Visit.URL, playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateCommit}))
	if err == nil {
		err = j.settle(expectation{selector: j.Visit.WaitFor, html: true})
	}
	if _, bare := errors.AsType[statusError](err); bare && j.Job == browser.JobRender {
		j.seen, err = pageState{URL: j.Visit.URL}, nil
	}
	if err != nil {
		return err
	}
	j.journal.note(j.seen.note)
	j.reply.Page = browser.Page{
		URL: j.seen.URL, Status: j.traffic.document().status, HTML: j.seen.HTML, ContentType: j.seen.ContentType,
		Reach: j.proxy.towards(""), Empty: j.seen.stage() == empty, Note: j.seen.note,
	}
	return nil
}

// prepare readies the profile for the job's URL: its reach, headers, cookies and window.
func (j *job) prepare() error {
	visit := j.Visit
	target, err := url.Parse(visit.URL)
	if err != nil {
		return err
	}
	// No server sends a file or saved HTML. If it belongs to this machine, it may call the dev servers here.
	if target.Scheme == "file" || visit.HTML != nil && netx.IsLocal(target.Hostname()) {
		visit.Reach &= fetch.Loopback
	} else if visit.HTML != nil {
		visit.Reach = fetch.Public
	}
	j.proxy.open(j.server.network(j.Proxy), target, visit.Reach)
	err = j.changeRules(func(r *rules) {
		r.scoped, r.files = fetch.Scoped{Origin: target, Header: visit.Header}, target.Scheme == "file" && visit.HTML == nil
		r.html = make(chan []byte, 1)
		r.html <- visit.HTML
	})
	if j.Login != nil && j.device == nil {
		err = cmp.Or(err, j.send(j.ctx, "Emulation.setUserAgentOverride", object{"userAgent": j.Login.UserAgent}, nil))
	}
	// The browser would overwrite a Cookie header with its own.
	return cmp.Or(err, j.addCookies(j.Login, target, visit.Header), j.resize(j.Action.View), j.setColorScheme(j.Action.View.Dark))
}

// Fills in the items that an origin's local storage lacks, before its scripts run.
const seedScript = `for (const [name, value] of Object.entries(%s[location.origin] ?? {})) {
	if (localStorage.getItem(name) === null) localStorage.setItem(name, value);
}`

// seedStorage gives pages the login's local storage until stop is called. After that, signing out must work.
func (j *job) seedStorage() (stop func(), err error) {
	if j.Login == nil || len(j.Login.LocalStorage) == 0 {
		return func() {}, nil
	}
	items, _ := json.Marshal(j.Login.LocalStorage)
	var script object
	err = cmp.Or(
		j.send(j.ctx, "Page.enable", nil, nil),
		j.send(j.ctx, "Page.addScriptToEvaluateOnNewDocument", object{"source": fmt.Sprintf(seedScript, items)}, &script))
	return func() { j.post("Page.removeScriptToEvaluateOnNewDocument", script) }, err
}

func (p *profile) addCookies(login *browser.Login, target *url.URL, header http.Header) error {
	var cookies []playwright.OptionalCookie
	if login != nil {
		for _, saved := range login.Cookies {
			cookies = append(cookies, playwright.OptionalCookie{
				Name: saved.Name, Value: saved.Value, Domain: &saved.Domain, Path: &saved.Path, Expires: &saved.Expires,
				HttpOnly: &saved.HTTPOnly, Secure: &saved.Secure, SameSite: new(playwright.SameSiteAttribute(cmp.Or(saved.SameSite, "Lax"))),
			})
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

// navigated words the failure of a navigation.
func (j *job) navigated(_ playwright.Response, err error) error {
	switch {
	case err == nil:
		return nil
	case j.ctx.Err() != nil, timedOut(err):
		return fmt.Errorf("timed out after %s waiting for the server", j.Visit.Timeout)
	case strings.Contains(err.Error(), "Download is starting"):
		return browser.ErrDownload
	case strings.Contains(err.Error(), "net::"):
		return j.loadFailure(brief(err))
	}
	return err
}

// statusError is an HTTP error that came with no page to show.
type statusError struct{ error }

func (e statusError) Unwrap() error { return e.error }

// loadFailure says why the top-level page could not be loaded, given the browser's own word for it.
func (p *profile) loadFailure(reported string) error {
	page := p.traffic.document()
	if page.status >= http.StatusBadRequest {
		return statusError{(&fetch.Response{Status: page.status}).Err()}
	}
	if cause := p.proxy.failure(page.url); cause != nil {
		err := fmt.Errorf("cannot load %s: %w", page.url, netx.Explain(cause))
		if netx.IsCutOff(cause) && strings.HasPrefix(page.url, "http:") {
			err = fmt.Errorf("%w\nIf the server uses TLS, begin the URL with https://", err)
		}
		return err
	}
	reported, _, _ = strings.Cut(cmp.Or(page.failure, reported), " at ")
	switch {
	case strings.Contains(reported, "ERR_CERT_"):
		reported += "\nThe browser does not trust the certificate. Name a server on this machine as localhost. " +
			"For another, `mkcert -install` adds a local authority to the browser's own store"
	case strings.Contains(reported, "ERR_UNSAFE_PORT"):
		reported += "\nBrowsers refuse this port. Serve the page on another"
	}
	return fmt.Errorf("cannot load %s: %s", page.url, reported)
}
