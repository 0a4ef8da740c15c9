package warm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/mxschmitt/playwright-go"
	"golang.org/x/net/http/httpproxy"

	"github.com/devinify/devinify/internal/browser"
	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/fetch"
)

// job is one request on its way to a reply.
type job struct {
	browser.Request
	server *server
	reply  browser.Reply
	engine *engine // the one that the job used, if it got so far
	spent  *tab    // to close after the reply
}

// answer does a request, and returns the work that can wait until the client has its reply.
func (s *server) answer(ctx context.Context, request browser.Request) (reply browser.Reply, tidy func()) {
	j := &job{Request: request, server: s}
	var err error
	if request.Job == browser.JobBrowse {
		err = j.browse(ctx)
	} else {
		err = j.visitOnce(ctx)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = errors.New("the browser was stopped")
	case j.engine != nil && j.engine.dead():
		j.reply.Died = true
		s.retire()
	case j.spent != nil && j.spent.crashed():
		// It may have died while it waited for a job, so the client tries once more.
		j.reply.Died = true
	}
	if err != nil {
		j.reply.Error, j.reply.Code = brief(err), fault.Code(err)
	}
	return j.reply, func() {
		if j.engine != nil && j.Job != browser.JobBrowse {
			j.engine.prepare()
		}
		if j.spent != nil {
			j.spent.close()
		}
	}
}

// newTab returns an unused tab in the browser that the request names, which it starts if need be.
func (j *job) newTab(ctx context.Context) (*tab, error) {
	s := j.server
	start, _ := s.engines.LoadOrStore(j.Browser, sync.OnceValues(func() (*engine, error) {
		driver, err := s.driver()
		if err != nil {
			s.retire()
			return nil, err
		}
		started, err := startEngine(driver, j.Browser)
		if err != nil {
			s.engines.Delete(j.Browser)
			return nil, err
		}
		started.chromium.OnDisconnected(func(playwright.Browser) { s.retire() })
		return started, nil
	}))
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	var err error
	if j.engine, err = await(ctx, start.(func() (*engine, error))); err != nil {
		return nil, err
	}
	return j.engine.take(ctx)
}

// network returns the HTTP client for the caller's proxy settings, which may not be ours.
func (s *server) network(settings httpproxy.Config) *fetch.Client {
	choose := settings.ProxyFunc()
	client := new(fetch.Client)
	client.Proxy = func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
	known, _ := s.clients.LoadOrStore(settings, client)
	return known.(*fetch.Client)
}

// visitOnce renders or photographs a page in a tab that is then thrown away.
func (j *job) visitOnce(ctx context.Context) error {
	t, err := j.newTab(ctx)
	if err != nil {
		return err
	}
	j.spent = t
	if j.Job == browser.JobScreenshot {
		if err := t.showEverything(ctx, j.View); err != nil {
			return err
		}
	}
	ready, err := j.load(ctx, t)
	if err != nil {
		return err
	}
	j.reply.Page = browser.Page{
		URL: ready.URL, Status: t.traffic.status(), HTML: ready.HTML, ContentType: ready.ContentType,
		Reach: t.gate.current(), Empty: ready.stage() == empty, Note: ready.note,
	}
	if j.Job == browser.JobRender {
		return nil
	}
	ctx, cancel := t.within(ctx, j.Visit.Timeout)
	defer cancel()
	var element playwright.Locator
	if j.View.Selector != "" {
		if element, err = t.first(ctx, j.View.Selector); err != nil {
			return err
		}
	}
	t.journal.note(ready.note)
	j.reply.Shot.PNG, err = t.photograph(ctx, element, j.View.WindowOnly)
	j.reply.Shot.Problems = t.journal.news()
	return err
}

// load takes a tab to the request's page, and waits until that is ready.
func (j *job) load(ctx context.Context, t *tab) (reading, error) {
	ctx, cancel := t.within(ctx, j.Visit.Timeout)
	defer cancel()
	if err := t.aim(ctx, j.Request, j.server.network(j.Proxy)); err != nil {
		return reading{}, err
	}
	err := t.navigate(ctx, func(page playwright.Page) (playwright.Response, error) {
		return page.Goto(j.Visit.URL, playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateCommit, Timeout: remaining(ctx)})
	})
	if timedOut(err) {
		return reading{}, fmt.Errorf("timed out after %s waiting for the server", j.Visit.Timeout)
	}
	var ready reading
	if err == nil {
		ready, err = t.settle(ctx, expectation{selector: j.Visit.WaitFor, html: true})
	}
	if _, bare := errors.AsType[statusError](err); bare && j.Job == browser.JobRender {
		return reading{URL: j.Visit.URL}, nil
	}
	return ready, err
}
