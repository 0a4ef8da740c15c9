//nolint:staticcheck // Roots are deprecated, but nothing else tells a server which folder the host has open.
package mcp

import (
	"context"
	"net/url"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/web/fetch"
)

const (
	rootsTimeout = 5 * time.Second
	rootsKey     = "roots"
	// From this revision on a server sends no requests, and asks through a call's result.
	askingRevision = "2026-07-28"
)

// locator knows which project's tools answer a call.
type locator struct {
	relocate func(folders []string) (Toolset, error)

	mu      sync.Mutex
	current Toolset
	located bool
}

// toolset asks the host for its roots if that is still to do. If it returns a
// question, the host must get that as the result, and will call again.
func (l *locator) toolset(ctx context.Context, request *sdk.CallToolRequest) (set Toolset, question *sdk.CallToolResult, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	capabilities := request.ClientCapabilities()
	hasRoots := capabilities != nil && capabilities.RootsV2 != nil
	if l.located || l.relocate == nil || !hasRoots {
		return l.current, nil, nil
	}
	var roots *sdk.ListRootsResult
	switch {
	case request.ProtocolVersion() < askingRevision:
		ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
		defer cancel()
		// A host that gives no answer is served as one with no roots.
		roots, _ = request.Session.ListRoots(ctx, nil)
	case request.Params.InputResponses == nil:
		return set, &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{rootsKey: &sdk.ListRootsParams{}}}, nil
	default:
		roots, _ = request.Params.InputResponses[rootsKey].(*sdk.ListRootsResult)
	}
	set, err = l.relocate(folders(roots))
	if err == nil {
		l.current, l.located = set, ctx.Err() == nil
	}
	return set, nil, err
}

// options has the roots asked for again when the host says that they have changed.
func (l *locator) options(options *sdk.ServerOptions) *sdk.ServerOptions {
	options.RootsListChangedHandler = func(context.Context, *sdk.RootsListChangedRequest) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.located = false
	}
	return options
}

func folders(result *sdk.ListRootsResult) []string {
	if result == nil {
		return nil
	}
	var paths []string
	for _, root := range result.Roots {
		if root == nil {
			continue
		}
		if uri, err := url.Parse(root.URI); err == nil && uri.Scheme == "file" {
			paths = append(paths, fetch.PathOf(uri))
		}
	}
	return paths
}
