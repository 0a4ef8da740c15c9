// Package warm is the background process that keeps Chromium running for
// package browser, and all else that speaks to Playwright.
//
// A server takes requests on a private socket. Each is done in a tab: a fresh
// browser context, whose every connection passes through a gate of its own. A
// scrape's tab is used once, and the next is made ahead of time; a session
// keeps its tab between `browse` actions. When the browser or the driver dies
// the process exits, and the client starts another.
package warm

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/devinify/devinify/internal/browser"
)

// ServeIfAsked does the helper's work and exits, if package browser started
// this process. See package helper.
func ServeIfAsked() {
	var orders browser.Orders
	given := os.Getenv(browser.HelperVariable)
	if given == "" || len(os.Args) != 2 || json.Unmarshal([]byte(given), &orders) != nil {
		return
	}
	var err error
	switch os.Args[1] {
	case browser.ServeArgument:
		err = serve(orders.Home, orders.Setup)
	case browser.InstallArgument:
		err = install(orders.Setup)
	default:
		return
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}
