// Package webscraper is the command line of web_scraper.
package webscraper

import (
	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/cli/console"
)

// NewRoot returns the web_scraper command.
func NewRoot(_ *console.Streams) *cobra.Command {
	return &cobra.Command{Use: "web_scraper"}
}
