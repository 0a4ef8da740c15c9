// Package webscraper is the command line of web_scraper.
package webscraper

import (
	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
)

// NewRoot returns the web_scraper command.
func NewRoot(streams *console.Streams) *cobra.Command {
	root := newRead(streams)
	root.AddCommand(newScreenshot(streams), newBrowse(streams), newLogin(streams), newInstall(streams), newStop(streams))
	return root
}
