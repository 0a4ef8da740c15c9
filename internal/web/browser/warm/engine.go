package warm

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/browser"
)

const (
	launchTimeout = time.Minute
	// How long a browser may take to answer a trivial question, or to close.
	pingTimeout = 5 * time.Second
)

// startDriver starts Playwright under Node. If shim is a path, it starts sooner through a script that it writes there.
func startDriver(setup browser.Setup, shim string) (*playwright.Playwright, error) {
	cli := driverScript(setup)
	if shim != "" {
		if err := safefile.Write(shim, []byte(script("driver")), 0o600); err == nil {
			_ = os.Setenv("DEVINIFY_DRIVER_SCRIPT", cli)
			cli = shim
		}
	}
	_ = os.Setenv("PLAYWRIGHT_NODEJS_PATH", setup.Node)
	_ = os.Setenv("PLAYWRIGHT_CLI_PATH", cli)
	// These are meant for the user's own Node programs and tests.
	for _, name := range []string{"NODE_OPTIONS", "PWDEBUG", "DEBUG", "DEBUGP", "SELENIUM_REMOTE_URL"} {
		_ = os.Unsetenv(name)
	}
	driver, err := playwright.Run(&playwright.RunOptions{DriverDirectory: setup.Driver})
	if err != nil {
		return nil, fmt.Errorf("cannot start Playwright's driver: %w\nRemove %s, then run `web_scraper install`", err, setup.Driver)
	}
	// A selector engine is the one way to run a script where Playwright takes its snapshots.
	inOwnWorld := playwright.SelectorsRegisterOptions{ContentScript: new(true)}
	return driver, driver.Selectors.Register("devinify", playwright.Script{Content: new(script("snapshot"))}, inOwnWorld)
}

func launch(driver *playwright.Playwright, program string, headless bool) (playwright.Browser, error) {
	options := playwright.BrowserTypeLaunchOptions{
		ExecutablePath:  &program,
		Headless:        &headless,
		ChromiumSandbox: new(os.Geteuid() != 0), // it cannot be had as root
		Timeout:         new(milliseconds(launchTimeout)),
	}
	if headless {
		// A proxy resolves names for its profile, so this leaves the browser no way round the proxies.
		options.Args = []string{
			"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-quic",
			"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
			// A dev server's certificate is seldom signed by anyone, and nobody can stand between us and loopback.
			"--allow-insecure-localhost",
			// By default every navigation builds a new frame. This replaces Playwright's own switch, so it repeats that feature.
			"--enable-features=CDPScreenshotNewSurface,RenderDocument:level/crashed-frame",
		}
	}
	chromium, err := driver.Chromium.Launch(options)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %s", program, launchFailure(err.Error()))
	}
	return chromium, nil
}

// launchFailure picks the cause out of the pages of log that Playwright reports.
func launchFailure(log string) string {
	switch lower := strings.ToLower(log); {
	case strings.Contains(lower, "sandboxing failed"), strings.Contains(lower, "no usable sandbox"):
		return "this system does not let its sandbox work.\nInstall Google Chrome or the chromium-sandbox package, or allow unprivileged user namespaces"
	case strings.Contains(lower, "xserver"), strings.Contains(lower, "missing x server"):
		return "there is no display to show a tab on. Run this on a desktop"
	}
	cause := plain.FirstLine(log)
	if strings.Contains(cause, "target closed") {
		cause = "it exited at once"
	}
	if at := strings.LastIndex(log, "[err] "); at >= 0 {
		cause = plain.FirstLine(log[at+len("[err] "):])
	}
	return cause + "\nSet DEVINIFY_BROWSER to the path of a working Chrome, Chromium or Edge"
}

// engine is a running browser, and the profiles that it has ready.
type engine struct {
	devtools
	chromium playwright.Browser
	profiles sync.Map // DevTools' id of a context, or of its first tab -> *profile
	password string   // of every profile's proxy

	spare chan func() (*profile, error) // waits for one that nobody has used
	used  chan *profile                 // those that are wiped, or being wiped
}

func startEngine(driver *playwright.Playwright, program string) (e *engine, err error) {
	e = &engine{password: rand.Text(), spare: make(chan func() (*profile, error), 1), used: make(chan *profile, maxIdleProfiles)}
	if e.chromium, err = launch(driver, program, true); err != nil {
		return nil, err
	}
	if e.conn, err = e.chromium.NewBrowserCDPSession(); err != nil {
		return nil, err
	}
	return e, e.interceptPages()
}

// brief drops the log and stack from a Playwright error.
func brief(err error) string {
	if raised, ok := errors.AsType[*playwright.Error](err); ok {
		return strings.TrimPrefix(plain.FirstLine(raised.Message), "Error: ")
	}
	return err.Error()
}
