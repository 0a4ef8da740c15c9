package webscraper

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/browser"
	"github.com/devinify/devinify/internal/cli/console"
)

func newStop(streams *console.Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "End the background browser now",
		Long: `The browser stays in the background for five idle minutes, so that the next call
is quick. stop ends it at once, and with it every page that browse has open.`,
		Example: "  web_scraper stop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stopped, err := browser.Stop(cmd.Context())
			if stopped {
				fmt.Fprintln(streams.Out, "Stopped the browser.")
			} else if err == nil {
				fmt.Fprintln(streams.Out, "The browser was not running.")
			}
			return err
		},
	}
}
