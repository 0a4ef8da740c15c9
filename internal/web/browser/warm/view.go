package warm

import (
	"cmp"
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

// inspect turns a profile for text into one for looking at and operating.
func (j *job) inspect() error {
	s, p := j.session, j.profile
	p.context.OnConsole(p.journal.onConsole)
	p.context.OnWebError(p.journal.onException)
	p.context.OnResponse(p.onResponse)
	p.context.OnRequestFinished(p.onRequestFinished)
	p.context.OnRequestFailed(p.onRequestFailed)
	p.page.OnWebSocket(p.onWebSocket)
	p.context.OnPage(func(page playwright.Page) { page.OnWebSocket(p.onWebSocket) })
	p.changeRules(func(r *rules) { r.textOnly = false })
	err := cmp.Or(p.context.AddInitScript(playwright.Script{Content: &inspectScript}), p.intercept(p.tab))
	if err != nil || j.Job != browser.JobBrowse {
		return err
	}
	p.context.OnDialog(func(dialog playwright.Dialog) { s.answerDialog(dialog, &p.journal) })
	p.context.OnDownload(func(download playwright.Download) { p.onDownload(download, s.inHand.Load().Action.Verb) })
	return j.watchTab()
}

func (p *profile) resize(view browser.View) error {
	old := *p.page.ViewportSize()
	size := playwright.Size{Width: cmp.Or(view.Width, old.Width), Height: cmp.Or(view.Height, old.Height)}
	if size == old {
		return nil
	}
	return p.page.SetViewportSize(size.Width, size.Height)
}

func (p *profile) setColorScheme(dark bool) error {
	if !dark && !p.dark {
		return nil
	}
	p.dark = dark
	scheme := playwright.ColorSchemeLight
	if dark {
		scheme = playwright.ColorSchemeDark
	}
	return p.page.EmulateMedia(playwright.PageEmulateMediaOptions{ColorScheme: scheme})
}

// findDevice finds the action's device among Playwright's, whatever the case and spacing of its name. It is nil for none.
func (j *job) findDevice() (*playwright.DeviceDescriptor, error) {
	name := j.Action.View.Device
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
