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
	"fmt"
	"os"

	"github.com/devinify/devinify/internal/browser"
)

// ServeIfAsked must be the first call in the main function of any binary that
// uses package browser. If that package started this process as its helper,
// it does the helper's work and exits.
func ServeIfAsked() {
	if len(os.Args) != 5 {
		return
	}
	var err error
	switch args := os.Args[2:]; os.Args[1] {
	case browser.ServeArgument:
		err = serve(browser.Home(args[0]), browser.Setup{Driver: args[1], Node: args[2]})
	case browser.InstallArgument:
		err = install(browser.Setup{Driver: args[0], Node: args[1], Browser: args[2]})
	default:
		return
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}
