package devinify

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/app/mcp"
	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/model/cursoragent"
)

func newMCP(streams *console.Streams) *cobra.Command {
	var cursorAgent bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tools to an MCP host, over stdio",
		Long: `An MCP host starts this command itself; ` + "`devinify init --mcp`" + ` registers it.
It serves page reading, search, the browser, models, lessons and the plan, for
the project around the current folder, and touches no file outside it. Started
where no project is set up, it asks the host which folder is open (MCP's roots).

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
	server := mcp.Server{Instructions: tool.Instructions, Project: project, Tools: sharedTools}
	if cursorAgent {
		server.Instructions = tool.CursorInstructions
		server.Tools = func(project *config.Project) ([]tool.Tool, error) {
			return tool.Cursor(cursoragent.New(project, streams.Notef)), nil
		}
	}
	if streams.InTerminal {
		streams.Notef("Waiting for an MCP host on stdin. Ctrl-C stops.")
	}
	return server.Serve(ctx, streams.In, streams.Out)
}

func sharedTools(project *config.Project) ([]tool.Tool, error) {
	box, err := tool.Open(project)
	if err != nil {
		return nil, err
	}
	return box.Shared(), nil
}
