package warm

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/fault"
)

// Returns the middle of an element that is in the window, on top, enabled and
// still. Playwright would watch it for two frames to learn the same. A checkbox
// or radio button that hides behind its label is clicked by the label.
const pointScript = `(element) => {
	const middleOf = (target) => {
		const box = target.getClientRects()[0];
		const [x, y] = box ? [box.x + box.width / 2, box.y + box.height / 2] : [-1, -1];
		return target.contains(target.getRootNode().elementFromPoint(x, y)) ? [x, y] : null;
	};
	if (element.closest(':disabled, [aria-disabled=true]')) return {};
	const moving = document.getAnimations().some((animation) => animation.playState === 'running' && animation.effect?.target?.contains(element));
	const point = middleOf(element);
	if (point) return moving || window !== top ? {} : {point};
	for (const label of element.matches('[type=checkbox], [type=radio]') ? element.labels ?? [] : []) {
		label.scrollIntoView({block: 'center', behavior: 'instant'});
		if (!middleOf(label)) continue;
		label.click();
		return {clicked: true};
	}
	return {};
}`

func (o *operation) click(ctx context.Context) (string, error) {
	did, clicks := "Clicked "+o.on.label+".", 1
	if o.Double {
		did, clicks = "Double-clicked "+o.on.label+".", 2
	}
	var aim struct {
		Point   []float64
		Clicked bool
	}
	err := o.on.evaluate(ctx, pointScript, nil, &aim)
	switch {
	case err != nil || aim.Clicked:
		return did, err
	case len(aim.Point) == 2:
		return did, o.page.Mouse().Click(aim.Point[0], aim.Point[1], playwright.MouseClickOptions{ClickCount: &clicks})
	}
	return did, o.on.Click(playwright.LocatorClickOptions{Timeout: o.wait, ClickCount: &clicks, NoWaitAfter: new(true)}) //nolint:staticcheck // settle does the waiting
}

func (o *operation) hover(context.Context) (string, error) {
	return "Hovering over " + o.on.label + ".", o.on.Hover(playwright.LocatorHoverOptions{Timeout: o.wait})
}

func (o *operation) choose(context.Context) (string, error) {
	wanted := strings.Split(o.Text, "\n")
	_, err := o.on.SelectOption(playwright.SelectOptionValues{ValuesOrLabels: &wanted}, playwright.LocatorSelectOptionOptions{Timeout: o.wait})
	return fmt.Sprintf("Selected %q in %s.", strings.Join(wanted, ", "), o.on.label), err
}

// Libraries start a drag only after the pointer has moved a few times.
const dragSteps = 8

func (o *operation) drag(context.Context) (string, error) {
	err := o.on.DragTo(o.to.Locator, playwright.LocatorDragToOptions{Steps: new(dragSteps), Timeout: o.wait})
	return "Dragged " + o.on.label + " to " + o.to.label + ".", err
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

func (o *operation) scroll(ctx context.Context) (string, error) {
	if o.on.Locator != nil && o.Text == "" {
		return "Scrolled to " + o.on.label + ".", o.on.ScrollIntoViewIfNeeded(playwright.LocatorScrollIntoViewIfNeededOptions{Timeout: o.wait})
	}
	pixels, screens := 0, 0.0
	switch o.Text {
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
		pixels, err = strconv.Atoi(o.Text)
		if err != nil {
			return "", fault.Usage("cannot scroll by %q: give up, down, top, bottom or a number of pixels", o.Text)
		}
	}
	from := o.on
	if from.Locator == nil {
		from = elementAt(o.page, ":root")
	}
	var position string
	err := from.evaluate(ctx, scrollScript, object{"pixels": pixels, "screens": screens}, &position)
	return "Scrolled to " + position + " pixels.", err
}
