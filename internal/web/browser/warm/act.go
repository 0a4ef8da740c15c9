package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/web/browser"
)

// handler does one verb, and words what came of it.
type handler func(*job, context.Context, *session) (string, error)

// handlerOf returns nil for a verb that no open page does.
func handlerOf(verb browser.Verb) handler {
	return map[browser.Verb]handler{
		browser.Open:        (*job).open,
		browser.Snapshot:    (*job).snapshot,
		browser.Click:       operates((*operation).click),
		browser.Hover:       operates((*operation).hover),
		browser.Fill:        operates((*operation).fill),
		browser.Type:        operates((*operation).typeKeys),
		browser.Select:      operates((*operation).choose),
		browser.Press:       operates((*operation).press),
		browser.Scroll:      operates((*operation).scroll),
		browser.Drag:        operates((*operation).drag),
		browser.Upload:      operates((*operation).upload),
		browser.Download:    (*job).download,
		browser.Wait:        (*job).wait,
		browser.Back:        (*job).back,
		browser.Reload:      (*job).reload,
		browser.Tabs:        (*job).listTabs,
		browser.Tab:         (*job).switchTab,
		browser.Eval:        (*job).eval,
		browser.Read:        (*job).read,
		browser.Screenshot:  (*job).screenshot,
		browser.Console:     (*job).console,
		browser.Requests:    (*job).listRequests,
		browser.ShowRequest: (*job).showRequest,
		browser.Mock:        (*job).mock,
		browser.Save:        (*job).save,
	}[verb]
}

// act does the job's action.
func (j *job) act(parent context.Context, s *session) error {
	handle := handlerOf(j.Action.Verb)
	if handle == nil {
		return fault.Usage("unknown action %q", j.Action.Verb)
	}
	ctx, cancel := s.within(parent, j.Visit.Timeout)
	defer cancel()
	s.current.Store(&j.Request)
	defer s.current.Store(new(browser.Request))
	s.lastBegan, s.began = s.began, time.Now()
	j.step = step{Action: j.Action}

	if !s.findTab() {
		return errors.New("the page closed itself. Start again with `browse open URL`")
	}
	if !j.Action.StartsPage() {
		s.awaitOwnNavigation(ctx, j.Visit.Timeout/2)
	}
	text, err := handle(j, ctx, s)
	s.ended = time.Now()
	if j.Replay != nil {
		j.reply.Shot.Problems = s.journal.news()
		// An exception is the likelier cause of whatever else went wrong.
		if uncaught := s.journal.takeUncaught(); uncaught != "" && j.Action.Verb != browser.Screenshot {
			return errors.New("uncaught " + uncaught)
		}
	}
	if err != nil {
		return j.recover(ctx, s, err)
	}
	j.record(s)
	j.reply.Answer.Text = strings.TrimSpace(text + "\n" + strings.Join(s.journal.news(), "\n"))
	return nil
}

// A navigation that began longer ago than this has had its time.
const ownNavigationTimeout = 5 * time.Second

// awaitOwnNavigation lets a page finish a load that it began since the last action, as a dev
// server's does after an edit. Otherwise the action would find it blank.
func (s *session) awaitOwnNavigation(ctx context.Context, limit time.Duration) {
	began := s.traffic.lastNavigation()
	left := min(limit, ownNavigationTimeout-time.Since(began))
	if began.Before(s.ended) || left <= 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	_, _ = s.settle(ctx, expectation{since: s.ended})
}

// recover leaves the page usable after a failure, and words that.
func (j *job) recover(ctx context.Context, s *session, err error) error {
	if s.crashed() {
		return errors.New("the page crashed. Start again with `browse open URL`")
	}
	if ctx.Err() != nil || timedOut(err) || errors.Is(err, errUnresponsive) {
		s.interrupt()
	}
	if timedOut(err) {
		return fmt.Errorf("timed out after %s: the page is busy or still loading", j.Visit.Timeout)
	}
	return err
}

// interrupt ends a script or a navigation that would hold up every later action.
func (s *session) interrupt() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	current := s.tab
	if s.traffic.state(time.Time{}).leaving {
		_ = do(ctx, func() error { return current.send("Page.stopLoading", nil, nil) })
	}
	err := do(ctx, func() error { return current.send("Runtime.terminateExecution", nil, nil) })
	if err != nil {
		s.crash()
	}
}

