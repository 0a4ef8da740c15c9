// Package browsertest lets a test's user, whose home is empty, use the browser
// that is installed on this machine, and stops that user's warm process afterwards.
//
// On a machine that has a browser, the first test downloads Playwright's driver
// if that is missing, as the product's first use would. No test downloads a browser.
package browsertest

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser"
)

// Taken before any test can change it.
var startEnv = os.Environ()

var (
	installOnce sync.Once
	installed   browser.Setup
	installErr  error
)

// Installed returns the machine's browser, Node and driver. Without a browser it calls testkit.Missing.
func Installed(t testing.TB) browser.Setup {
	t.Helper()
	if testing.Short() {
		t.Skip("-short uses no browser")
	}
	program := testkit.Binary(t, "web_scraper")
	installOnce.Do(func() { installed, installErr = install(program) })
	testkit.Must(t, installErr)
	if installed.Browser == "" {
		testkit.Missing(t, "the browser that `web_scraper install` sets up")
	}
	return installed
}

func install(program string) (browser.Setup, error) {
	project := config.At("/")
	setup, err := browser.Find(project)
	if err != nil || setup.Browser == "" || setup.Missing() == nil {
		return setup, err
	}
	cmd := exec.Command(program, "install")
	cmd.Env = startEnv
	if output, err := cmd.CombinedOutput(); err != nil {
		return setup, fmt.Errorf("web_scraper install: %w\n%s`go test -short` needs no browser", err, output)
	}
	return browser.Find(project)
}

// Env returns the variables that lead to what is Installed.
func Env(t testing.TB) []string {
	t.Helper()
	setup := Installed(t)
	return []string{"DEVINIFY_BROWSER=" + setup.Browser, "PLAYWRIGHT_DRIVER_PATH=" + setup.Driver, "PLAYWRIGHT_NODEJS_PATH=" + setup.Node}
}

// User gives user the browser, and returns user.
func User(t testing.TB, user *testkit.User) *testkit.User {
	t.Helper()
	user.Env = append(user.Env, Env(t)...)
	t.Cleanup(func() { stop(t, user.Env) })
	return user
}

func stop(t testing.TB, env []string) {
	cmd := exec.Command(testkit.Binary(t, "web_scraper"), "stop", "--all")
	cmd.Env = env
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("web_scraper stop: %v\n%s", err, output)
	}
}
