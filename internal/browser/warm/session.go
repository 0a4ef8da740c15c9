package warm

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/browser"
	"github.com/devinify/devinify/internal/plain"
)

// Past this many lasting pages, the one that has gone unused for longest is closed.
const maxSessions = 16

// sessions are the lasting pages, by name.
type sessions struct {
	mu     sync.Mutex
	byName map[string]*seat
}

// seat is a name's place, where its actions take turns.
type seat struct {
	turn     chan struct{} // holds a token while an action runs
	lastUsed time.Time
	session  *session // nil when no page is open
}

// session is a lasting page.
type session struct {
	*tab
	tree    tree
	openers []window // the windows that opened the current one, oldest first
	local   bool     // it has shown a file

	action  atomic.Pointer[browser.Action] // the one in hand, which says how to answer a dialog
	opening atomic.Int32                   // new windows that the page has asked for, and we have not seen
	opened  chan playwright.Page
}

// sit waits for the turn at a name's seat.
func (s *sessions) sit(ctx context.Context, name string) (*seat, error) {
	s.mu.Lock()
	if s.byName == nil {
		s.byName = map[string]*seat{}
	}
	place := s.byName[name]
	if place == nil {
		place = &seat{turn: make(chan struct{}, 1)}
		s.byName[name] = place
	}
	place.lastUsed = time.Now()
	s.mu.Unlock()
	select {
	case place.turn <- struct{}{}:
		return place, nil
	case <-ctx.Done():
		return nil, errors.New("timed out: an earlier action on this page is still running")
	}
}

// trim closes the oldest idle page if there are too many.
func (s *sessions) trim() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var oldest *seat
	open := 0
	for _, place := range s.byName {
		select {
		case place.turn <- struct{}{}:
			defer place.leave()
			if place.session == nil {
				continue
			}
			if oldest == nil || place.lastUsed.Before(oldest.lastUsed) {
				oldest = place
			}
		default:
		}
		open++
	}
	if open > maxSessions && oldest != nil {
		oldest.vacate()
	}
}

func (s *seat) leave() { <-s.turn }

func (s *seat) vacate() {
	if s.session != nil {
		go s.session.close()
		s.session = nil
	}
}

// browse does one action on a lasting page.
func (j *job) browse(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, j.Visit.Timeout)
	defer cancel()
	place, err := j.server.sessions.sit(waiting, j.Session)
	if err != nil {
		return err
	}
	defer place.leave()
	verb, s := j.Action.Verb, place.session
	switch {
	case verb == browser.Close:
		if j.reply.Answer.Text = "Closed the page."; s == nil {
			j.reply.Answer.Text = browser.NothingToClose
		}
		place.vacate()
		return nil
	case verb == browser.Open:
		if s == nil || s.crashed() || !s.findWindow() || s.local && !j.AllowFiles {
			place.vacate()
			if s, err = j.newSession(ctx); err != nil {
				return err
			}
			place.session = s
			j.server.sessions.trim()
		}
	case s == nil:
		return browser.ErrNoPage
	case s.local && !j.AllowFiles:
		return errors.New("this page has shown a local file, so it cannot be used from here. `open` an http address to replace it")
	}
	j.engine = s.engine
	return j.act(ctx, s)
}

func (j *job) newSession(ctx context.Context) (*session, error) {
	t, err := j.newTab(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{tab: t, opened: make(chan playwright.Page, 16)}
	s.action.Store(new(browser.Action))
	t.context.OnDialog(func(dialog playwright.Dialog) { s.answerDialog(dialog) })
	t.context.OnDownload(func(download playwright.Download) {
		s.journal.note(fmt.Sprintf("The page offered a download, %q from %s, which was not saved.", plain.Shorten(download.SuggestedFilename(), 100), plain.Shorten(download.URL(), 200)))
	})
	t.context.OnPage(func(page playwright.Page) {
		select {
		case s.opened <- page:
		default:
			go func() { _ = page.Close() }()
		}
	})
	if err := errors.Join(t.showEverything(ctx, browser.View{}), do(ctx, func() error { return s.watch(t.window) })); err != nil {
		go t.close()
		return nil, err
	}
	return s, nil
}

// watch listens for what a window may do in answer to an action.
func (s *session) watch(w window) error {
	w.page.OnFileChooser(func(playwright.FileChooser) {
		s.journal.note("The page asked for a file to upload, which browse cannot give.")
	})
	// This comes before the action returns, whereas the window itself comes later.
	onEvent(w.devtools, "Page.windowOpen", func(struct{}) { s.opening.Add(1) })
	return w.send("Page.enable", nil, nil)
}

func (s *session) answerDialog(dialog playwright.Dialog) {
	action, said := s.action.Load(), plain.Shorten(dialog.Message(), entryLength)
	answer := func() error { return dialog.Accept() }
	switch kind := dialog.Type(); {
	case kind == "beforeunload":
	case kind == "alert":
		s.journal.note(fmt.Sprintf("An alert said %q.", said))
	case action.Accept || action.Answer != "":
		text := action.Answer
		if text == "" {
			text = dialog.DefaultValue()
		}
		answer = func() error { return dialog.Accept(text) }
		s.journal.note(fmt.Sprintf("Accepted a %s dialog: %q.", kind, said))
	default:
		answer = dialog.Dismiss
		option := "--accept"
		if kind == "prompt" {
			option = "--answer TEXT"
		}
		s.journal.note(fmt.Sprintf("Dismissed a %s dialog: %q. To accept it, repeat the action with %s.", kind, said, option))
	}
	go func() { _ = answer() }()
}

// followNewWindow moves to a window that the page has opened, and reports whether there was one.
func (s *session) followNewWindow(ctx context.Context) (bool, error) {
	var page playwright.Page
	if s.opening.Swap(0) > 0 {
		ctx, cancel := context.WithTimeout(ctx, pulseTimeout)
		defer cancel()
		select {
		case page = <-s.opened:
		case <-ctx.Done():
			s.journal.note("The page asked for a new tab, which has not loaded yet.")
		}
	}
	for len(s.opened) > 0 {
		page = <-s.opened
	}
	if page == nil || page.IsClosed() {
		return false, nil
	}
	s.gate.arrive(parseLoosely(page.URL()))
	w, err := await(ctx, func() (window, error) {
		w, err := s.attach(page)
		if err == nil {
			err = s.watch(w)
		}
		return w, err
	})
	if err != nil {
		if page.IsClosed() {
			return false, nil
		}
		return false, err
	}
	s.openers = append(s.openers, s.window)
	s.moveTo(w)
	s.journal.note("A new tab opened, and is now the page; `back` returns from it.")
	return true, nil
}

// findWindow falls back to an opener if the current window has closed, and reports whether any is left.
func (s *session) findWindow() bool {
	for s.page.IsClosed() {
		last := len(s.openers) - 1
		if last < 0 {
			return false
		}
		s.moveTo(s.openers[last])
		s.openers = s.openers[:last]
		s.journal.note("The tab closed, and the one that opened it is the page again.")
	}
	return true
}

func (s *session) moveTo(w window) {
	s.window = w
	s.traffic.follow(w.page)
}

// closeOtherWindows leaves only the current window.
func (s *session) closeOtherWindows(ctx context.Context) error {
	current := s.window
	for _, page := range s.context.Pages() {
		if page != current.page {
			if err := do(ctx, func() error { return page.Close() }); err != nil {
				return err
			}
		}
	}
	s.openers = nil
	s.gate.forget(func(window string) bool { return window != current.TargetID })
	return nil
}
