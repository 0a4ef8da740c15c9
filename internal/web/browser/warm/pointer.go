package warm

import (
	"cmp"
	"math"
	"strconv"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/fault"
)

// Returns the middle of an element that is in the window, on top, enabled and
// still. Playwright would watch it for two frames to learn the same. A checkbox
// or radio button that hides behind its label is clicked by the label, and a
// combobox by whatever its widget draws over it.
const pointScript = `async (element) => {
	const middleOf = (target) => {
		const box = target.getClientRects()[0];
		const [x, y] = box ? [box.x + box.width / 2, box.y + box.height / 2] : [-1, -1];
		let widget = target;
		while (target.role === 'combobox' && widget.parentElement?.offsetHeight < 2 * box?.height) widget = widget.parentElement;
		return widget.contains(target.getRootNode().elementFromPoint(x, y)) ? [x, y] : null;
	};
	if (element.closest(':disabled, [aria-disabled=true]')) return {};
	const moves = document.getAnimations().filter((animation) => animation.playState === 'running' && animation.effect?.target?.contains(element));
	const force = element.role === 'combobox';
	if (force) {
		element.scrollIntoViewIfNeeded();
		await Promise.race([Promise.allSettled(moves.map((move) => move.finished)), new Promise((resolve) => AbortSignal.timeout(1000).onabort = resolve)]);
	}
	const point = middleOf(element);
	if (point) return moves.length > 0 || window !== top ? {force} : {point};
	for (const label of element.matches('[type=checkbox], [type=radio]') ? element.labels ?? [] : []) {
		label.scrollIntoView({block: 'center', behavior: 'instant'});
		if (!middleOf(label)) continue;
		label.click();
		return {clicked: true};
	}
	return {};
}`

func (j *job) click() (string, error) {
	did, clicks := "Clicked "+j.on.label+".", 1
	if j.Action.Double {
		did, clicks = "Double-clicked "+j.on.label+".", 2
	}
	var aim struct {
		Point   []float64
		Clicked bool
		Force   bool // Playwright would take the widget for a cover
	}
	err := j.evaluateOn(j.on.selector, pointScript, nil, &aim)
	switch {
	case err != nil || aim.Clicked:
		return did, err
	case len(aim.Point) == 2:
		return did, j.page.Mouse().Click(aim.Point[0], aim.Point[1], playwright.MouseClickOptions{ClickCount: &clicks})
	}
	return did, j.on.Click(playwright.LocatorClickOptions{ClickCount: &clicks, Force: &aim.Force, NoWaitAfter: new(true)}) //nolint:staticcheck // settle does the waiting
}

func (j *job) hover() (string, error) {
	return "Hovering over " + j.on.label + ".", j.on.Hover()
}

// Libraries start a drag only after the pointer has moved a few times.
const dragSteps = 8

func (j *job) drag() (string, error) {
	err := j.on.DragTo(j.to.Locator, playwright.LocatorDragToOptions{Steps: new(dragSteps), Timeout: j.longTimeout()})
	return "Dragged " + j.on.label + " to " + j.to.label + ".", err
}

// Scrolls the nearest scrolling ancestor of an element or, for the root, of the middle of the tab.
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

func (j *job) scroll() (string, error) {
	if j.on.Locator != nil && j.Action.Text == "" {
		return "Scrolled to " + j.on.label + ".", j.on.ScrollIntoViewIfNeeded()
	}
	pixels, screens := 0, 0.0
	switch j.Action.Text {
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
		pixels, err = strconv.Atoi(j.Action.Text)
		if err != nil {
			return "", fault.Usage("cannot scroll by %q: give up, down, top, bottom or a number of pixels", j.Action.Text)
		}
	}
	var position string
	err := j.evaluateOn(cmp.Or(j.on.selector, ":root"), scrollScript, object{"pixels": pixels, "screens": screens}, &position)
	return "Scrolled to " + position + " pixels.", err
}
