package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/browser"
	"github.com/devinify/devinify/internal/plain"
)

// act does the job's action, and words what came of it.
func (j *job) act(parent context.Context, s *session) error {
	ctx, cancel := s.within(parent, j.Visit.Timeout)
	defer cancel()
	s.action.Store(&j.Action)
	defer s.action.Store(new(browser.Action))

	if !s.findWindow() {
		return errors.New("the page closed itself. Start again with `browse open URL`")
	}
	text, err := j.perform(ctx, s)
	if err != nil && s.crashed() {
		return errors.New("the page crashed. Start again with `browse open URL`")
	}
	if err != nil && (ctx.Err() != nil || timedOut(err) || errors.Is(err, errUnresponsive)) {
		s.interrupt()
		if timedOut(err) {
			err = fmt.Errorf("timed out after %s: the page is busy or still loading", j.Visit.Timeout)
		}
	}
	if err != nil {
		return err
	}
	j.reply.Answer.Text = strings.TrimSpace(text + "\n" + strings.Join(s.journal.news(), "\n"))
	return nil
}

// interrupt ends a script or a navigation that would hold up every later action.
func (s *session) interrupt() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	w := s.window
	if s.traffic.look(time.Time{}).leaving {
		_ = do(ctx, func() error { return w.send("Page.stopLoading", nil, nil) })
	}
	if do(ctx, func() error { return w.send("Runtime.terminateExecution", nil, nil) }) != nil {
		s.crash()
	}
}

func (j *job) perform(ctx context.Context, s *session) (string, error) {
	action, began := j.Action, time.Now()
	switch action.Verb {
	case browser.Open:
		return j.open(ctx, s)
	case browser.Snapshot:
		return s.snapshot(ctx)
	case browser.Read:
		page, err := s.probe(ctx, expectation{}, false)
		if err == nil {
			page, err = s.withHTML(ctx, page, expectation{html: true, shownOnly: true})
		}
		j.reply.Page = browser.Page{URL: page.URL, HTML: page.HTML, ContentType: page.ContentType}
		return "", err
	case browser.Console:
		// A round trip brings in what the page has logged so far.
		_, err := s.probe(ctx, expectation{}, false)
		return cmp.Or(strings.Join(s.journal.drain(), "\n"), "The console has nothing new."), err
	case browser.Screenshot:
		return "", j.screenshot(ctx, s)
	case browser.Eval:
		return s.eval(ctx, action.Text)
	case browser.Wait:
		return s.report(ctx, "Done waiting.", expectation{selector: action.WaitFor, text: action.Text, gone: action.Gone})
	}
	did, err := s.operate(ctx, action)
	if err != nil {
		return "", err
	}
	return s.report(ctx, did, expectation{since: began})
}

func (j *job) open(ctx context.Context, s *session) (string, error) {
	s.local = s.local || strings.HasPrefix(j.Visit.URL, "file:")
	s.journal.drain()
	if err := cmp.Or(s.closeOtherWindows(ctx), do(ctx, func() error { return s.resize(j.Action.View) })); err != nil {
		return "", err
	}
	page, err := j.load(ctx, s.tab)
	if err != nil {
		return "", err
	}
	j.reply.Page = browser.Page{URL: page.URL, HTML: page.HTML}
	s.journal.note(page.note)
	if _, err := s.look(ctx, page); err != nil {
		return "", err
	}
	return "Opened " + s.describe(page) + "\n" + s.tree.opening(), nil
}

func (j *job) screenshot(ctx context.Context, s *session) (err error) {
	view := j.Action.View
	var chosen element
	if ref := cmp.Or(j.Action.Ref, view.Selector); ref != "" {
		if chosen, err = s.find(ctx, ref); err != nil {
			return err
		}
		if chosen.gone(ctx) {
			return stale(ref)
		}
	}
	if err := do(ctx, func() error { return s.resize(view) }); err != nil {
		return err
	}
	j.reply.Answer.PNG, err = s.photograph(ctx, chosen.Locator, view.WindowOnly)
	return err
}

func (s *session) snapshot(ctx context.Context) (string, error) {
	if _, err := s.followNewWindow(ctx); err != nil {
		return "", err
	}
	page, err := s.probe(ctx, expectation{}, false)
	if err == nil {
		_, err = s.look(ctx, page)
	}
	return s.describe(page) + "\n" + strings.Join(s.tree.lines, "\n"), err
}

