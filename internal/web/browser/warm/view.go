package warm

import (
	"cmp"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

// inspect turns a profile for text into one for looking at and operating.
func (j *job) inspect() error {
	s, p := j.session, j.profile
	p.context.OnConsole(p.journal.onConsole)
	p.context.OnWebError(p.journal.onException)
	p.context.OnResponse(p.onResponse)
	p.context.OnRequestFinished(p.onRequestFinished)
	p.context.OnRequestFailed(p.onRequestFailed)
	p.page.OnWebSocket(p.onWebSocket)
	p.context.OnPage(func(page playwright.Page) {
		page.OnWebSocket(p.onWebSocket)
		p.opening.Add(-1)
	})
	err := cmp.Or(p.context.AddInitScript(playwright.Script{Content: new(script("inspect"))}), p.changeRules(func(r *rules) { r.textOnly = false }))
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
	fold := func(text string) string { return separator().ReplaceAllString(strings.ToLower(text), "") }
	for known, device := range driver.Devices {
		if fold(known) == fold(name) {
			return device, nil
		}
	}
	return nil, fault.Usage("unknown device %q. Playwright's are known, such as iPhone 15, iPhone SE, Pixel 7, Galaxy S24 and iPad Mini. "+
		`Add " landscape" to turn one`, name)
}

var separator = plain.Pattern(`[ ()_-]`)
