package warm

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"
	"golang.org/x/image/draw"

	"github.com/devinify/devinify/internal/web/browser"
)

// pageSize is what picture.js measures, in CSS pixels.
type pageSize struct {
	Width, Height int  // of the window, and of the whole page
	InPanel       int  // the height that is out of sight in a panel which scrolls in place of the page
	NoBody        bool // as in an SVG file. For a whole page Playwright would wait for one, so the window is made to fit
}

// screenshot pictures the lasting page, in the window and color scheme that the action names.
func (j *job) screenshot() (string, error) {
	view := j.Action.View
	darkens := view.Dark && !j.dark
	if darkens {
		defer func() { _ = j.setColorScheme(false) }()
	}
	if darkens || view.Width+view.Height > 0 {
		if err := cmp.Or(j.resize(view), j.setColorScheme(j.dark || view.Dark)); err != nil {
			return "", err
		}
		_ = j.settle(expectation{since: j.began})
	}
	problems, err := j.capture()
	return strings.Join(problems, "\n"), err
}

// capture puts a PNG of the page, or of the element that the action names, in the reply. It returns the layout problems there.
func (j *job) capture() (problems []string, err error) {
	name := cmp.Or(j.Action.Ref, j.Action.View.Selector)
	part, err := j.find(name)
	if err != nil {
		return nil, err
	}
	if absent(part.Locator) {
		return nil, stale(name)
	}
	wholePage := name == "" && !j.Action.View.WindowOnly
	if wholePage {
		defer j.picture("restore()", nil)
		j.reveal()
	}
	var size pageSize
	j.picture("measure()", &size)
	problems = j.layoutProblems(cmp.Or(part.selector, ":root"))

	// Finishing transitions gives the picture that the page is about to show.
	options := playwright.PageScreenshotOptions{Animations: playwright.ScreenshotAnimationsDisabled, Scale: playwright.ScreenshotScaleCss}
	if wholePage {
		defer j.unfoldPanel(&size)()
		options.FullPage, options.Clip = new(!size.NoBody), j.clipOf(size)
	}
	picture := &j.reply.Answer.PNG
	if name != "" {
		*picture, err = part.Screenshot(playwright.LocatorScreenshotOptions{Animations: options.Animations, Scale: options.Scale})
	} else {
		*picture, err = j.page.Screenshot(options)
	}
	if width := j.page.ViewportSize().Width; err == nil && wholePage && size.Width > width {
		*picture, err = shrink(*picture, width)
	}
	return problems, err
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

// picture runs a function of picture.js. A page on which that fails can still be pictured.
func (j *job) picture(function string, into any) {
	_ = j.evaluate(j.ctx, script("picture")+"."+function, into)
}

// reveal brings out what the page shows or loads only once it is scrolled to.
func (j *job) reveal() {
	began := time.Now()
	var scrolled bool
	j.picture(fmt.Sprintf("reveal(%d)", browser.MaxPixels), &scrolled)
	if scrolled {
		_ = j.settle(expectation{since: began})
	}
}

func (j *job) layoutProblems(scope string) (problems []string) {
	if err := j.evaluateOn(scope, script("layout"), nil, &problems); err != nil {
		return []string{"The layout could not be checked: " + brief(err)}
	}
	return problems
}

// unfoldPanel makes the window tall enough for a panel that scrolls in place of the page, and updates size.
func (j *job) unfoldPanel(size *pageSize) (restore func()) {
	if size.InPanel == 0 {
		return func() {}
	}
	height := j.page.ViewportSize().Height
	_ = j.resize(browser.View{Height: min(height+size.InPanel, browser.MaxPixels)})
	_ = j.settle(expectation{since: time.Now()})
	j.picture("measure()", size)
	if size.InPanel > 0 {
		j.journal.note(fmt.Sprintf("A panel scrolls by itself, and %d pixels of it are not in the picture. `browse scroll` moves it", size.InPanel))
	}
	return func() { _ = j.resize(browser.View{Height: height}) }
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
