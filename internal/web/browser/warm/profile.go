package warm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/web/browser"
)

// profile is a browser context with its own cookies, storage and proxy, and the tab in it that we are looking at.
type profile struct {
	*tab
	shown   atomic.Pointer[tab] // the same, for other goroutines
	tabs    []*tab              // oldest first
	opening atomic.Int32        // new tabs that the page has asked for, and that have not come
	seen    pageState           // by the last probe

	engine    *engine
	context   playwright.BrowserContext
	proxy     *proxy
	device    *playwright.DeviceDescriptor // nil for a desktop
	dark      bool
	traffic   traffic
	journal   journal
	downloads chan playwright.Download // for the action that waits for one
	life      context.Context          // ends when the page crashes or is closed
	close     func()                   // ends its life

	rules atomic.Pointer[rules] // replaced whole, and never nil

	// For reuse.
	uses   int
	origin string // that it last read
	wiped  func() // wipes it, or waits until that is done
}

// tab is a page, and our own DevTools connection to it.
type tab struct {
	devtools
	identity
	page    playwright.Page
	opener  *tab     // nil for a profile's first
	mapURLs sync.Map // script -> the source map that it names
}

// newProfile makes a profile that is ready to read text, since that is the job to be quick at. device and state may be nil.
func newProfile(e *engine, device *playwright.DeviceDescriptor, state *playwright.StorageState) (*profile, error) {
	proxy, err := newProxy(e.password)
	if err != nil {
		return nil, err
	}
	options := playwright.BrowserNewContextOptions{Proxy: &playwright.Proxy{Server: "http://" + proxy.listener.Addr().String()}}
	options.Viewport = &playwright.Size{Width: browser.DefaultWidth, Height: browser.DefaultHeight}
	if device != nil {
		options.Viewport, options.Screen = new(*device.Viewport), device.Screen
		options.UserAgent, options.DeviceScaleFactor = &device.UserAgent, &device.DeviceScaleFactor
		options.IsMobile, options.HasTouch = &device.IsMobile, &device.HasTouch
	}
	if state != nil {
		options.StorageState = state.ToOptionalStorageState()
	}
	p := &profile{engine: e, proxy: proxy, device: device, downloads: make(chan playwright.Download, 1)}
	p.rules.Store(&rules{textOnly: true})
	p.life, p.close = context.WithCancel(context.Background())
	if p.context, err = e.chromium.NewContext(options); err != nil {
		return nil, errors.Join(err, proxy.server.Close())
	}
	context.AfterFunc(p.life, p.dispose)
	// A DevTools command that is under way when the browser dies is never answered.
	p.context.OnClose(func(playwright.BrowserContext) { p.close() })
	if err := p.openFirstTab(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *profile) openFirstTab() error {
	p.traffic.watch(p.context)
	if err := p.context.AddInitScript(playwright.Script{Content: new(script("page"))}); err != nil {
		return err
	}
	page, err := p.context.NewPage()
	if err == nil {
		err = p.attach(page, nil)
	}
	if err != nil {
		return err
	}
	p.context.OnFrameNavigated(func(frame playwright.Frame) {
		if frame.ParentFrame() == nil {
			p.proxy.arrive(parseLoosely(frame.URL()))
		}
	})
	p.engine.profiles.Store(p.BrowserContextID, p)
	p.engine.profiles.Store(p.TargetID, p)
	return p.signInToProxy()
}

// changeRules has every tab follow the changed rules. Only the job in hand may call it.
func (p *profile) changeRules(change func(*rules)) (err error) {
	changed := *p.rules.Load()
	change(&changed)
	if old := p.rules.Swap(&changed); !slices.Equal(old.pauses(), changed.pauses()) {
		p.findTab()
		for _, open := range p.tabs {
			err = cmp.Or(err, p.intercept(open))
		}
	}
	return err
}

func (p *profile) crashed() bool { return p.life.Err() != nil }

// attach makes a page the current tab.
func (p *profile) attach(page playwright.Page, opener *tab) (err error) {
	t := &tab{page: page, opener: opener}
	if t.conn, err = p.context.NewCDPSession(page); err != nil {
		return err
	}
	if t.identity, err = t.identify(nil); err != nil {
		return err
	}
	page.OnCrash(func(playwright.Page) { p.close() })
	page.OnClose(func(playwright.Page) { p.proxy.forget(func(closed string) bool { return closed == t.TargetID }) })
	t.onPaused(func(paused pausedRequest) { p.rules.Load().screen(paused) })
	onEvent(t.devtools, "Debugger.scriptParsed", t.onScript)
	p.tabs = append(p.tabs, t)
	p.moveTo(t)
	return p.intercept(t)
}

// dispose frees a profile whose life has ended. That makes every Playwright method on it return.
func (p *profile) dispose() {
	_ = p.context.Close()
	_ = p.proxy.server.Close()
	for id, owner := range p.engine.profiles.Range {
		if owner == p {
			p.engine.profiles.Delete(id)
		}
	}
}
