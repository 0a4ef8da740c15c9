package warm

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

// How long an element may stay covered, disabled or on the move before we say so.
// A flow runs faster than any person, and nobody can retry a step of it.
const (
	obstacleTimeout       = 2 * time.Second
	replayObstacleTimeout = 5 * time.Second
)

// element is something on the page that an action names. The zero value is none.
type element struct {
	playwright.Locator
	selector string // in Playwright's language
	label    string // as an answer names it
	lasting  string // as a flow names it
	node     *node  // nil if the snapshot does not have it
}

// errAbsent marks a name that fits no element now, though it may in a moment.
var errAbsent = errors.New("nothing on the page matches")

// errGone is an element that left the page after it was found.
var errGone = errors.New("it has left the page")

func stale(name string) error {
	return fmt.Errorf("%s is stale: no such element is on the page now. Take a `snapshot` for the current REFs", name)
}

// operates makes a handler that finds the action's elements, does something to them, and reports the effects.
func operates(operate handler) handler {
	return func(j *job) (string, error) {
		did, err := j.operateOnce(operate)
		_, byRole := browser.ParseRole(j.Action.Ref)
		for byRole && errors.Is(err, errGone) {
			// The page has drawn the element anew since the last snapshot.
			if err = j.refresh(); err == nil {
				did, err = j.operateOnce(operate)
			}
		}
		if errors.Is(err, errGone) {
			return "", stale(j.Action.Ref)
		}
		if err != nil {
			return "", err
		}
		return j.report(did)
	}
}

func (j *job) operateOnce(operate handler) (did string, err error) {
	if j.on, err = j.find(j.Action.Ref); err != nil {
		return "", err
	}
	if j.to, err = j.find(j.Action.To); err != nil {
		return "", err
	}
	patience := obstacleTimeout
	if j.Flow != "" {
		patience = replayObstacleTimeout
	}
	j.context.SetDefaultTimeout(milliseconds(min(patience, j.Visit.Timeout)))
	defer j.context.SetDefaultTimeout(milliseconds(j.Visit.Timeout))

	did, err = operate(j)
	_, raised := errors.AsType[*playwright.Error](err)
	switch {
	case j.page.IsClosed():
		return did, nil
	case !raised:
		return did, err
	case absent(j.on.Locator):
		return "", errGone
	}
	return "", fmt.Errorf("cannot %s %s: %s", j.Action.Verb, cmp.Or(j.on.label, j.Action.Text), obstacle(err))
}

// longTimeout is for an operation that takes time even with no obstacle. It leaves time to name one.
func (j *job) longTimeout() *float64 { return new(milliseconds(j.Visit.Timeout * 8 / 10)) }

// find resolves a REF from the last snapshot, a role and name, or a CSS selector.
// In a flow it waits for the element, since nobody has looked at the page first.
func (j *job) find(name string) (element, error) {
	deadline, _ := j.ctx.Deadline()
	for name != "" {
		found, err := j.findNow(name)
		// Giving up ahead of the timeout lets the error name the element.
		if !errors.Is(err, errAbsent) || j.Flow == "" || time.Until(deadline) < time.Second/2 {
			return found, err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return element{}, nil
}

func (j *job) findNow(name string) (element, error) {
	var found *node
	switch role, isRole := browser.ParseRole(name); {
	case isRole:
		if j.tree.find(role) == nil {
			if err := j.refresh(); err != nil {
				return element{}, err
			}
		}
		if found = j.tree.find(role); found == nil {
			return element{}, fmt.Errorf("%w %s%s", errAbsent, role, j.tree.alternatives(role.Role))
		}
	case browser.AsRef(name) != "":
		if found = j.tree.byRef(browser.AsRef(name)); found == nil {
			return element{}, stale(name)
		}
	default:
		return j.findSelector(name)
	}
	return element{j.page.Locator(found.selector()), found.selector(), j.tree.label(found), j.tree.roleOf(found).String(), found}, nil
}

// findSelector returns the first visible element that matches a CSS selector.
func (j *job) findSelector(css string) (element, error) {
	found := element{selector: css + " >> visible=true >> nth=0", label: css, lasting: css}
	count, err := j.page.Locator(found.selector).Count()
	switch {
	case err != nil && strings.Contains(err.Error(), "selector"):
		return element{}, fault.Usage("%q is neither a REF nor a valid CSS selector", css)
	case count > 0 || err != nil:
	case absent(j.page.Locator(css)):
		err = fmt.Errorf("%w %q", errAbsent, css)
	case j.Action.Verb == browser.Upload: // a file input is often hidden behind a button
		found.selector = css + " >> nth=0"
	default:
		err = fmt.Errorf("%w %q, but for what is not visible", errAbsent, css)
	}
	found.Locator = j.page.Locator(found.selector)
	if count == 0 || j.Flow != "" || j.Job != browser.JobBrowse {
		return found, err
	}
	// A snapshot of the element begins with its reference, by which a flow can name it.
	own, _ := found.AriaSnapshot(playwright.LocatorAriaSnapshotOptions{Mode: playwright.AriaSnapshotModeAi, Depth: new(1)})
	if !strings.Contains(own, "\n- ") {
		found.node = j.tree.byRef(j.tree.refs[parseNode(plain.FirstLine(own)).native])
	}
	// A selector says more than "the third element with no name".
	if found.node != nil && j.tree.nameOf(found.node) != "" {
		found.lasting = j.tree.roleOf(found.node).String()
	}
	// Playwright knows only the references of its last snapshot.
	_, err = j.ariaSnapshot()
	return found, err
}

// absent reports whether a locator, if there is one, matches nothing now.
func absent(locator playwright.Locator) bool {
	if locator == nil {
		return false
	}
	count, err := locator.Count()
	return count == 0 && err == nil
}

// evaluateOn runs a JavaScript function on an element and arg. Locator.Evaluate takes three round trips, and this one.
func (j *job) evaluateOn(selector, function string, arg, into any) error {
	result, err := j.page.EvalOnSelector(selector, function, arg) //nolint:staticcheck // our callers do their own waiting
	if err != nil && strings.Contains(err.Error(), "Failed to find element") {
		return errGone
	}
	return cmp.Or(err, convert(result, into))
}

var unfitState = plain.Pattern(`element is (not enabled|not editable|not visible|not stable|outside of the viewport)`)

// obstacle picks out of Playwright's log what kept an action from its element.
func obstacle(err error) string {
	log := err.Error()
	if before, _, covered := strings.Cut(log, " intercepts pointer events"); covered {
		cover, _, _ := strings.Cut(before[strings.LastIndex(before, "- <")+2:], " from <")
		return "it is covered by " + plain.Shorten(cover, 160) + ". Close that first"
	}
	if state := unfitState().FindStringSubmatch(log); state != nil {
		return "it is " + strings.NewReplacer("not enabled", "disabled", "not editable", "read-only", "not stable", "still moving").Replace(state[1])
	}
	if timedOut(err) {
		return "the page did not respond. Take a `snapshot` to see whether it took effect"
	}
	return brief(err)
}
