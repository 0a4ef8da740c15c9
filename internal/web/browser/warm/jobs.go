package warm

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"

	"github.com/mxschmitt/playwright-go"
	"golang.org/x/net/http/httpproxy"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

// job is one request on its way to a reply.
type job struct {
	browser.Request
	server  *server
	reply   browser.Reply
	step    step     // the action as a flow would repeat it
	engine  *engine  // the one that the job used, if it got so far
	used    *profile // to close or wipe after the reply
	secrets *secrets // what the reply must not show
}

// withSpelling returns a context in which options are spelled as the request's caller writes them.
func withSpelling(ctx context.Context, request *browser.Request) context.Context {
	if request.Arguments == nil {
		return ctx
	}
	return option.WithArguments(ctx, request.Arguments)
}

// answer does a request, and returns the work that can wait until the client has its reply.
func (s *server) answer(ctx context.Context, request browser.Request) (reply browser.Reply, cleanUp func()) {
	j := &job{Request: request, server: s, secrets: new(secrets)}
	ctx = withSpelling(ctx, &request)
	var err error
	if request.Job == browser.JobBrowse {
		err = j.browse(ctx)
	} else {
		err = j.visitOnce(ctx)
	}
	if err != nil {
		j.fail(ctx, err)
	}
	j.reply.Answer.Text = j.secrets.mask(j.reply.Answer.Text)
	for i, problem := range j.reply.Shot.Problems {
		j.reply.Shot.Problems[i] = j.secrets.mask(problem)
	}
	return j.reply, j.release()
}

func (j *job) fail(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
		err = errors.New("the browser was stopped")
	case j.engine != nil && j.engine.dead():
		j.reply.Died = true
		j.server.retire()
	case j.used != nil && j.used.crashed():
		// It may have died while it waited for a job, so the client tries once more.
		j.reply.Died = true
	}
	j.reply.Error, j.reply.Code = j.secrets.mask(brief(err)), fault.Code(err)
}

// release returns the work of disposing of the profile that the job used, and of making the next.
func (j *job) release() func() {
	if j.used == nil {
		return func() {}
	}
	origin := originOf(j.Visit.URL)
	if j.reply.Error == "" && isPlainRead(j.Request) && j.used.canReuse(origin) {
		wipe := j.engine.idle.put(j.used, origin)
		return func() {
			wipe()
			j.engine.prepare()
		}
	}
	return func() {
		j.engine.prepare()
		j.used.close()
	}
}

// newProfile returns a clean profile in the browser that the request names, which it starts if need be.
func (j *job) newProfile(ctx context.Context, options profileOptions) (*profile, error) {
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
	j.engine, err = await(ctx, start.(func() (*engine, error)))
	if err != nil {
		return nil, err
	}
	if isPlainRead(j.Request) {
		if wiped := j.engine.idle.take(originOf(j.Visit.URL)); wiped != nil {
			return wiped, nil
		}
	}
	return j.engine.take(ctx, options)
}

// network returns the HTTP client for the caller's proxy settings, which may not be ours.
func (s *server) network(settings httpproxy.Config) *fetch.Client {
	choose := settings.ProxyFunc()
	client := new(fetch.Client)
	client.Proxy = func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
	known, _ := s.clients.LoadOrStore(settings, client)
	return known.(*fetch.Client)
}

// visitOnce renders or captures a page in a clean profile.
func (j *job) visitOnce(ctx context.Context) error {
	device, err := j.device(j.View.Device)
	if err != nil {
		return err
	}
	p, err := j.newProfile(ctx, profileOptions{device: device})
	if err != nil {
		return err
	}
	j.used = p
	if j.Job == browser.JobScreenshot {
		j.secrets = p.secrets
		if err := p.showEverything(ctx); err != nil {
			return err
		}
		if err := p.setView(ctx, j.View); err != nil {
			return err
		}
	}
	ready, err := j.load(ctx, p)
	if err != nil {
		return err
	}
	j.reply.Page = browser.Page{
		URL: ready.URL, Status: p.traffic.status(), HTML: ready.HTML, ContentType: ready.ContentType,
		Reach: p.proxy.current(), Empty: ready.stage() == empty, Note: ready.note,
	}
	if j.Job == browser.JobRender {
		return nil
	}
	p.journal.note(ready.note)
	return j.captureVisit(ctx, p)
}

func (j *job) captureVisit(ctx context.Context, p *profile) (err error) {
	ctx, cancel := p.within(ctx, j.Visit.Timeout)
	defer cancel()
	var part element
	if j.View.Selector != "" {
		part, err = p.first(ctx, j.View.Selector)
		if err != nil {
			return err
		}
	}
	j.reply.Shot, err = p.capture(ctx, part, j.View.WindowOnly)
	j.reply.Shot.Problems = append(j.reply.Shot.Problems, p.journal.news()...)
	return err
}