func (j *job) open(ctx context.Context, s *session) (string, error) {
	s.local = s.local || strings.HasPrefix(j.Visit.URL, "file:")
	if j.Login != nil {
		s.logins = append(s.logins, j.Login.Site)
	}
	if err := s.closeOtherTabs(ctx); err != nil {
		return "", err
	}
	if err := s.setView(ctx, j.Action.View); err != nil {
		return "", err
	}
	s.holdNavigation(ctx, true)
	s.journal.drain()
	s.requests.reset()
	page, err := j.load(ctx, s.profile)
	// The page is still there if the navigation failed, or led to a fragment of it.
	if err != nil || page.TimeOrigin < float64(s.began.UnixMilli()) {
		s.holdNavigation(ctx, false)
	}
	if err != nil {
		return "", err
	}
	j.reply.Page = browser.Page{URL: page.URL, Status: s.traffic.status(), HTML: page.HTML}
	s.journal.note(page.note)
	if _, err := s.look(ctx, page); err != nil {
		return "", err
	}
	return "Opened " + s.describe(page) + "\n" + s.tree.opening(), nil
}

// holdNavigation keeps the page from navigating by itself, as a dev server's does
// after an edit. That would cancel the navigation that we are about to start.
func (p *profile) holdNavigation(ctx context.Context, hold bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = p.call(ctx, new(bool), "holdNavigation", hold)
}

func (j *job) reload(ctx context.Context, s *session) (string, error) {
	s.holdNavigation(ctx, true)
	s.journal.drain()
	err := s.navigate(ctx, func(page playwright.Page) (playwright.Response, error) {
		return page.Reload(playwright.PageReloadOptions{WaitUntil: playwright.WaitUntilStateCommit, Timeout: remaining(ctx)})
	})
	if err != nil {
		s.holdNavigation(ctx, false)
		return "", err
	}
	return s.report(ctx, "Reloaded.", expectation{since: s.began})
}

func (j *job) wait(ctx context.Context, s *session) (string, error) {
	text, err := s.report(ctx, "Done waiting.", expectation{selector: j.Action.View.Selector, text: j.Action.Text, gone: j.Action.Gone})
	if err == nil && j.Replay != nil {
		// This may be the last step, and what it waited for may yet throw.
		_, err = s.settle(ctx, expectation{since: s.lastBegan})
	}
	return text, err
}

func (j *job) read(ctx context.Context, s *session) (string, error) {
	page, err := s.probe(ctx, expectation{}, false)
	if err != nil {
		return "", err
	}
	page, err = s.withHTML(ctx, page, expectation{html: true, shownOnly: true})
	j.reply.Page = browser.Page{URL: s.secrets.maskURL(page.URL), HTML: s.secrets.mask(page.HTML), ContentType: page.ContentType}
	return "", err
}

func (j *job) console(ctx context.Context, s *session) (string, error) {
	// A round trip brings in what the page has logged so far.
	_, err := s.probe(ctx, expectation{}, false)
	return cmp.Or(strings.Join(s.journal.drain(), "\n"), "The console has nothing new."), err
}

func (j *job) screenshot(ctx context.Context, s *session) (string, error) {
	view := j.Action.View
	var chosen element
	if name := cmp.Or(j.Action.Ref, view.Selector); name != "" {
		var err error
		chosen, err = s.find(ctx, name)
		if err != nil {
			return "", err
		}
		if chosen.gone(ctx) {
			return "", stale(name)
		}
	}
	if view.Width+view.Height > 0 {
		if err := s.resize(ctx, view); err != nil {
			return "", err
		}
	}
	darkens := view.Dark && !s.dark
	if darkens {
		defer func() { _ = s.setColorScheme(ctx, false) }()
		if err := s.setColorScheme(ctx, true); err != nil {
			return "", err
		}
	}
	if darkens || view.Width+view.Height > 0 {
		_, _ = s.settle(ctx, expectation{since: s.began})
	}
	shot, err := s.capture(ctx, chosen, view.WindowOnly)
	j.reply.Answer.PNG = shot.PNG
	return strings.Join(shot.Problems, "\n"), err
}
