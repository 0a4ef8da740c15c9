package warm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

// element is something on the page that an action names.
type element struct {
	playwright.Locator // nil if the action names none
	page               playwright.Page
	selector           string // in Playwright's language
	given              string // as the caller named it
	label              string // as an answer names it
	ref                string // empty if the snapshot does not have it
}

func elementAt(page playwright.Page, selector string) element {
	return element{Locator: page.Locator(selector), page: page, selector: selector}
}

func (e element) named(name string) element {
	e.given, e.label = name, name
	return e
}

// errAbsent marks a name that fits no element now, though it may in a moment.
var errAbsent = errors.New("nothing on the page matches")

// errGone is an element that left the page after it was found.
var errGone = errors.New("it has left the page")

// find resolves a REF from the last snapshot, a role and name, or a CSS selector.
// In a flow it waits for the element, since nobody has looked at the page first.
func (s *session) find(ctx context.Context, name string) (element, error) {
	for {
		found, err := s.findNow(ctx, name)
		if !errors.Is(err, errAbsent) || s.request().Replay == nil {
			return found, err
		}
		deadline, _ := ctx.Deadline()
		// Giving up ahead of the timeout lets the error name the element.
		if time.Until(deadline) < time.Second/2 {
			return found, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (s *session) findNow(ctx context.Context, name string) (element, error) {
	if ref := browser.AsRef(name); ref != "" {
		return s.findRef(ctx, ref)
	}
	role, isRole := browser.ParseRole(name)
	if !isRole {
		return s.findSelector(ctx, name)
	}
	ref := s.tree.find(role)
	if ref == "" {
		if _, err := s.refresh(ctx); err != nil {
			return element{}, err
		}
		ref = s.tree.find(role)
	}
	if ref == "" {
		return element{}, fmt.Errorf("%w %s%s", errAbsent, role, s.tree.alternatives(role.Role))
	}
	found, err := s.findRef(ctx, ref)
	found.given = name
	return found, err
}

func (s *session) findRef(ctx context.Context, ref string) (element, error) {
	known, ok := s.tree.targets[ref]
	if !ok {
		return element{}, stale(ref)
	}
	if err := s.restoreRefs(ctx); err != nil {
		return element{}, err
	}
	found := known.in(s.page)
	found.given, found.label, found.ref = ref, s.tree.label(ref), ref
	return found, nil
}

func (t target) in(page playwright.Page) element { return elementAt(page, "aria-ref="+t.native) }

func (s *session) findSelector(ctx context.Context, selector string) (element, error) {
	found, err := s.first(ctx, selector)
	if errors.As(err, new(hiddenError)) && s.request().Action.Verb == browser.Upload {
		// A file input is often hidden behind a button.
		return elementAt(s.page, selector+" >> nth=0").named(selector), nil
	}
	if err != nil {
		return element{}, err
	}
	if s.request().Replay != nil {
		return found, nil
	}
	// A snapshot of the element begins with its reference, by which a flow can name it.
	s.refsLost = true
	own, _ := await(ctx, func() (string, error) {
		return found.AriaSnapshot(playwright.LocatorAriaSnapshotOptions{Mode: playwright.AriaSnapshotModeAi, Depth: new(1), Timeout: remaining(ctx)})
	})
	if !strings.Contains(own, "\n- ") {
		found.ref = s.tree.refs[refIn(unquote(firstLine(own)))]
	}
	return found, nil
}

// restoreRefs makes Playwright's references work again. It knows only those of the last snapshot, even if that was of one element.
func (s *session) restoreRefs(ctx context.Context) error {
	if !s.refsLost {
		return nil
	}
	_, err := s.ariaSnapshot(ctx)
	return err
}

// hiddenError is the errAbsent of a selector whose matches cannot be seen.
type hiddenError struct{ selector string }

func (e hiddenError) Error() string { return fmt.Sprintf("what %q matches is not visible", e.selector) }
func (hiddenError) Unwrap() error   { return errAbsent }

// first returns the first visible element that matches a CSS selector.
func (p *profile) first(ctx context.Context, selector string) (element, error) {
	visible := elementAt(p.page, selector+" >> visible=true >> nth=0").named(selector)
	count, err := await(ctx, visible.Count)
	switch {
	case err != nil && strings.Contains(err.Error(), "selector"):
		return element{}, fault.Usage("%q is neither a REF nor a valid CSS selector", selector)
	case err != nil:
		return element{}, err
	case count > 0:
		return visible, nil
	}
	if hidden, _ := await(ctx, p.page.Locator(selector).Count); hidden > 0 {
		return element{}, hiddenError{selector}
	}
	return element{}, fmt.Errorf("%w %q", errAbsent, selector)
}

func stale(name string) error {
	return fmt.Errorf("%s is stale: no such element is on the page now. Take a `snapshot` for the current REFs", name)
}

// gone reports whether the element has left the page since it was found.
func (e element) gone(ctx context.Context) bool {
	count, _ := await(ctx, e.Count)
	return count == 0 && ctx.Err() == nil
}

// evaluate calls a JavaScript function with the element and arg. Locator.Evaluate takes three round trips, and this one.
func (e element) evaluate(ctx context.Context, function string, arg, into any) error {
	result, err := await(ctx, func() (any, error) { return e.page.EvalOnSelector(e.selector, function, arg) }) //nolint:staticcheck // our callers do their own waiting
	if err != nil && strings.Contains(err.Error(), "Failed to find element") {
		return errGone
	}
	if err != nil {
		return err
	}
	return convert(result, into)
}

// obstacle picks out of Playwright's call log what kept an action from its element.
func obstacle(on element, err error) string {
	log := err.Error()
	if before, _, covered := strings.Cut(log, " intercepts pointer events"); covered {
		cover, _, _ := strings.Cut(before[strings.LastIndex(before, "- <")+2:], " from <")
		return "it is covered by " + plain.Shorten(cover, 160) + ". Close that first"
	}
	if strings.Contains(log, "did not find some options") {
		options, _ := on.Locator.Locator("option").AllTextContents()
		return "it has no such option, only " + plain.Shorten(fmt.Sprintf("%q", options), entryLength)
	}
	for _, state := range []string{"not enabled", "not editable", "not visible", "not stable", "outside of the viewport"} {
		if strings.Contains(log, "element is "+state) {
			return "it is " + strings.NewReplacer("not enabled", "disabled", "not editable", "read-only", "not stable", "still moving").Replace(state)
		}
	}
	if timedOut(err) {
		return "the page did not respond. Take a `snapshot` to see whether it took effect"
	}
	return brief(err)
}
