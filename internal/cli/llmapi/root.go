// Package llmapi is the command line of llm_api.
package llmapi

import (
	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/cli/console"
)

// NewRoot returns the llm_api command.
func NewRoot(_ *console.Streams) *cobra.Command {
	return &cobra.Command{Use: "llm_api"}
}
