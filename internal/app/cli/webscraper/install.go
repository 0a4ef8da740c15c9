package webscraper

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/text/convert/pdf"
)

func newInstall(streams *console.Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "install",
		Short: "Get the browser and the PDF engine ready, ahead of their first use",
		Long: `The browser needs Playwright's driver, Node 20 or later, and Chrome, Chromium or
Edge. install downloads those that are not on this machine, and prints which
ones are in use. DEVINIFY_BROWSER chooses the browser. It also compiles the
built-in PDF engine, which saves the first PDF a few seconds.`,
		Example: "  web_scraper install",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := newBrowser(streams)
			if err != nil {
				return err
			}
			setup, err := client.Install(cmd.Context())
			if err != nil {
				return err
			}
			fmt.Fprintf(streams.Out, "Browser: %s\nNode: %s\nDriver: %s\n", setup.Browser, setup.Node, setup.Driver)
			return pdf.Warm(cmd.Context())
		},
	}
}
