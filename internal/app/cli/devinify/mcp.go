package devinify

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/app/mcp"
	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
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
	var boxes []*tool.Box
	defer func() {
		for _, box := range boxes {
			_ = box.Close()
		}
	}()
	open := func(project *config.Project) (mcp.Toolset, error) {
		project = project.Live()
		if cursorAgent {
			return mcp.Toolset{Tools: tool.Cursor(cursoragent.New(project, streams.Notef)), Redact: project.Redact}, nil
		}
		box, err := tool.Open(project)
		if err != nil {
			return mcp.Toolset{}, err
		}
		boxes = append(boxes, box)
		return mcp.Toolset{Tools: box.Shared(), Redact: project.Redact}, nil
	}
	server := mcp.Server{Name: "devinify", Version: console.Version, Instructions: tool.Instructions}
	if cursorAgent {
		server.Instructions = tool.CursorInstructions
	}
	server.Toolset, err = open(project)
	if err != nil {
		return err
	}
	if !isSetUp(project) {
		server.Relocate = func(folders []string) (mcp.Toolset, error) { return open(projectOf(folders, project)) }
	}
	if streams.InTerminal {
		streams.Notef("Waiting for an MCP host on stdin. Ctrl-C stops.")
	}
	return server.Serve(ctx, streams.In, streams.Out)
}

// isSetUp does not count the home folder, where hosts start the servers that are registered for all projects.
func isSetUp(project *config.Project) bool {
	home, _ := os.UserHomeDir()
	return project.Root != filepath.Clean(home) && safefile.Exists(project.StatePath())
}

// projectOf returns the first project of the folders that is set up, else the one that we were started in if it is among them, else the first.
func projectOf(folders []string, started *config.Project) *config.Project {
	var projects []*config.Project
	for _, folder := range folders {
		project, err := config.Find(folder)
		if err != nil || !safefile.Exists(folder) {
			continue
		}
		if isSetUp(project) {
			return project
		}
		projects = append(projects, project)
	}
	if len(projects) == 0 || slices.ContainsFunc(projects, func(p *config.Project) bool { return p.Root == started.Root }) {
		return started
	}
	return projects[0]
}