// report waits for the effects of what was done, and words them.
func (s *session) report(ctx context.Context, did string, want expectation) (string, error) {
	page, err := s.settle(ctx, want)
	if errors.Is(err, playwright.ErrTargetClosed) || err != nil && s.page.IsClosed() {
		if !s.findWindow() {
			return did + " The page then closed itself.", nil
		}
		page, err = s.settle(ctx, want)
	}
	if err == nil {
		var moved bool
		if moved, err = s.followNewWindow(ctx); moved {
			page, err = s.settle(ctx, expectation{})
		}
	}
	if err != nil && want.since.IsZero() {
		return "", err
	}
	if err != nil {
		return "", fmt.Errorf("%s Then: %w", did, err)
	}
	s.journal.note(page.note)
	before, address := s.tree.lines, s.tree.url
	replaced, err := s.look(ctx, page)
	switch {
	case err != nil:
		return "", err
	case replaced:
		return did + "\nNow at " + s.describe(page) + "\n" + s.tree.opening(), nil
	case address != page.URL:
		did += "\nNow at " + s.describe(page)
	}
	return did + "\n" + changes(before, s.tree.lines), nil
}

// look takes a snapshot of the page, and reports whether it is another document than last time.
func (s *session) look(ctx context.Context, page reading) (replaced bool, err error) {
	current := s.page
	snapshot, err := await(ctx, func() (string, error) {
		return current.AriaSnapshot(playwright.PageAriaSnapshotOptions{Mode: playwright.AriaSnapshotModeAi, Timeout: remaining(ctx)})
	})
	if err != nil {
		return false, err
	}
	s.tree.url = page.URL
	return s.tree.update(snapshot, page.Born), nil
}

func (s *session) describe(page reading) string {
	text := strings.TrimSpace(plain.Shorten(page.Title, 200) + " <" + plain.Shorten(page.URL, 500) + ">")
	if status := s.traffic.status(); status >= http.StatusBadRequest {
		text += fmt.Sprintf(" (HTTP %d)", status)
	}
	return text
}

// Turns a script's result into text. A function is called, as Playwright's users expect.
const showResult = `async function () {
	'use strict';
	const value = await (typeof this === 'function' ? this() : this);
	if (typeof value === 'string') return value;
	const plain = (_, v) => v instanceof Node ? v.outerHTML ?? v.textContent : v instanceof Map ? Object.fromEntries(v)
		: v instanceof Set || v instanceof NodeList || v instanceof HTMLCollection ? [...v]
		: typeof v === 'bigint' || v instanceof Error || v instanceof RegExp ? String(v) : v;
	try {
		return value instanceof Node ? plain('', value) : JSON.stringify(value, plain) ?? String(value);
	} catch {
		return String(value);
	}
}`

// eval runs a script as the DevTools console would, and returns its value: text as it is, and all else as JSON.
func (s *session) eval(ctx context.Context, script string) (string, error) {
	w := s.window
	run := func(script string) (evaluation, error) {
		return w.evaluate(ctx, "Runtime.evaluate", object{"expression": script, "replMode": true, "userGesture": true, "objectGroup": "eval"})
	}
	value, err := run(script)
	if err != nil && strings.Contains(err.Error(), "SyntaxError: Illegal return") {
		value, err = run("(async () => {" + script + "\n})()")
	}
	if err == nil && value.ObjectID != "" {
		value, err = w.evaluate(ctx, "Runtime.callFunctionOn", object{"objectId": value.ObjectID, "functionDeclaration": showResult})
		go func() { _ = w.send("Runtime.releaseObjectGroup", object{"objectGroup": "eval"}, nil) }()
	}
	if _, threw := errors.AsType[thrown](err); threw {
		return "", fmt.Errorf("the script threw %w", err)
	}
	if err != nil && isNavigation(err) {
		return "The page navigated before the script had a result.", nil
	}
	text := cmp.Or(value.Description, string(value.Value), value.Type)
	if value.Type == "string" {
		err = convert(value.Value, &text)
	}
	return cmp.Or(text, `""`), err
}
