// Package mcp serves a project's tools to any host of the Model Context Protocol, over a pair of streams.
// It finds out which project the host means, and takes the user's keys out of every result.
package mcp

import (
	"context"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/version"
)

// Server is what a host gets.
type Server struct {
	Instructions string
	Project      *config.Project // the one that the server was started in
	// Tools returns the same tools, in the same order, for any project.
	Tools func(*config.Project) ([]tool.Tool, error)
}

// Serve answers a host until ctx ends, or until in ends and what was asked has been answered or stopped.
// The streams must be those of console: a read ends with ctx, writes take turns, and a failed one is reported there.
func (s Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	projects := &locator{Server: s}
	if err := projects.open(s.Project); err != nil {
		return err
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "devinify", Version: version.Number}, &sdk.ServerOptions{
		Instructions:            s.Instructions,
		Capabilities:            &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		RootsListChangedHandler: projects.rootsChanged, //nolint:staticcheck // see roots.go
	})
	calls, stopCalls := context.WithCancel(ctx)
	defer stopCalls()
	for i, t := range projects.current.tools {
		server.AddTool(describe(t), handler(calls, projects, i))
	}
	host := newWire(in, out, stopCalls)
	// Only the streams can fail a session, and a signal is one way for a host to say goodbye.
	_ = server.Run(ctx, host)
	if ctx.Err() != nil {
		return nil
	}
	return host.readFailure()
}

func describe(t tool.Tool) *sdk.Tool {
	annotations := &sdk.ToolAnnotations{ReadOnlyHint: t.ReadOnly, IdempotentHint: t.ReadOnly, OpenWorldHint: &t.OpenWorld}
	if !t.ReadOnly {
		annotations.DestructiveHint = &t.Destructive
	}
	return &sdk.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema, Annotations: annotations}
}

func handler(serving context.Context, projects *locator, index int) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		// The SDK waits for running calls when the server stops, but does not cancel them.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()

		set, question, err := projects.locate(ctx, request)
		if question != nil || err != nil {
			return question, err
		}
		ctx, stopReports := reportProgress(ctx, request)
		result := set.tools[index].Call(ctx, request.Params.Arguments)
		stopReports()
		if result.Failed && serving.Err() != nil {
			result.Text += "\nThe server is ending. Keep its stdin open until the answer has come."
		}

		content := []sdk.Content{&sdk.TextContent{Text: set.project.Redact(result.Text)}}
		if result.PNG != nil {
			content = append(content, &sdk.ImageContent{Data: result.PNG, MIMEType: "image/png"})
		}
		return &sdk.CallToolResult{Content: content, IsError: result.Failed}, nil
	}
}
