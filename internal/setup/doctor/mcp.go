package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/setup/scaffold"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

const serverTimeout = 20 * time.Second

// servers starts each distinct server of ours that a host's file registers, by init or by hand.
func (c *checkup) servers(ctx context.Context) {
	c.topic = "MCP"
	type server struct{ argv, files []string }
	servers := map[string]server{} // by command line
	for _, h := range host.Targets(c.project.Root) {
		name, registered := h.MCPFile(c.project.Root), scaffold.RegisteredServers(c.project.Root, h)
		if c.settings.MCP && slices.Contains(c.settings.Hosts, h.Name) && name != "" && len(registered) == 0 {
			c.found(Problem, name+" does not start `devinify mcp`", "Delete any server named devinify from it, and run `devinify init`")
		}
		for _, argv := range registered {
			line := strings.Join(argv, " ")
			servers[line] = server{argv, append(servers[line].files, name)}
		}
	}
	for _, line := range slices.Sorted(maps.Keys(servers)) {
		files := slices.Compact(slices.Sorted(slices.Values(servers[line].files)))
		label := fmt.Sprintf("`%s`, in %s,", line, strings.Join(files, ", "))
		if tools, err := c.countTools(ctx, servers[line].argv); err != nil {
			c.found(Problem, fmt.Sprintf("%s %v", label, err), "See Tools below, and run `devinify init`")
		} else {
			c.okf("%s lists %d tools", label, tools)
		}
	}
}

func (c *checkup) countTools(ctx context.Context, argv []string) (int, error) {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return 0, errors.New("is not on PATH")
	}
	// The file that names the program may be a stranger's, and so may any program that it names by a path.
	if byPath := filepath.Base(argv[0]) != argv[0]; byPath && !binaries.IsSelf(program) || !binaries.Ours(program) {
		return 0, errors.New("was not started: it is neither this devinify nor one on PATH")
	}
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	cmd.Dir = c.project.Root

	client := sdk.NewClient(&sdk.Implementation{Name: "devinify doctor", Version: c.options.Version}, nil)
	session, err := client.Connect(ctx, &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return 0, fmt.Errorf("did not start: %w", err)
	}
	defer session.Close()
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		return 0, fmt.Errorf("did not list its tools: %w", err)
	}
	return len(list.Tools), nil
}
