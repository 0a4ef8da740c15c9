package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/browser"
	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/plain"
)

// How long an element may stay covered, disabled or on the move before we say so.
const obstaclePatience = 2 * time.Second

// element is something on the page that an action names.
type element struct {
	playwright.Locator
	label string
}

// Returns the middle of an element that is in the window, on top, enabled and
// still. Playwright would watch it for two frames to learn the same.
const pointScript = `(element) => {
	const box = element.getClientRects()[0];
	if (!box || window !== top || element.closest(':disabled, [aria-disabled=true]')) return [];
	const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
	const moving = document.getAnimations().some((animation) => animation.playState === 'running' && animation.effect?.target?.contains(element));
	return !moving && element.contains(element.getRootNode().elementFromPoint(x, y)) ? [x, y] : [];
}`

// find resolves a REF from the last snapshot, or a CSS selector.
func (s *session) find(ctx context.Context, name string) (element, error) {
	ref := browser.AsRef(name)
	if ref == "" {
		locator, err := s.first(ctx, name)
		return element{locator, name}, err
	}
	if known, ok := s.tree.targets[ref]; ok {
		return element{s.page.GetByRef(known.native), known.label}, nil
	}
	return element{}, stale(ref)
}

func stale(ref string) error {
	return fmt.Errorf("%s is stale: no such element is on the page now. Take a `snapshot` for the current REFs", ref)
}

// gone reports whether the element has left the page since it was found.
func (e element) gone(ctx context.Context) bool {
	count, _ := await(ctx, e.Count)
	return count == 0 && ctx.Err() == nil
}

// operate does an action that may change the page, and says what it did.
func (s *session) operate(ctx context.Context, action browser.Action) (string, error) {
	switch action.Verb {
	case browser.Back:
		return s.back(ctx)
	case browser.Reload:
		s.journal.drain()
		return "Reloaded.", s.navigate(ctx, func(page playwright.Page) (playwright.Response, error) {
			return page.Reload(playwright.PageReloadOptions{WaitUntil: playwright.WaitUntilStateCommit, Timeout: remaining(ctx)})
		})
	}
	var on element
	if action.Ref != "" {
		var err error
		if on, err = s.find(ctx, action.Ref); err != nil {
			return "", err
		}
	}
	page := s.page
	did, err := await(ctx, func() (string, error) { return touch(page, on, action) })
	if _, raised := errors.AsType[*playwright.Error](err); raised && !page.IsClosed() {
		if on.Locator != nil && on.gone(ctx) {
			return "", stale(action.Ref)
		}
		return "", fmt.Errorf("cannot %s %s: %s", action.Verb, cmp.Or(on.label, action.Text), obstacle(on, err))
	}
	if page.IsClosed() {
		return did, nil
	}
	return did, err
}

func touch(page playwright.Page, on element, action browser.Action) (did string, err error) {
	patience := new(float64(obstaclePatience.Milliseconds()))
	switch action.Verb {
	case browser.Click:
		did, clicks := "Clicked "+on.label+".", 1
		if action.Double {
			did, clicks = "Double-clicked "+on.label+".", 2
		}
		var point []float64
		found, err := on.Evaluate(pointScript, nil, playwright.LocatorEvaluateOptions{Timeout: patience})
		if err != nil {
			return "", err
		}
		if convert(found, &point) == nil && len(point) == 2 {
			return did, page.Mouse().Click(point[0], point[1], playwright.MouseClickOptions{ClickCount: &clicks})
		}
		return did, on.Click(playwright.LocatorClickOptions{Timeout: patience, ClickCount: &clicks, NoWaitAfter: new(true)}) //nolint:staticcheck // settle does the waiting
	case browser.Hover:
		return "Hovering over " + on.label + ".", on.Hover(playwright.LocatorHoverOptions{Timeout: patience})
	case browser.Fill:
		return "Filled " + on.label + ".", on.Fill(action.Text, playwright.LocatorFillOptions{Timeout: patience})
	case browser.Select:
		wanted := strings.Split(action.Text, "\n")
		_, err := on.SelectOption(playwright.SelectOptionValues{ValuesOrLabels: &wanted}, playwright.LocatorSelectOptionOptions{Timeout: patience})
		return fmt.Sprintf("Selected %q in %s.", strings.Join(wanted, ", "), on.label), err
	case browser.Press:
		if on.Locator != nil {
			if err := on.Focus(playwright.LocatorFocusOptions{Timeout: patience}); err != nil {
				return "", err
			}
		}
		key := keyName(action.Text)
		return "Pressed " + key + ".", page.Keyboard().Press(key)
	default:
		return scroll(page, on, action.Text, patience)
	}
}

