// Package searchengine is the command line of search_engine.
package searchengine

import (
	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/cli/console"
)

// NewRoot returns the search_engine command.
func NewRoot(_ *console.Streams) *cobra.Command {
	return &cobra.Command{Use: "search_engine"}
}
