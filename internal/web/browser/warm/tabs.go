package warm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

func (s *session) onNewTab(page playwright.Page) {
	select {
	case s.opened <- page:
	default:
		go func() { _ = page.Close() }()
	}
}

// watchTab listens for what a tab may do in answer to an action.
func (s *session) watchTab(t tab) error {
	t.page.OnFileChooser(func(playwright.FileChooser) {
		if s.request().Action.Verb != browser.Upload {
			s.journal.note("The page asked for a file. `browse upload REF FILE` gives it one.")
		}
	})
	// This comes before the action returns, whereas the tab itself comes later.
	onEvent(t.devtools, "Page.windowOpen", func(struct{}) { s.opening.Add(1) })
	return t.send("Page.enable", nil, nil)
}

// newPages returns the tabs that the page has opened since the last call.
func (s *session) newPages(ctx context.Context) []playwright.Page {
	var pages []playwright.Page
	if s.opening.Swap(0) > 0 {
		select {
		case page := <-s.opened:
			pages = append(pages, page)
		case <-ctx.Done():
		case <-time.After(pingTimeout):
			s.journal.note("The page asked for a new tab, which has not loaded yet.")
		}
	}
	for len(s.opened) > 0 {
		pages = append(pages, <-s.opened)
	}
	return slices.DeleteFunc(pages, playwright.Page.IsClosed)
}

// followNewTab moves to a tab that the page has opened, and returns its state. If there is none, it returns the state that it was given.
func (s *session) followNewTab(ctx context.Context, state pageState) (pageState, error) {
	opener, moved := s.page, false
	for _, page := range s.newPages(ctx) {
		s.proxy.arrive(parseLoosely(page.URL()))
		added, err := await(ctx, func() (tab, error) { return s.addTab(page) })
		if page.IsClosed() {
			continue
		}
		if err != nil {
			return state, err
		}
		added.opener = opener
		s.tabs = append(s.tabs, added)
		s.moveTo(added)
		moved = true
	}
	if !moved {
		return state, nil
	}
	s.journal.note("A new tab opened, and is now the page; `back` closes it, and `tabs` lists them all.")
	if err := s.setColorScheme(ctx, s.dark); err != nil {
		return state, err
	}
	return s.settle(ctx, expectation{})
}

func (s *session) addTab(page playwright.Page) (tab, error) {
	added, err := s.attach(page)
	if err != nil {
		return tab{}, err
	}
	return added, s.watchTab(added)
}

// openTabs returns the tabs in the order that they opened.
func (s *session) openTabs() []tab {
	s.tabs = slices.DeleteFunc(s.tabs, func(t tab) bool { return t.page.IsClosed() })
	return s.tabs
}

// findTab moves to another tab if the current one has closed, and reports whether any is left.
func (s *session) findTab() bool {
	if !s.page.IsClosed() {
		return true
	}
	open := s.openTabs()
	if len(open) == 0 {
		return false
	}
	opener := slices.IndexFunc(open, func(t tab) bool { return t.page == s.opener })
	s.moveTo(open[max(opener, 0)])
	s.journal.note("The tab closed, and the one before it is the page again.")
	return true
}

func (s *session) moveTo(t tab) {
	s.tab = t
	s.traffic.follow(t.page)
}

// closeOtherTabs leaves only the current tab.
func (s *session) closeOtherTabs(ctx context.Context) error {
	current := s.tab
	for _, page := range s.context.Pages() {
		if page == current.page {
			continue
		}
		if err := do(ctx, func() error { return page.Close() }); err != nil {
			return err
		}
	}
	s.proxy.forget(func(id string) bool { return id != current.TargetID })
	return nil
}

func (j *job) listTabs(ctx context.Context, s *session) (string, error) {
	if _, err := s.followNewTab(ctx, pageState{}); err != nil {
		return "", err
	}
	var lines []string
	for i, open := range s.openTabs() {
		title, _ := await(ctx, open.page.Title)
		line := fmt.Sprintf("%d. %s", i+1, s.titleAndURL(title, open.page.URL()))
		if open.page == s.page {
			line += " (current)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"), nil
}

func (j *job) switchTab(ctx context.Context, s *session) (string, error) {
	if _, err := s.followNewTab(ctx, pageState{}); err != nil {
		return "", err
	}
	number, _ := strconv.Atoi(j.Action.Text)
	open := s.openTabs()
	if number < 1 || number > len(open) {
		return "", fmt.Errorf("there is no tab %d, only %s; `tabs` lists them", number, plain.Count(len(open), "tab"))
	}
	s.moveTo(open[number-1])
	if err := do(ctx, s.page.BringToFront); err != nil {
		return "", err
	}
	return s.report(ctx, fmt.Sprintf("Switched to tab %d.", number), expectation{since: s.began})
}

// back goes to the previous page, or from a new tab's first page to the tab that opened it.
func (j *job) back(ctx context.Context, s *session) (string, error) {
	var history struct {
		CurrentIndex int
		Entries      []struct{ URL string }
	}
	current := s.tab
	err := do(ctx, func() error { return current.send("Page.getNavigationHistory", nil, &history) })
	switch {
	case err != nil:
	case history.CurrentIndex > 0 && history.Entries[history.CurrentIndex-1].URL != "about:blank":
		err = s.navigate(ctx, func(page playwright.Page) (playwright.Response, error) {
			return page.GoBack(playwright.PageGoBackOptions{WaitUntil: playwright.WaitUntilStateCommit, Timeout: remaining(ctx)})
		})
	case current.opener == nil || len(s.openTabs()) < 2:
		err = errors.New("there is no earlier page to go back to")
	default:
		err = do(ctx, func() error { return current.page.Close() })
		s.findTab()
	}
	if err != nil {
		return "", err
	}
	return s.report(ctx, "Went back.", expectation{since: s.began})
}
