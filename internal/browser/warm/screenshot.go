package warm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/browser"
	"github.com/devinify/devinify/internal/fault"
)

// Loads the images that a page leaves until they are scrolled to, waits up to
// three seconds for all images, and returns the page's size.
const loadImages = `(async () => {
	const images = [...document.images].filter((image) => !image.complete);
	for (const image of images) image.loading = 'eager';
	const loaded = document.readyState === 'complete' || new Promise((resolve) => addEventListener('load', resolve));
	await Promise.race([
		Promise.allSettled([loaded, document.fonts.ready, ...images.map((image) => image.decode())]),
		new Promise((resolve) => AbortSignal.timeout(3000).onabort = resolve),
	]);
	const root = document.scrollingElement ?? document.documentElement;
	return {width: root.scrollWidth, height: root.scrollHeight};
})()`

// photograph takes a PNG of element, or if that is nil of the page.
func (t *tab) photograph(ctx context.Context, element playwright.Locator, windowOnly bool) ([]byte, error) {
	var size playwright.Size
	measured, err := t.evaluate(ctx, "Runtime.evaluate", object{"expression": loadImages, "returnByValue": true})
	if err == nil {
		_ = convert(measured.Value, &size)
	}
	// Finishing transitions gives the picture that the page is about to show.
	options := playwright.PageScreenshotOptions{FullPage: new(!windowOnly), Animations: playwright.ScreenshotAnimationsDisabled, Timeout: remaining(ctx)}
	if element == nil && !windowOnly && max(size.Width, size.Height) > browser.MaxPixels {
		options.Clip = &playwright.Rect{Width: float64(min(size.Width, browser.MaxPixels)), Height: float64(min(size.Height, browser.MaxPixels))}
		t.journal.note(fmt.Sprintf("The page is %d by %d pixels, and the picture is cut at %d; choose a part by its selector", size.Width, size.Height, browser.MaxPixels))
	}
	page := t.page
	picture, err := await(ctx, func() ([]byte, error) {
		if element != nil {
			return element.Screenshot(playwright.LocatorScreenshotOptions{Animations: options.Animations, Timeout: options.Timeout})
		}
		return page.Screenshot(options)
	})
	if timedOut(err) {
		return nil, errors.New("timed out taking the picture")
	}
	return picture, err
}

// first returns the first visible element that matches a CSS selector.
func (t *tab) first(ctx context.Context, selector string) (playwright.Locator, error) {
	all := t.page.Locator(selector)
	visible := all.Filter(playwright.LocatorFilterOptions{Visible: new(true)})
	count, err := await(ctx, visible.Count)
	switch {
	case err != nil && strings.Contains(err.Error(), "selector"):
		return nil, fault.Usage("%q is neither a REF nor a valid CSS selector", selector)
	case err != nil:
		return nil, err
	case count > 0:
		return visible.First(), nil
	}
	if hidden, _ := await(ctx, all.Count); hidden > 0 {
		return nil, fmt.Errorf("what %q matches is not visible", selector)
	}
	return nil, fmt.Errorf("nothing on the page matches %q", selector)
}
