package webscraper

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/web/browser"
)

func newStop(streams *console.Streams) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "Close this project's pages, and end the background browser",
		Long: `The browser stays in the background for five idle minutes, so that the next call
is quick. stop closes this project's pages, or in an agent's conversation only
that one's, and ends the browser unless someone else is using it.`,
		Example: "  web_scraper stop\n  web_scraper stop --all",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var owner string
			if !all {
				client, err := newBrowser(streams)
				if err != nil {
					return err
				}
				owner = client.Owner()
			}
			outcome, err := browser.Stop(cmd.Context(), owner)
			if err != nil {
				return err
			}
			fmt.Fprintln(streams.Out, outcome)
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "end the browser, and with it everyone's pages")
	return cmd
}
