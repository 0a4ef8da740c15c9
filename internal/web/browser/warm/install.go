package warm

import (
	"cmp"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/browser"
)

// install downloads what setup lacks. Its Driver is the folder to fill. The caller holds that folder's lock.
func install(setup browser.Setup) error {
	_ = os.Unsetenv("PLAYWRIGHT_CLI_PATH")
	_ = os.Setenv("PLAYWRIGHT_NODEJS_PATH", setup.Node)
	if !safefile.Exists(driverScript(setup)) || setup.Node == "" {
		if err := installDriver(setup.Driver); err != nil {
			// The installer wraps a failed request in four layers that say the same.
			if request, ok := errors.AsType[*url.Error](err); ok {
				return fault.Network(request)
			}
			return err
		}
	}
	if setup.Browser != "" {
		return nil
	}
	var said strings.Builder
	err := playwright.Install(&playwright.RunOptions{
		DriverDirectory: setup.Driver, Browsers: []string{"chromium"}, OnlyInstallShell: true, Stdout: &said, Stderr: &said,
	})
	if _, cause, ok := strings.Cut(said.String(), "Error: "); err != nil && ok {
		return errors.New(plain.FirstLine(cause))
	}
	return err
}

// installDriver unpacks beside dir and then moves in, so that a download cut short never looks installed.
func installDriver(dir string) error {
	staging := dir + ".partial"
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	err := playwright.Install(&playwright.RunOptions{DriverDirectory: staging, SkipInstallBrowsers: true, Stdout: io.Discard, Stderr: io.Discard})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	parts, err := os.ReadDir(staging)
	for _, part := range parts {
		// The package is there already if only Node was missing.
		if target := filepath.Join(dir, part.Name()); !safefile.Exists(filepath.Join(target, "cli.js")) {
			err = cmp.Or(err, os.Rename(filepath.Join(staging, part.Name()), target))
		}
	}
	return err
}

func driverScript(setup browser.Setup) string {
	return filepath.Join(setup.Driver, "package", "cli.js")
}
