//nolint:staticcheck // See roots.go.
package mcp_test

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestAServerStartedElsewhereFindsTheProjectThroughRoots(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		user := testkit.NewUser(t, map[string]string{
			"my shop/.devinify/config.toml": "", "my shop/AGENTS.md": "# Lessons\n- The shop's lesson\n",
			"blog/.devinify/config.toml": "", "blog/AGENTS.md": "# Lessons\n- The blog's lesson\n",
			"docs/README.md": "",
		})
		root := func(name string) *sdk.Root {
			uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(user.Path(name)), "/")}
			return &sdk.Root{URI: uri.String()}
		}
		start := func(dir string, roots ...*sdk.Root) (*host, *sdk.Client) {
			client := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil)
			client.AddRoots(roots...)
			cmd := user.Command("devinify", "mcp")
			cmd.Dir = dir
			session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: cmd}, &sdk.ClientSessionOptions{ProtocolVersion: revision})
			testkit.Must(t, err)
			t.Cleanup(func() { _ = session.Close() })
			return &host{ClientSession: session, t: t}, client
		}

		h, client := start(user.Home, root("docs"), root("my shop"))
		h.ok("brief", "{}", "The shop's lesson")
		if revision == "2025-11-25" {
			client.RemoveRoots(root("my shop").URI)
			client.AddRoots(root("blog"))
			h.ok("brief", "{}", "The blog's lesson")
		}

		// A project in which the server was started is meant.
		h, _ = start(user.Path("blog"), root("my shop"))
		h.ok("brief", "{}", "The blog's lesson")
	}
}
