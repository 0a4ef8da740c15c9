package devinify

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/cursoragent"
	"github.com/devinify/devinify/internal/mcp"
	"github.com/devinify/devinify/internal/tool"
)

func newMCP(streams *console.Streams) *cobra.Command {
	var cursorAgent bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tools to an MCP host, over stdio",
		Long: `An MCP host starts this command itself; ` + "`devinify init --mcp`" + ` registers it.
It serves page reading, search, the browser, models, lessons and the plan, for
the project around the current folder, and touches no file outside it.

With --cursor-agent it serves tools that hand work to Cursor's CLI instead.`,
		Example: `  devinify mcp
  devinify mcp --cursor-agent`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runMCP(cmd.Context(), streams, cursorAgent) },
	}
	cmd.Flags().BoolVar(&cursorAgent, "cursor-agent", false, "serve the tools for Cursor's CLI")
	return cmd
}

func runMCP(ctx context.Context, streams *console.Streams, cursorAgent bool) error {
	project, err := config.Find(".")
	if err != nil {
		return err
	}
	project = project.Live()
	box, err := tool.Open(project)
	if err != nil {
		return err
	}
	defer box.Close()
	server := mcp.Server{Name: "devinify", Version: console.Version, Redact: project.Redact}
	if cursorAgent {
		server.Instructions, server.Tools = tool.CursorInstructions, tool.Cursor(cursoragent.New(project, streams.Notef))
	} else {
		server.Instructions, server.Tools = tool.Instructions, box.Shared()
	}
	if streams.InTerminal {
		streams.Notef("Waiting for an MCP host on stdin. Ctrl-C stops.")
	}
	return server.Serve(ctx, streams.In, streams.Out)
}
