package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
)

const installTimeout = 10 * time.Minute

// Install downloads whatever Find reports missing, and returns what is then in use.
func (c Client) Install(ctx context.Context) (Setup, error) {
	c.MayInstall = true
	return c.ensure(ctx)
}

// browserPath is ensure for the browser alone, which is all that a running warm process lacks.
func (c Client) browserPath(ctx context.Context) (string, error) {
	if path, err := findBrowser(c.Project, false); path != "" || err != nil {
		return path, err
	}
	setup, err := c.ensure(ctx)
	return setup.Browser, err
}

func (c Client) ensure(ctx context.Context) (Setup, error) {
	if os.Getenv(HelperVariable) != "" {
		// Each helper would start another.
		return Setup{}, errors.New("this program does not call helper.ServeIfAsked")
	}
	setup, err := Find(c.Project)
	if err != nil {
		return setup, err
	}
	if setup.Missing() == nil || !c.MayInstall {
		return setup, setup.Missing()
	}
	unlock, err := lockDriverDir(ctx)
	if err != nil {
		return setup, cmp.Or(ctx.Err(), fmt.Errorf("%w: cannot store %s: %w\nSet PLAYWRIGHT_DRIVER_PATH to a folder that you can write to", ErrNotInstalled, setup.lacking(), err))
	}
	defer unlock()
	if err := c.download(ctx); err != nil {
		if ctx.Err() != nil {
			return setup, ctx.Err()
		}
		setup, _ = Find(c.Project)
		return setup, fmt.Errorf("%w: cannot download %s: %w\nRun `web_scraper install` with network access%s",
			ErrNotInstalled, setup.lacking(), err, setup.otherFix())
	}
	setup, err = Find(c.Project)
	if err != nil {
		return setup, err
	}
	return setup, setup.Missing()
}

func lockDriverDir(ctx context.Context) (unlock func(), err error) {
	if DriverDir() == "" {
		return nil, errors.New("there is no home folder")
	}
	return safefile.Lock(ctx, DriverDir()+".lock", installTimeout)
}

// download runs playwright-go's installer in a child, because it prints, reads
// its settings from the environment and cannot be cancelled.
func (c Client) download(ctx context.Context) error {
	// Whoever had the lock before may have done the work.
	setup, err := Find(c.Project)
	if err != nil || setup.Missing() == nil {
		return err
	}
	if c.Note != nil {
		c.Note("Downloading " + setup.lacking() + ", once.")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	var output strings.Builder
	setup.Driver = DriverDir()
	cmd := proc.Command(ctx, self, InstallArgument)
	cmd.Stdout, cmd.Env = &output, append(os.Environ(), HelperConfig{Setup: setup}.variable())
	err = proc.Run(cmd)
	if ctx.Err() != nil {
		return fmt.Errorf("it did not finish in %s", installTimeout)
	}
	if err != nil {
		return errors.New(cmp.Or(strings.TrimSpace(output.String()), err.Error()))
	}
	return nil
}

// Window returns a setup whose browser can show a window.
func (c Client) Window(ctx context.Context) (Setup, error) {
	// Nobody should sign in only to hear that there is nowhere to keep the cookies.
	if _, err := config.LoginsDir(); err != nil {
		return Setup{}, err
	}
	program, err := findBrowser(c.Project, true)
	if err != nil {
		return Setup{}, err
	}
	if program == "" {
		return Setup{}, errors.New("signing in needs a browser with a window. Install Chrome, Chromium or Edge, or set DEVINIFY_BROWSER to one's path")
	}
	setup, err := c.ensure(ctx)
	setup.Browser = program
	return setup, err
}
