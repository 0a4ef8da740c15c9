package warm

import (
	"context"
	_ "embed"
	"sync"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/web/browser"
)

//go:embed page.js
var pageScript string

// pageAPI is where page.js leaves its functions.
const pageAPI = "window[Symbol.for('devinify')]"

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

	uses    int
	tainted atomic.Bool   // it has held something that a wipe does not reach
	blanked chan struct{} // gets a token when the tab arrives at about:blank

	mu    sync.Mutex
	rules rules
}

// tab is a page, and our own DevTools connection to it.
type tab struct {
	devtools
	identity
	page   playwright.Page
	opener *tab // nil for a profile's first
}

// profileOptions are what a profile cannot change once it is made.
type profileOptions struct {
	device *playwright.DeviceDescriptor
	state  *playwright.StorageState
}

func (o profileOptions) forPlaywright(proxy *proxy) playwright.BrowserNewContextOptions {
	options := playwright.BrowserNewContextOptions{
		Proxy:    &playwright.Proxy{Server: "http://" + proxy.listener.Addr().String()},
		Viewport: &playwright.Size{Width: browser.DefaultWidth, Height: browser.DefaultHeight},
	}
	if device := o.device; device != nil {
		options.Viewport, options.Screen = new(*device.Viewport), device.Screen
		options.UserAgent, options.DeviceScaleFactor = &device.UserAgent, &device.DeviceScaleFactor
		options.IsMobile, options.HasTouch = &device.IsMobile, &device.HasTouch
	}
	if o.state != nil {
		options.StorageState = o.state.ToOptionalStorageState()
	}
	return options
}

// newProfile makes a profile that is ready to read text, since that is the job to be quick at.
func newProfile(e *engine, options profileOptions) (*profile, error) {
	proxy, err := newProxy(e.password)
	if err != nil {
		return nil, err
	}
	p := &profile{engine: e, proxy: proxy, device: options.device, rules: rules{textOnly: true}}
	p.blanked, p.downloads = make(chan struct{}, 1), make(chan playwright.Download, 1)
	p.life, p.close = context.WithCancel(context.Background())
	p.context, err = e.chromium.NewContext(options.forPlaywright(proxy))
	if err != nil {
		proxy.close()
		return nil, err
	}
	context.AfterFunc(p.life, p.dispose)
	if err := p.openFirstTab(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *profile) openFirstTab() error {
	p.traffic.watch(p.context)
	if err := p.context.AddInitScript(playwright.Script{Content: &pageScript}); err != nil {
		return err
	}
	page, err := p.context.NewPage()
	if err != nil {
		return err
	}
	if err := p.attach(page, nil); err != nil {
		return err
	}
	p.context.OnFrameNavigated(p.onNavigated)
	p.context.OnDownload(func(playwright.Download) { p.tainted.Store(true) })
	p.context.OnPage(func(playwright.Page) {
		p.tainted.Store(true)
		p.opening.Add(-1)
	})
	p.engine.profiles.Store(p.BrowserContextID, p)
	p.engine.profiles.Store(p.TargetID, p)
	return p.signInToProxy()
}

func (p *profile) onNavigated(frame playwright.Frame) {
	if frame.ParentFrame() != nil {
		return
	}
	p.proxy.arrive(parseLoosely(frame.URL()))
	if frame.URL() == "about:blank" {
		select {
		case p.blanked <- struct{}{}:
		default:
			p.tainted.Store(true)
		}
	}
}

func (p *profile) currentRules() rules {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.rules
}

func (p *profile) changeRules(change func(*rules)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.rules)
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
	onEvent(t.devtools, "Fetch.requestPaused", func(paused pausedRequest) { p.screenRequest(t.devtools, paused) })
	p.tabs = append(p.tabs, t)
	p.moveTo(t)
	return p.intercept(t)
}

// prime has the profile's new process load its fonts and compile page.js, while nobody is waiting.
func (p *profile) prime() {
	_ = p.evaluate(p.life, `document.body.innerHTML = '<h1>A</h1><p>Ready</p><pre>1</pre><button>B</button><input>';
		document.body.offsetHeight, `+pageAPI+`?.probe({eager: true})`, nil)
}

// dispose frees a profile whose life has ended. That makes every Playwright method on it return.
func (p *profile) dispose() {
	_ = p.context.Close()
	p.proxy.close()
	for id, owner := range p.engine.profiles.Range {
		if owner == p {
			p.engine.profiles.Delete(id)
		}
	}
}
