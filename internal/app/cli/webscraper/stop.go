package webscraper

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/web/browser"
)

func newStop(streams *console.Streams) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "Close this project's pages, and end the background browser",
		Long: `The browser stays in the background for five idle minutes, so that the next call
is quick. stop closes this project's pages, and ends the browser unless another
project is using it.`,
		Example: "  web_scraper stop\n  web_scraper stop --all",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var root string
			if !all {
				project, err := config.Find(".")
				if err != nil {
					return err
				}
				root = project.Root
			}
			outcome, err := browser.Stop(cmd.Context(), root)
			if err != nil {
				return err
			}
			fmt.Fprintln(streams.Out, outcome)
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "end the browser, and with it other projects' pages too")
	return cmd
}
