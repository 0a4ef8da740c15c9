package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/web/browser"
)

// handler does one verb, and words what came of it.
type handler func(*job) (string, error)

// handlerOf returns nil for a verb that no open page does.
func handlerOf(verb browser.Verb) handler {
	return map[browser.Verb]handler{
		browser.Open:        (*job).open,
		browser.Snapshot:    (*job).snapshot,
		browser.Click:       operates((*job).click),
		browser.Hover:       operates((*job).hover),
		browser.Fill:        operates((*job).fill),
		browser.Type:        operates((*job).typeKeys),
		browser.Select:      operates((*job).choose),
		browser.Press:       operates((*job).press),
		browser.Scroll:      operates((*job).scroll),
		browser.Drag:        operates((*job).drag),
		browser.Upload:      operates((*job).upload),
		browser.Download:    operates((*job).download),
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
func (j *job) act() error {
	j.lastBegan, j.began = j.began, time.Now()
	if !j.findTab() {
		return errors.New("the page closed itself. Start again with `browse open URL`")
	}
	if !j.Action.StartsPage() {
		j.awaitOwnNavigation()
	}
	j.traffic.forgetPolls()
	origin := originOf(j.page.URL())
	text, err := handlerOf(j.Action.Verb)(j)
	j.ended = time.Now()
	if j.Flow != "" {
		j.reply.Problems = j.news()
		// An exception is the likelier cause of whatever else went wrong.
		if uncaught := j.journal.uncaught.Swap(nil); uncaught != nil && j.Action.Verb != browser.Screenshot {
			return errors.New("uncaught exception: " + j.word(entry{text: *uncaught}))
		}
	}
	if err != nil {
		return err
	}
	j.record(origin)
	news := strings.Join(j.news(), "\n")
	if strings.Contains(news, formRefused) {
		text = strings.TrimSuffix(text, nothingChanged)
	}
	j.reply.Answer.Text = strings.TrimSpace(strings.TrimSpace(text) + "\n" + news)
	return nil
}

// A navigation that began longer ago than this has had its time.
const ownNavigationTimeout = 5 * time.Second

// awaitOwnNavigation lets a page finish a load that it began since the last action, as a dev
// server's does after an edit. Otherwise the action would find it blank.
func (j *job) awaitOwnNavigation() {
	began := j.traffic.document().began
	left := min(j.Visit.Timeout/2, ownNavigationTimeout-time.Since(began))
	if began.Before(j.ended) || left <= 0 {
		return
	}
	ctx, cancel := context.WithTimeout(j.ctx, left)
	defer cancel()
	briefly := job{session: j.session, ctx: ctx}
	_ = briefly.settle(expectation{since: j.ended})
}

func (j *job) open() (string, error) {
	if j.Login != nil {
		j.logins.Store(j.Login.Site, nil)
	}
	if err := j.closeOtherTabs(); err != nil {
		return "", err
	}
	err := j.leave(j.load)
	if err == nil {
		_, err = j.look()
	}
	if target := parseLoosely(j.seen.URL); target.Scheme == "https" && netx.IsLocal(target.Hostname()) {
		j.journal.note("The server is on this machine, so its certificate was not checked.")
	}
	return "Opened " + j.describe() + "\n" + j.tree.opening(), err
}

func (j *job) reload() (string, error) {
	reload := func() error {
		j.traffic.leave()
		return j.navigated(j.page.Reload(playwright.PageReloadOptions{WaitUntil: playwright.WaitUntilStateCommit}))
	}
	if err := j.leave(reload); err != nil {
		return "", err
	}
	return j.report("Reloaded.")
}

// leave runs a navigation of ours. Meanwhile the page cannot navigate by itself,
// as a dev server's does after an edit, since that would cancel ours.
func (j *job) leave(navigate func() error) error {
	ctx, cancel := context.WithTimeout(j.ctx, time.Second)
	defer cancel()
	_ = j.evaluate(ctx, pageAPI+"?.holdNavigation(true)", nil)
	// The page is still there if the navigation failed, or led to a fragment of it.
	defer j.post("Runtime.evaluate", object{"expression": pageAPI + "?.holdNavigation(false)"})
	j.journal.drain()
	return navigate()
}

func (j *job) wait() (string, error) {
	action := j.Action
	if err := j.settleInAnyTab(expectation{selector: action.View.Selector, text: action.Text, gone: action.Gone}); err != nil {
		return "", err
	}
	if j.Flow == "" {
		return j.differences("Done waiting.")
	}
	// Nobody reads a step's changes, and the next step takes a snapshot if it needs one.
	j.tree.nodes = nil
	// This may be the last step, and what it waited for may yet throw.
	return "", j.settle(expectation{since: j.lastBegan})
}

func (j *job) read() (string, error) {
	err := j.probe(expectation{})
	if err == nil {
		err = j.readHTML(true)
	}
	j.reply.Page = browser.Page{URL: j.secrets.maskURL(j.seen.URL), HTML: j.secrets.mask(j.seen.HTML), ContentType: j.seen.ContentType}
	return "", err
}

func (j *job) console() (string, error) {
	err := j.catchUp()
	entries, dropped := j.journal.drain()
	var lines []string
	if dropped > 0 {
		lines = append(lines, fmt.Sprintf("(%d older messages were dropped)", dropped))
	}
	for _, e := range entries {
		lines = append(lines, j.word(e))
	}
	return cmp.Or(strings.Join(lines, "\n"), "The console has nothing new."), err
}

// catchUp makes a round trip, which brings in what the page has logged and requested so far.
func (j *job) catchUp() error {
	err := j.probe(expectation{})
	j.awaitJournal()
	return err
}
