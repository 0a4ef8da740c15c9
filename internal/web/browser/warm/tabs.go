package warm

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

// watchTab listens for what the current tab may do in answer to an action.
func (j *job) watchTab() error {
	s, p := j.session, j.profile
	j.page.OnFileChooser(func(playwright.FileChooser) {
		if s.inHand.Load().Action.Verb != browser.Upload {
			p.journal.note("The page asked for a file. `browse upload REF FILE` gives it one.")
		}
	})
	// This comes before the action returns, whereas the tab itself comes later.
	onEvent(j.devtools, "Page.windowOpen", func(struct{}) { p.opening.Add(1) })
	return j.send(j.ctx, "Page.enable", nil, nil)
}

// followNewTab moves to a tab that the page has opened, if there is one.
func (j *job) followNewTab() error {
	if !until(j.ctx, pingTimeout, func() bool { return j.opening.Load() <= 0 }) {
		j.journal.note("The page asked for a new tab, which has not loaded yet.")
	}
	j.opening.Store(0)
	opener := j.tab
	for _, page := range slices.Clone(j.context.Pages()) {
		if slices.ContainsFunc(j.tabs, func(t *tab) bool { return t.page == page }) {
			continue
		}
		j.proxy.arrive(parseLoosely(page.URL()))
		err := j.attach(page, opener)
		if err == nil {
			err = j.watchTab()
		}
		if err != nil && !page.IsClosed() {
			return err
		}
	}
	if !j.findTab() || j.tab == opener {
		return nil
	}
	j.journal.note("A new tab opened, and is now the page; `back` closes it, and `tabs` lists them all.")
	if err := j.setColorScheme(j.dark); err != nil {
		return err
	}
	return j.settle(expectation{})
}

// findTab moves to another tab if the current one has closed, and reports whether any is left.
func (p *profile) findTab() bool {
	p.tabs = slices.DeleteFunc(p.tabs, func(t *tab) bool { return t.page.IsClosed() })
	if len(p.tabs) > 0 && p.page.IsClosed() {
		p.moveTo(p.tabs[max(slices.Index(p.tabs, p.opener), 0)])
		p.journal.note("The tab closed, and the one before it is the page again.")
	}
	return len(p.tabs) > 0
}

func (p *profile) moveTo(t *tab) {
	p.tab = t
	p.shown.Store(t)
	p.traffic.follow(t.page)
}

// closeOtherTabs leaves only the current tab.
func (p *profile) closeOtherTabs() error {
	for _, page := range slices.Clone(p.context.Pages()) {
		if page == p.page {
			continue
		}
		if err := page.Close(); err != nil {
			return err
		}
	}
	p.proxy.forget(func(id string) bool { return id != p.TargetID })
	return nil
}

func (j *job) listTabs() (string, error) {
	err := j.followNewTab()
	var lines []string
	for i, open := range j.tabs {
		title, _ := await(j.ctx, open.page.Title)
		line := fmt.Sprintf("%d. %s", i+1, j.titleAndURL(title, open.page.URL()))
		if open == j.tab {
			line += " (current)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"), err
}

func (j *job) switchTab() (string, error) {
	if err := j.followNewTab(); err != nil {
		return "", err
	}
	number, _ := strconv.Atoi(j.Action.Text)
	if number < 1 || number > len(j.tabs) {
		return "", fmt.Errorf("there is no tab %d, only %s; `tabs` lists them", number, plain.Count(len(j.tabs), "tab"))
	}
	j.moveTo(j.tabs[number-1])
	if err := j.page.BringToFront(); err != nil {
		return "", err
	}
	return j.report(fmt.Sprintf("Switched to tab %d.", number))
}

// back goes to the previous page, or from a new tab's first page to the tab that opened it.
func (j *job) back() (string, error) {
	var history struct {
		CurrentIndex int
		Entries      []struct{ URL string }
	}
	err := j.send(j.ctx, "Page.getNavigationHistory", nil, &history)
	switch {
	case err != nil:
	case history.CurrentIndex > 0 && history.Entries[history.CurrentIndex-1].URL != "about:blank":
		j.traffic.leave()
		err = j.navigated(j.page.GoBack(playwright.PageGoBackOptions{WaitUntil: playwright.WaitUntilStateCommit}))
	case j.opener == nil || len(j.tabs) < 2:
		err = errors.New("there is no earlier page to go back to")
	default:
		err = j.page.Close()
		j.findTab()
	}
	if err != nil {
		return "", err
	}
	return j.report("Went back.")
}
