package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/web/browser"
)

// How long an element may stay covered, disabled or on the move before we say so.
// A flow runs faster than any person, and nobody can retry a step of it.
const (
	obstacleTimeout       = 2 * time.Second
	replayObstacleTimeout = 5 * time.Second
)

// operation is an action on the page's elements. It runs in a goroutine that
// may outlive the action's timeout, so it holds no part of the session that changes.
type operation struct {
	browser.Action
	page    playwright.Page
	on, to  element
	wait    *float64 // the obstacle timeout, as Playwright takes it
	uploads []browser.File
	secrets *secrets

	password bool // the text went into a password field
}

// operates makes a verb's handler of an operation's method.
func operates(method func(*operation, context.Context) (string, error)) handler {
	return func(j *job, ctx context.Context, s *session) (string, error) {
		did, err := j.operate(ctx, s, method)
		if err != nil {
			return "", err
		}
		return s.report(ctx, did, expectation{since: s.began})
	}
}

// operate finds the action's elements, runs method on them, and says what it did.
func (j *job) operate(ctx context.Context, s *session, method func(*operation, context.Context) (string, error)) (string, error) {
	for {
		did, err := j.operateOnce(ctx, s, method)
		_, byRole := browser.ParseRole(j.Action.Ref)
		switch {
		case !errors.Is(err, errGone):
			return did, err
		case !byRole:
			return "", stale(j.Action.Ref)
		}
		// The page has drawn the element anew since the last snapshot.
		if _, err := s.refresh(ctx); err != nil {
			return "", err
		}
	}
}

func (j *job) operateOnce(ctx context.Context, s *session, method func(*operation, context.Context) (string, error)) (string, error) {
	o, err := j.newOperation(ctx, s)
	if err != nil {
		return "", err
	}
	did, err := await(ctx, func() (string, error) { return method(o, ctx) })
	if o.page.IsClosed() {
		return did, nil
	}
	if _, raised := errors.AsType[*playwright.Error](err); raised {
		if o.on.Locator != nil && o.on.gone(ctx) {
			return "", errGone
		}
		return "", fmt.Errorf("cannot %s %s: %s", o.Verb, cmp.Or(o.on.label, o.Text), obstacle(o.on, err))
	}
	if err != nil {
		return "", err
	}
	j.step.Ref, j.step.To = s.lastingName(o.on), s.lastingName(o.to)
	j.step.password, j.step.origin = o.password, originOf(s.tree.url)
	return did, nil
}

func (j *job) newOperation(ctx context.Context, s *session) (o *operation, err error) {
	o = &operation{Action: j.Action, page: s.page, uploads: j.Uploads, secrets: s.secrets}
	o.wait = new(float64(obstacleTimeout.Milliseconds()))
	if j.Replay != nil {
		o.wait = new(float64(replayObstacleTimeout.Milliseconds()))
	}
	if o.Variable != "" && o.Text == "" {
		o.Text, err = j.rememberedPassword(s)
	}
	if err == nil && o.Ref != "" {
		o.on, err = s.find(ctx, o.Ref)
	}
	if err != nil || o.To == "" {
		return o, err
	}
	o.to, err = s.find(ctx, o.To)
	if err != nil {
		return nil, err
	}
	return o, s.restoreRefs(ctx)
}
