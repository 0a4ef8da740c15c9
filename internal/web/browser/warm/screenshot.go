package warm

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"time"

	"github.com/mxschmitt/playwright-go"
	"golang.org/x/image/draw"

	"github.com/devinify/devinify/internal/web/browser"
)

var (
	//go:embed picture.js
	pictureScript string
	//go:embed layout.js
	layoutScript string
)

// pageSize is what picture.js measures, in CSS pixels.
type pageSize struct {
	Width, Height int // of the window, and of the whole page
	InPanel       int // the height that is out of sight in a panel which scrolls in place of the page
}

// capture takes a PNG of part, or if that names no element of the page, and lists the layout problems there.
func (p *profile) capture(ctx context.Context, part element, windowOnly bool) (browser.Shot, error) {
	wholePage := part.Locator == nil && !windowOnly
	if wholePage {
		defer func() { _ = p.callPicture(ctx, "restore()", new(bool)) }()
		p.reveal(ctx)
	}
	// A page that cannot be measured can still be pictured.
	var size pageSize
	_ = p.callPicture(ctx, "measure()", &size)
	shot := browser.Shot{Problems: p.layoutProblems(ctx, part)}

	// Finishing transitions gives the picture that the page is about to show.
	options := playwright.PageScreenshotOptions{Animations: playwright.ScreenshotAnimationsDisabled, Scale: playwright.ScreenshotScaleCss}
	if wholePage {
		defer p.unfoldPanel(ctx, &size)()
		options.FullPage, options.Clip = new(true), p.clipOf(size)
	}
	options.Timeout = remaining(ctx)
	page := p.page
	var err error
	shot.PNG, err = await(ctx, func() ([]byte, error) {
		if part.Locator != nil {
			return part.Screenshot(playwright.LocatorScreenshotOptions{Animations: options.Animations, Scale: options.Scale, Timeout: options.Timeout})
		}
		return page.Screenshot(options)
	})
	if timedOut(err) {
		return browser.Shot{}, errors.New("timed out taking the picture")
	}
	if width := page.ViewportSize().Width; err == nil && wholePage && size.Width > width {
		shot.PNG, err = shrink(shot.PNG, width)
	}
	return shot, err
}

// shrink scales a picture down, as a phone does a page that is laid out for a desktop.
func shrink(picture []byte, width int) ([]byte, error) {
	large, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil, err
	}
	bounds := large.Bounds()
	small := image.NewRGBA(image.Rect(0, 0, width, max(1, bounds.Dy()*width/bounds.Dx())))
	draw.BiLinear.Scale(small, small.Bounds(), large, bounds, draw.Src, nil)
	var encoded bytes.Buffer
	err = png.Encode(&encoded, small)
	return encoded.Bytes(), err
}

func (p *profile) callPicture(ctx context.Context, call string, into any) error {
	result, err := p.evaluate(ctx, "Runtime.evaluate", object{"expression": pictureScript + "." + call, "returnByValue": true})
	if err != nil {
		return err
	}
	return json.Unmarshal(result.Value, into)
}

// reveal brings out what the page shows or loads only once it is scrolled to.
func (p *profile) reveal(ctx context.Context) {
	began := time.Now()
	var scrolled bool
	_ = p.callPicture(ctx, fmt.Sprintf("reveal(%d)", browser.MaxPixels), &scrolled)
	if scrolled {
		_, _ = p.settle(ctx, expectation{since: began})
	}
}

func (p *profile) layoutProblems(ctx context.Context, scope element) []string {
	if scope.Locator == nil {
		scope = elementAt(p.page, ":root")
	}
	var problems []string
	err := scope.evaluate(ctx, layoutScript, nil, &problems)
	if err != nil {
		return []string{"The layout could not be checked: " + brief(err)}
	}
	for i, problem := range problems {
		problems[i] = "layout: " + problem
	}
	return problems
}

// unfoldPanel makes the window tall enough for a panel that scrolls in place of the page, and updates size.
func (p *profile) unfoldPanel(ctx context.Context, size *pageSize) (restore func()) {
	if size.InPanel == 0 {
		return func() {}
	}
	height := p.page.ViewportSize().Height
	_ = p.resize(ctx, browser.View{Height: min(height+size.InPanel, browser.MaxPixels)})
	_, _ = p.settle(ctx, expectation{since: time.Now()})
	_ = p.callPicture(ctx, "measure()", size)
	if size.InPanel > 0 {
		p.journal.note(fmt.Sprintf("A panel scrolls by itself, and %d pixels of it are not in the picture. `browse scroll` moves it", size.InPanel))
	}
	return func() { _ = p.resize(ctx, browser.View{Height: height}) }
}

// clipOf keeps a picture as wide as the window, since a wider one would make a page that overflows look healthy.
func (p *profile) clipOf(size pageSize) *playwright.Rect {
	if size.Width == 0 || size.Height == 0 {
		return nil
	}
	if size.Height > browser.MaxPixels {
		p.journal.note(fmt.Sprintf("The page is %d pixels tall, and the picture is cut at %d; choose a part by its selector", size.Height, browser.MaxPixels))
	}
	return &playwright.Rect{Width: float64(size.Width), Height: float64(min(size.Height, browser.MaxPixels))}
}
