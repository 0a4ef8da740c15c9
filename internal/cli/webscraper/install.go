package webscraper

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/cli/console"
)

func newInstall(streams *console.Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "install",
		Short: "Download whatever the browser lacks, ahead of its first use",
		Long: `The browser needs Playwright's driver, Node 20 or later, and Chrome, Chromium or
Edge. install downloads those that are not on this machine, and prints which
ones are in use. DEVINIFY_BROWSER chooses the browser.`,
		Example: "  web_scraper install",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := newBrowser(streams)
			if err != nil {
				return err
			}
			setup, err := client.Install(cmd.Context())
			if err == nil {
				fmt.Fprintf(streams.Out, "Browser: %s\nNode: %s\nDriver: %s\n", setup.Browser, setup.Node, setup.Driver)
			}
			return err
		},
	}
}
