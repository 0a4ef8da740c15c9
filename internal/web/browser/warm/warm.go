// Package warm is the background process that keeps Chromium running for
// package browser, and all else that speaks to Playwright.
//
// A server takes requests on a private socket, and makes a job of each. A job
// works on a session: a page, with what we remember of it. A session's profile
// is a clean browser context, whose every connection passes through a proxy of
// its own. The next profile is made ahead of time. After each step the job waits
// until the page has settled, and reports how its snapshot has changed. When the
// browser or the driver dies the process exits, and the client starts another.
package warm

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/devinify/devinify/internal/base/helper"
	"github.com/devinify/devinify/internal/web/browser"
)

func init() { helper.Register(serveIfAsked) }

// serveIfAsked does the helper's work and exits, if package browser started
// this process. See package helper.
func serveIfAsked() {
	encoded := os.Getenv(browser.HelperVariable)
	if encoded == "" || len(os.Args) != 2 {
		return
	}
	var given browser.HelperConfig
	if err := json.Unmarshal([]byte(encoded), &given); err != nil {
		return
	}
	var err error
	switch os.Args[1] {
	case browser.ServeArgument:
		err = serve(given.Home, given.Setup)
	case browser.InstallArgument:
		err = install(given.Setup)
	default:
		return
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}
