package warm

import (
	"cmp"
	"context"
	_ "embed"
	"maps"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

//go:embed inspect.js
var inspectScript string

// showEverything turns a profile for text into one for looking at.
func (p *profile) showEverything(ctx context.Context) error {
	p.journal.watch(p.context)
	p.watchRequests()
	p.changeRules(func(r *rules) { r.textOnly = false })
	return do(ctx, func() error {
		if err := p.context.AddInitScript(playwright.Script{Content: &inspectScript}); err != nil {
			return err
		}
		return p.intercept(p.devtools)
	})
}

// setView applies all of a view but its device, which a profile has from the start.
func (p *profile) setView(ctx context.Context, view browser.View) error {
	if err := p.resize(ctx, view); err != nil {
		return err
	}
	return p.setColorScheme(ctx, view.Dark)
}

func (p *profile) resize(ctx context.Context, view browser.View) error {
	page := p.page
	old := *page.ViewportSize()
	size := playwright.Size{Width: cmp.Or(view.Width, old.Width), Height: cmp.Or(view.Height, old.Height)}
	if size == old {
		return nil
	}
	return do(ctx, func() error { return page.SetViewportSize(size.Width, size.Height) })
}

func (p *profile) setColorScheme(ctx context.Context, dark bool) error {
	if !dark && !p.dark {
		return nil
	}
	p.dark = dark
	page, scheme := p.page, playwright.ColorSchemeLight
	if dark {
		scheme = playwright.ColorSchemeDark
	}
	return do(ctx, func() error { return page.EmulateMedia(playwright.PageEmulateMediaOptions{ColorScheme: scheme}) })
}

// device finds one of Playwright's devices, whatever the case and spacing of its name. It is nil for no name.
func (j *job) device(name string) (*playwright.DeviceDescriptor, error) {
	if name == "" {
		return nil, nil
	}
	driver, err := j.server.driver()
	if err != nil {
		return nil, err
	}
	fold := func(text string) string {
		return strings.NewReplacer(" ", "", "-", "", "_", "", "(", "", ")", "").Replace(strings.ToLower(text))
	}
	family := strings.TrimRight(fold(strings.Fields(name + " ?")[0]), "0123456789")
	var similar []string
	for _, known := range slices.Sorted(maps.Keys(driver.Devices)) {
		if fold(known) == fold(name) {
			return driver.Devices[known], nil
		}
		if strings.Contains(fold(known), family) && !strings.HasSuffix(known, "landscape") {
			similar = append(similar, known)
		}
	}
	if len(similar) == 0 {
		similar = []string{"iPhone 15", "iPhone SE", "Pixel 7", "Galaxy S24", "iPad Mini"}
	}
	return nil, fault.Usage("unknown device %q. Some that are known: %s. Add \" landscape\" to turn one", name, plain.Shorten(strings.Join(similar, ", "), 600))
}
