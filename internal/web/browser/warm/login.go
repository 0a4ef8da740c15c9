package warm

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/web/browser"
)

// A browser that is quit takes its cookies with it, so they are copied this often.
const cookieCopyEvery = 250 * time.Millisecond

// SignIn shows a page in a window and leaves it to the person. When they close
// the window, or done is closed, it returns the cookies and local storage that the browser holds.
// It runs in the caller's process, which has the person's display.
func SignIn(ctx context.Context, setup browser.Setup, target *url.URL, shown func(), done <-chan struct{}) (*browser.Login, error) {
	driver, err := startDriver(setup, "")
	if err != nil {
		return nil, err
	}
	defer func() { _ = driver.Stop() }()
	chromium, err := launch(driver, setup.Browser, false)
	if err != nil {
		return nil, err
	}
	page, err := chromium.NewPage(playwright.BrowserNewPageOptions{NoViewport: new(true)})
	if err != nil {
		return nil, err
	}
	// With no listener, Playwright would dismiss the person's dialogs.
	page.Context().OnDialog(func(playwright.Dialog) {})
	agent, err := page.Evaluate("navigator.userAgent")
	if err != nil {
		return nil, err
	}
	_, err = await(ctx, func() (playwright.Response, error) {
		return page.Goto(target.String(), playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateCommit})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the page: %s", brief(err))
	}
	shown()

	login := &browser.Login{UserAgent: fmt.Sprint(agent), LocalStorage: map[string]map[string]string{}}
	for finished := false; !finished; {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-done:
			finished = true
		case <-time.After(cookieCopyEvery):
			finished = len(page.Context().Pages()) == 0
		}
		cookies, err := page.Context().Cookies()
		if err != nil {
			break
		}
		login.Cookies = savedCookies(cookies)
		copyStorage(ctx, page.Context(), login)
	}
	return login, context.Cause(ctx)
}

// copyStorage reads the open pages. Playwright's StorageState would open a window for each origin that the person has left.
func copyStorage(ctx context.Context, from playwright.BrowserContext, into *browser.Login) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, page := range from.Pages() {
		var storage struct {
			Origin string
			Items  map[string]string
		}
		result, err := await(ctx, func() (any, error) { return page.Evaluate(`({origin: location.origin, items: {...localStorage}})`) })
		if err == nil && convert(result, &storage) == nil {
			into.LocalStorage[storage.Origin] = storage.Items
		}
	}
}

func savedCookies(cookies []playwright.Cookie) []browser.Cookie {
	saved := make([]browser.Cookie, len(cookies))
	for i, c := range cookies {
		saved[i] = browser.Cookie{Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Expires: c.Expires, HTTPOnly: c.HttpOnly, Secure: c.Secure}
		if c.SameSite != nil {
			saved[i].SameSite = string(*c.SameSite)
		}
	}
	return saved
}
