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

func (c Client) ensure(ctx context.Context) (Setup, error) {
	if os.Getenv(HelperVariable) != "" {
		// Each helper would start another.
		return Setup{}, errors.New("this program does not call helper.ServeIfAsked")
	}
	setup, err := Find(c.Project)
	if err != nil || setup.Missing() == nil || !c.MayInstall {
		return setup, cmp.Or(err, setup.Missing())
	}
	if DriverDir() == "" {
		return setup, fmt.Errorf("%w: there is no home folder to store %s in. Set PLAYWRIGHT_DRIVER_PATH", ErrNotInstalled, setup.lacking())
	}
	if c.Note != nil {
		c.Note("Downloading " + setup.lacking() + ", once.")
	}
	failure := download(ctx, setup)
	setup, err = Find(c.Project)
	if failure != nil {
		err = fmt.Errorf("%w: cannot download %s: %w\nRun `web_scraper install` with network access%s",
			ErrNotInstalled, setup.lacking(), failure, setup.otherFix())
	}
	return setup, cmp.Or(ctx.Err(), err, setup.Missing())
}

// download runs playwright-go's installer in a child, because it prints, reads
// its settings from the environment and cannot be cancelled.
func download(ctx context.Context, setup Setup) error {
	setup.Driver = DriverDir()
	unlock, err := safefile.Lock(ctx, setup.Driver+".lock", installTimeout)
	if err != nil {
		return fmt.Errorf("%w\nSet PLAYWRIGHT_DRIVER_PATH to a folder that you can write to", err)
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	var output strings.Builder
	self, _ := os.Executable()
	cmd := proc.Command(ctx, self, InstallArgument)
	cmd.Stdout, cmd.Env = &output, append(os.Environ(), HelperConfig{Setup: setup}.variable())
	if err := proc.Run(cmd); err != nil {
		return cmp.Or(ctx.Err(), errors.New(cmp.Or(strings.TrimSpace(output.String()), err.Error())))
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
	if program == "" {
		return Setup{}, cmp.Or(err, errors.New("signing in needs a browser with a window. Install Chrome, Chromium or Edge, or set DEVINIFY_BROWSER to one's path"))
	}
	setup, err := c.ensure(ctx)
	setup.Browser = program
	return setup, err
}
