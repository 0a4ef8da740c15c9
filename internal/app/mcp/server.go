// Package mcp serves tools to any host of the Model Context Protocol, over a pair of streams.
package mcp

import (
	"context"
	"errors"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/app/tool"
)

// Server is what a host gets.
type Server struct {
	Name, Version string
	Instructions  string
	Toolset

	// Relocate, if set, is given the folders that the host has open before the first call, and returns the same tools for them.
	Relocate func(folders []string) (Toolset, error)
}

// Toolset is the tools of one project.
type Toolset struct {
	Tools  []tool.Tool
	Redact func(string) string // applied to every result
}

// Serve answers a host until ctx ends, or until in ends and what was asked has been answered or stopped.
func (s Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	calls, stopCalls := context.WithCancel(ctx)
	defer stopCalls()
	project := &locator{relocate: s.Relocate, current: s.Toolset}
	server := sdk.NewServer(&sdk.Implementation{Name: s.Name, Version: s.Version}, project.options(&sdk.ServerOptions{
		Instructions: s.Instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	}))
	for i, t := range s.Tools {
		server.AddTool(describe(t), handler(calls, project, i))
	}
	host := newWire(out)
	fromHost, toSDK := io.Pipe()
	go func() {
		err := host.forward(in, toSDK)
		host.drain()
		stopCalls()
		host.drain()
		toSDK.CloseWithError(err)
	}()
	err := server.Run(ctx, &sdk.IOTransport{Reader: fromHost, Writer: host})
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil // either is how a host says goodbye
	}
	if failure := host.failure(); failure != nil {
		return failure
	}
	return err
}

func describe(t tool.Tool) *sdk.Tool {
	annotations := &sdk.ToolAnnotations{ReadOnlyHint: t.ReadOnly, IdempotentHint: t.ReadOnly, OpenWorldHint: &t.OpenWorld}
	if !t.ReadOnly {
		annotations.DestructiveHint = &t.Destructive
	}
	return &sdk.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema, Annotations: annotations}
}

func handler(serving context.Context, project *locator, index int) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		// The SDK waits for running calls when the server stops, but does not cancel them.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()

		set, question, err := project.toolset(ctx, request)
		if question != nil || err != nil {
			return question, err
		}
		ctx, stopReports := reportProgress(ctx, request)
		result := set.Tools[index].Call(ctx, request.Params.Arguments)
		stopReports()
		if result.Failed && serving.Err() != nil {
			result.Text += "\nThe server is ending. Keep its stdin open until the answer has come."
		}

		content := []sdk.Content{&sdk.TextContent{Text: set.Redact(result.Text)}}
		if result.PNG != nil {
			content = append(content, &sdk.ImageContent{Data: result.PNG, MIMEType: "image/png"})
		}
		return &sdk.CallToolResult{Content: content, IsError: result.Failed}, nil
	}
}
