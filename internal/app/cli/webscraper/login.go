package webscraper

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/browser/warm"
)

func newLogin(streams *console.Streams) *cobra.Command {
	var forget, list bool
	timeout := 10 * time.Minute
	cmd := &cobra.Command{
		Use:   "login URL",
		Short: "Let a person sign in to a site or pass its check, and keep the login",
		Long: `login opens a browser window. Sign in or pass the check there, then close the
window. That site's cookies and local storage are kept in a file that only you
can read, and go only to that site, from web_scraper, screenshot and browse.`,
		Example: `  web_scraper login https://wiki.example.com
  web_scraper login --list
  web_scraper login --forget example.com`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if list == (len(args) == 1) {
				return fault.Usage("login takes either a URL or --list")
			}
			if list {
				return listLogins(streams)
			}
			site, err := browser.ParseSite(args[0])
			if err != nil {
				return err
			}
			if forget {
				return forgetLogin(cmd.Context(), streams, site)
			}
			ctx, cancel := context.WithTimeoutCause(cmd.Context(), timeout, errors.New("timed out with the window still open, so nothing was saved"))
			defer cancel()
			return runLogin(ctx, streams, site)
		},
	}
	cmd.Flags().BoolVar(&forget, "forget", false, "delete the site's saved login")
	cmd.Flags().BoolVar(&list, "list", false, "print the sites that have a saved login")
	cmd.Flags().Var(newSeconds(&timeout), "timeout", "give up after `D`")
	cmd.MarkFlagsMutuallyExclusive("forget", "list")
	return cmd
}

func runLogin(ctx context.Context, streams *console.Streams, site *url.URL) error {
	client, err := newBrowser(streams)
	if err != nil {
		return err
	}
	setup, err := client.Window(ctx)
	if err != nil {
		return err
	}
	done := make(chan struct{})
	prompt := func() {
		if !streams.InTerminal {
			streams.Notef("Sign in in the browser's window, then close it.")
			return
		}
		go func() {
			_, _ = streams.ReadLine("Sign in in the browser's window, then close it or press Enter here.\n")
			close(done)
		}()
	}
	login, err := warm.SignIn(ctx, setup, site, prompt, done)
	if err == nil {
		err = login.Save(site)
	}
	if err == nil {
		fmt.Fprintf(streams.Out, "Saved the login for %s. To delete it: web_scraper login --forget %[1]s\n", login.Site)
	}
	return err
}

func forgetLogin(ctx context.Context, streams *console.Streams, site *url.URL) error {
	err := browser.Forget(ctx, site)
	if err == nil {
		fmt.Fprintf(streams.Out, "Forgot the login for %s.\n", browser.SiteOf(site))
	}
	return err
}

func listLogins(streams *console.Streams) error {
	sites, err := browser.Logins()
	if err == nil && len(sites) == 0 {
		streams.Notef("No login is saved.")
	}
	for _, site := range sites {
		fmt.Fprintln(streams.Out, site)
	}
	return err
}
