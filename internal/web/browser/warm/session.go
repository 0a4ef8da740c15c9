package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

// Past this many lasting pages, the one that has gone unused for longest is closed.
const maxSessions = 16

// session is a page and what we remember of it. One that `browse` opened lasts between jobs.
type session struct {
	*profile    // nil until a job takes one
	name, owner string
	turn        chan struct{}   // holds a token while an action runs
	lasts       context.Context // ends when the session is closed
	end         func()

	tree      tree
	recording recording
	secrets   secrets
	logins    sync.Map // the sites whose saved login it was given

	began, lastBegan time.Time // of the action in hand, and of the one before
	ended            time.Time // of the last action

	inHand atomic.Pointer[browser.Request] // which says what to do with a dialog or a download; never nil
}

func newSession(request browser.Request) *session {
	s := &session{name: request.Session, owner: request.Owner, turn: make(chan struct{}, 1)}
	s.lasts, s.end = context.WithCancel(context.Background())
	s.inHand.Store(new(browser.Request))
	return s
}

// sessions are the lasting pages, longest unused first.
type sessions struct {
	mu   sync.Mutex
	open []*session
}

// use returns the session of fresh's name. If there is none, that is fresh if keep is set, and otherwise nil.
func (l *sessions) use(fresh *session, keep bool) *session {
	l.mu.Lock()
	defer l.mu.Unlock()
	used := fresh
	switch at := slices.IndexFunc(l.open, func(s *session) bool { return s.name == fresh.name }); {
	case at >= 0:
		used = l.open[at]
		l.open = slices.Delete(l.open, at, at+1)
	case !keep:
		return nil
	case len(l.open) == maxSessions:
		l.open[0].end()
		l.open = l.open[1:]
	}
	l.open = append(l.open, used)
	return used
}

// close ends the sessions that are chosen, and counts them and the rest.
func (l *sessions) close(chosen func(*session) bool) (closed, left int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = slices.DeleteFunc(l.open, func(s *session) bool {
		if !chosen(s) {
			return false
		}
		s.end()
		closed++
		return true
	})
	return closed, len(l.open)
}

// browse does one action on a lasting page.
func (j *job) browse() error {
	sessions := &j.server.sessions
	if j.Action.Verb == browser.Close {
		j.reply.Answer.Text = browser.NothingToClose
		if closed, _ := sessions.close(func(s *session) bool { return s.name == j.Session }); closed > 0 {
			j.reply.Answer.Text = "Closed the page."
		}
		return nil
	}
	s := sessions.use(j.session, j.Action.StartsPage())
	if s == nil {
		return browser.ErrNoPage
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-time.After(j.Visit.Timeout):
		return errors.New("timed out: an earlier action on this page is still running")
	}
	j.session = s
	if j.Action.StartsPage() {
		if err := j.ensureProfile(); err != nil {
			return err
		}
	}
	if j.profile == nil {
		return browser.ErrNoPage
	}
	s.inHand.Store(&j.Request)
	defer s.inHand.Store(new(browser.Request))
	return j.within(j.act)
}

// ensureProfile gives the session a profile that works, and is the device that `open` names.
func (j *job) ensureProfile() error {
	old := j.profile
	device, err := j.findDevice()
	if err != nil {
		return err
	}
	var state *playwright.StorageState
	if old != nil && !old.crashed() && j.findTab() {
		if old.device == device || j.Action.Verb != browser.Open {
			return nil
		}
		// Only a new profile can be another device, and the user should stay signed in.
		if state, err = await(j.ctx, func() (*playwright.StorageState, error) { return old.context.StorageState() }); err != nil {
			return err
		}
	}
	err = j.takeProfile(state)
	if j.profile == old {
		return err
	}
	context.AfterFunc(j.lasts, j.close)
	if err != nil || old == nil {
		return err
	}
	old.close()
	return j.changeRules(func(r *rules) { r.mocks = old.rules.Load().mocks })
}

func (s *session) answerDialog(dialog playwright.Dialog, journal *journal) {
	request, said := s.inHand.Load(), plain.Shorten(dialog.Message(), entryLength)
	answer := func() error { return dialog.Accept(cmp.Or(request.Action.Answer, dialog.DefaultValue())) }
	switch kind := dialog.Type(); {
	case kind == "beforeunload":
	case kind == "alert":
		journal.note(fmt.Sprintf("An alert said %q.", said))
	case request.Action.Accept || request.Action.Answer != "":
		if credentialName().MatchString(said) {
			s.secrets.add(request.Action.Answer)
		}
		journal.note(fmt.Sprintf("Accepted a %s dialog: %q.", kind, said))
	default:
		answer = dialog.Dismiss
		ctx := option.WithArguments(context.Background(), request.Arguments)
		advice := option.Spell(ctx, "accept")
		if kind == "prompt" {
			advice = option.Spell(ctx, "answer") + " TEXT"
		}
		journal.note(fmt.Sprintf("Dismissed a %s dialog: %q. To accept it, repeat the action with %s.", kind, said, advice))
	}
	go func() { _ = answer() }()
}
