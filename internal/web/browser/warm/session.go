package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

// session is a lasting page.
type session struct {
	*profile
	tree      tree
	tabs      []tab // oldest first
	recording recording
	local     bool     // it has shown a file
	logins    []string // the sites whose saved login it was given

	began, lastBegan time.Time // of the action in hand, and of the one before
	ended            time.Time // of the last action
	refsLost         bool      // see restoreRefs
	inPassword       bool      // a password field has the focus
	passwordFields   map[string]bool

	current atomic.Pointer[browser.Request] // the one in hand, which says how to answer a dialog
	opening atomic.Int32                    // new tabs that the page has asked for, and we have not seen
	opened  chan playwright.Page
}

func (s *session) request() *browser.Request { return s.current.Load() }

// browse does one action on a lasting page.
func (j *job) browse(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, j.Visit.Timeout)
	defer cancel()
	held, err := j.server.slots.acquire(waiting, j.Session, j.Project)
	if err != nil {
		return err
	}
	defer j.server.slots.release(held)
	if j.Action.Verb == browser.Close {
		j.reply.Answer.Text = "Closed the page."
		if held.session == nil {
			j.reply.Answer.Text = browser.NothingToClose
		}
		held.close("")
		return nil
	}
	if j.Action.StartsPage() {
		if err := j.ensureSession(ctx, held); err != nil {
			return err
		}
	}
	s := held.session
	switch {
	case s == nil:
		return browser.NoPage(held.closed)
	case s.local && !j.AllowFiles:
		return errors.New("this page has shown a local file, so it cannot be used from here. `open` an http URL to replace it")
	}
	j.engine, j.secrets = s.engine, s.secrets
	return j.act(ctx, s)
}

// ensureSession gives a slot a page that the job can use.
func (j *job) ensureSession(ctx context.Context, held *slot) error {
	old := held.session
	usable := old != nil && !old.crashed() && old.findTab() && (j.AllowFiles || !old.local)
	device, err := j.device(j.Action.View.Device)
	if err != nil {
		return err
	}
	if usable && (old.device == device || j.Action.Verb != browser.Open) {
		return nil
	}
	options := profileOptions{device: device}
	if usable {
		// Only a new profile can be another device, and the user should stay signed in.
		options.state, err = await(ctx, func() (*playwright.StorageState, error) { return old.context.StorageState() })
		if err != nil {
			return err
		}
	}
	s, err := j.newSession(ctx, options)
	if err != nil {
		return err
	}
	if usable {
		err = s.inherit(ctx, old)
	}
	if old == nil {
		j.server.slots.makeRoom()
	}
	held.close("")
	held.session = s
	return err
}

func (j *job) newSession(ctx context.Context, options profileOptions) (*session, error) {
	p, err := j.newProfile(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &session{profile: p, tabs: []tab{p.tab}, opened: make(chan playwright.Page, 16), passwordFields: map[string]bool{}}
	s.current.Store(new(browser.Request))
	p.context.OnDialog(s.answerDialog)
	p.context.OnPage(s.onNewTab)
	err = p.showEverything(ctx)
	if err == nil {
		err = do(ctx, func() error { return s.watchTab(p.tab) })
	}
	if err != nil {
		go p.close()
		return nil, err
	}
	return s, nil
}

// inherit carries on where the session that s replaces left off.
func (s *session) inherit(ctx context.Context, old *session) error {
	s.tree.count, s.recording, s.local, s.logins = old.tree.count, old.recording, old.local, old.logins
	s.secrets.inherit(old.secrets)
	mocks := old.currentRules().mocks
	s.changeRules(func(r *rules) { r.mocks = mocks })
	return do(ctx, func() error { return s.intercept(s.devtools) })
}

func (s *session) answerDialog(dialog playwright.Dialog) {
	request, said := s.request(), plain.Shorten(dialog.Message(), entryLength)
	answer := func() error { return dialog.Accept() }
	switch kind := dialog.Type(); {
	case kind == "beforeunload":
	case kind == "alert":
		s.journal.note(fmt.Sprintf("An alert said %q.", said))
	case request.Action.Accept || request.Action.Answer != "":
		text := cmp.Or(request.Action.Answer, dialog.DefaultValue())
		answer = func() error { return dialog.Accept(text) }
		if credentialName().MatchString(said) {
			s.secrets.add(request.Action.Answer)
		}
		s.journal.note(fmt.Sprintf("Accepted a %s dialog: %q.", kind, said))
	default:
		answer = dialog.Dismiss
		ctx := withSpelling(context.Background(), request)
		advice := option.Spell(ctx, "accept")
		if kind == "prompt" {
			advice = option.Spell(ctx, "answer") + " TEXT"
		}
		s.journal.note(fmt.Sprintf("Dismissed a %s dialog: %q. To accept it, repeat the action with %s.", kind, said, advice))
	}
	go func() { _ = answer() }()
}
