package warm

import (
	"context"
	_ "embed"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/web/browser"
)

//go:embed page.js
var pageScript string

// profile is a browser context with its own cookies, storage and proxy, and the tab in it that we are looking at.
type profile struct {
	engine   *engine
	context  playwright.BrowserContext
	proxy    *proxy
	device   *playwright.DeviceDescriptor // nil for a desktop
	dark     bool
	traffic  traffic
	journal  journal
	requests requestLog
	secrets  *secrets
	life     context.Context // ends when the page crashes
	crash    func()
	tab      // the current one

	downloads atomic.Pointer[chan playwright.Download] // set while an action waits for one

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
	opener playwright.Page // nil for a profile's first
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
	p := &profile{engine: e, proxy: proxy, device: options.device, secrets: new(secrets), blanked: make(chan struct{}, 1)}
	p.rules.textOnly, p.journal.secrets = true, p.secrets
	p.life, p.crash = context.WithCancel(context.Background())
	p.context, err = e.chromium.NewContext(options.forPlaywright(proxy))
	if err != nil {
		proxy.close()
		return nil, err
	}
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
	p.tab, err = p.attach(page)
	if err != nil {
		return err
	}
	p.context.OnFrameNavigated(p.onNavigated)
	p.context.OnDownload(p.onDownload)
	p.context.OnPage(func(playwright.Page) { p.tainted.Store(true) })
	p.traffic.follow(page)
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

// within limits work on the profile. It also ends at a crash, after which DevTools would never answer.
func (p *profile) within(parent context.Context, limit time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithTimeout(parent, limit)
	stop := context.AfterFunc(p.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func (p *profile) attach(page playwright.Page) (tab, error) {
	session, err := p.context.NewCDPSession(page)
	if err != nil {
		return tab{}, err
	}
	conn := devtools{session}
	id, err := conn.identify(nil)
	if err != nil {
		return tab{}, err
	}
	page.OnCrash(func(playwright.Page) { p.crash() })
	page.OnClose(func(playwright.Page) { p.proxy.forget(func(closed string) bool { return closed == id.TargetID }) })
	onEvent(conn, "Fetch.requestPaused", func(paused pausedRequest) { go p.screenRequest(conn, paused) })
	return tab{devtools: conn, identity: id, page: page}, p.intercept(conn)
}

// prime has the profile's new process load its fonts and compile page.js, while nobody is waiting.
func (p *profile) prime() {
	_ = p.send("Runtime.evaluate", object{"awaitPromise": true, "expression": `
		document.body.innerHTML = '<h1>A</h1><p>Ready</p><pre>1</pre><button>B</button><input>';
		document.body.offsetHeight, window[Symbol.for('devinify')]?.probe({eager: true})`}, nil)
}

func (p *profile) close() {
	_ = p.context.Close()
	p.proxy.close()
	for id, owner := range p.engine.profiles.Range {
		if owner == p {
			p.engine.profiles.Delete(id)
		}
	}
}