// keyName accepts the spellings that people use, such as ctrl+a and esc.
func keyName(typed string) string {
	keys := strings.Split(typed, "+")
	for i, key := range keys {
		switch lower := strings.ToLower(key); lower {
		case "ctrl":
			keys[i] = "Control"
		case "cmd":
			keys[i] = "Meta"
		case "esc":
			keys[i] = "Escape"
		case "return":
			keys[i] = "Enter"
		case "up", "down", "left", "right":
			keys[i] = "Arrow" + strings.ToUpper(lower[:1]) + lower[1:]
		default:
			if len(key) > 1 && key == lower {
				keys[i] = strings.ToUpper(key[:1]) + key[1:]
			}
		}
	}
	return strings.Join(keys, "+")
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

// Scrolls the nearest scrolling ancestor of an element or, for the root, of the middle of the window.
const scrollScript = `(element, {pixels, screens}) => {
	const root = document.scrollingElement ?? document.documentElement;
	const scrolls = (e) => e.scrollHeight > e.clientHeight && (e === root || /auto|scroll/.test(getComputedStyle(e).overflowY));
	if (element === document.documentElement && !scrolls(root)) element = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
	while (element && !scrolls(element)) element = element.parentElement;
	element ??= root;
	element.scrollBy({top: pixels + screens * element.clientHeight, behavior: 'instant'});
	const position = Math.round(element.scrollTop) + ' of ' + Math.max(0, element.scrollHeight - element.clientHeight);
	// Scroll listeners and observers run with the next frame.
	return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 0, position)));
}`

func scroll(page playwright.Page, on element, distance string, patience *float64) (string, error) {
	if on.Locator != nil && distance == "" {
		return "Scrolled to " + on.label + ".", on.ScrollIntoViewIfNeeded(playwright.LocatorScrollIntoViewIfNeededOptions{Timeout: patience})
	}
	pixels, screens := 0, 0.0
	switch distance {
	case "", "down":
		screens = 0.9
	case "up":
		screens = -0.9
	case "top":
		pixels = -math.MaxInt32
	case "bottom":
		pixels = math.MaxInt32
	default:
		var err error
		if pixels, err = strconv.Atoi(distance); err != nil {
			return "", fault.Usage("cannot scroll by %q: give up, down, top, bottom or a number of pixels", distance)
		}
	}
	if on.Locator == nil {
		on.Locator = page.Locator(":root")
	}
	position, err := on.Evaluate(scrollScript, object{"pixels": pixels, "screens": screens}, playwright.LocatorEvaluateOptions{Timeout: patience})
	return fmt.Sprintf("Scrolled to %v pixels.", position), err
}

// back goes to the previous page, or from a new tab's first page to the tab that opened it.
func (s *session) back(ctx context.Context) (string, error) {
	var history struct {
		CurrentIndex int
		Entries      []struct{ URL string }
	}
	w := s.window
	if err := do(ctx, func() error { return w.send("Page.getNavigationHistory", nil, &history) }); err != nil {
		return "", err
	}
	if history.CurrentIndex > 0 && history.Entries[history.CurrentIndex-1].URL != "about:blank" {
		return "Went back.", s.navigate(ctx, func(page playwright.Page) (playwright.Response, error) {
			return page.GoBack(playwright.PageGoBackOptions{WaitUntil: playwright.WaitUntilStateCommit, Timeout: remaining(ctx)})
		})
	}
	if len(s.openers) == 0 {
		return "", errors.New("there is no earlier page to go back to")
	}
	err := do(ctx, func() error { return w.page.Close() })
	s.findWindow()
	return "Went back.", err
}
