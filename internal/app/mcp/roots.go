//nolint:staticcheck // Roots are deprecated, but nothing else tells a server which folder the host has open.
package mcp

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/fetch"
)

const (
	rootsTimeout = 5 * time.Second
	rootsKey     = "roots"
	// From this revision on a server sends no requests, and asks through a call's result.
	askingRevision = "2026-07-28"
)

// A toolset is the tools of one project.
type toolset struct {
	project *config.Project
	tools   []tool.Tool
}

// A locator knows which project's tools answer a call.
type locator struct {
	Server

	mu      sync.Mutex
	current toolset
	located bool
}

func (l *locator) open(project *config.Project) error {
	project = project.Live()
	tools, err := l.Tools(project)
	if err == nil {
		l.current = toolset{project, tools}
	}
	return err
}

// locate asks the host for its roots if that is still to do. If it returns a
// question, the host must get that as the result, and will call again.
func (l *locator) locate(ctx context.Context, request *sdk.CallToolRequest) (toolset, *sdk.CallToolResult, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	capabilities := request.ClientCapabilities()
	if l.located || isSetUp(l.Project) || capabilities == nil || capabilities.RootsV2 == nil {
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
		return toolset{}, &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{rootsKey: &sdk.ListRootsParams{}}}, nil
	default:
		roots, _ = request.Params.InputResponses[rootsKey].(*sdk.ListRootsResult)
	}
	err := l.open(l.choose(projectsOf(roots)))
	l.located = err == nil && ctx.Err() == nil
	return l.current, nil, err
}

func (l *locator) rootsChanged(context.Context, *sdk.RootsListChangedRequest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.located = false
}

// choose prefers a project that is set up, then the one that the server was started in, then the first.
func (l *locator) choose(projects []*config.Project) *config.Project {
	if i := slices.IndexFunc(projects, isSetUp); i >= 0 {
		return projects[i]
	}
	isStart := func(project *config.Project) bool { return project.Root == l.Project.Root }
	if len(projects) == 0 || slices.ContainsFunc(projects, isStart) {
		return l.Project
	}
	return projects[0]
}

// isSetUp does not count the home folder, where hosts start the servers that are registered for all projects.
func isSetUp(project *config.Project) bool {
	home, _ := os.UserHomeDir()
	return project.Root != filepath.Clean(home) && safefile.Exists(project.StatePath())
}

func projectsOf(result *sdk.ListRootsResult) (projects []*config.Project) {
	if result == nil {
		return nil
	}
	for _, root := range result.Roots {
		if root == nil {
			continue
		}
		uri, err := url.Parse(root.URI)
		if err != nil || uri.Scheme != "file" || !safefile.Exists(fetch.PathOf(uri)) {
			continue
		}
		if project, err := config.Find(fetch.PathOf(uri)); err == nil {
			projects = append(projects, project)
		}
	}
	return projects
}
