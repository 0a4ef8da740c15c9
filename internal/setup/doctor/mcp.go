package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/setup/scaffold"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

const (
	serverTimeout = 20 * time.Second
	harmlessTool  = "brief"
)

// servers starts each distinct server of ours that a host's file registers, by init or by hand.
func (c *checkup) servers(ctx context.Context) {
	c.topic = "MCP"
	var commands [][]string
	files := map[string][]string{} // by command line
	for _, h := range host.Targets(c.project.Root) {
		name, registered := h.MCPFile(c.project.Root), scaffold.RegisteredServers(c.project.Root, h)
		if c.settings.MCP && slices.Contains(c.settings.Hosts, h.Name) && name != "" && len(registered) == 0 {
			c.found(Problem, name+" does not start `devinify mcp`", "Delete any server named devinify from it, and run `devinify init`")
		}
		for _, argv := range registered {
			line := strings.Join(argv, " ")
			if files[line] == nil {
				commands = append(commands, argv)
			}
			files[line] = append(files[line], name)
		}
	}
	for _, argv := range commands {
		line := strings.Join(argv, " ")
		slices.Sort(files[line])
		label := fmt.Sprintf("`%s`, in %s,", line, strings.Join(slices.Compact(files[line]), ", "))
		if result, err := c.tryServer(ctx, argv); err != nil {
			c.found(Problem, fmt.Sprintf("%s %v", label, err), "See Tools below, and run `devinify init`")
		} else {
			c.okf("%s %s", label, result)
		}
	}
}

func (c *checkup) tryServer(ctx context.Context, argv []string) (string, error) {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return "", errors.New("is not on PATH")
	}
	// The file that names the program may be a stranger's, and so may any program that it names by a path.
	if byPath := filepath.Base(argv[0]) != argv[0]; byPath && !binaries.IsSelf(program) || !binaries.Ours(program) {
		return "", errors.New("was not started: it is neither this devinify nor one on PATH")
	}
	// The server gets an empty project, because a brief of the real one would use up its one warning of lost lessons.
	dir, err := os.MkdirTemp("", "devinify-doctor")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		err = os.Mkdir(filepath.Join(dir, config.StateDirName), 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("was not started: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	cmd.Dir = dir

	client := sdk.NewClient(&sdk.Implementation{Name: "devinify doctor", Version: c.options.Version}, nil)
	session, err := client.Connect(ctx, &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return "", fmt.Errorf("did not start: %w", err)
	}
	defer session.Close()
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		return "", fmt.Errorf("did not list its tools: %w", err)
	}
	listed := fmt.Sprintf("lists %d tools", len(list.Tools))
	// Each tool of --cursor-agent spends the user's credit.
	if slices.Contains(argv, "--cursor-agent") {
		return listed, nil
	}
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: harmlessTool})
	if err == nil && result.IsError {
		err = errors.New("it answered with an error")
	}
	if err != nil {
		return "", fmt.Errorf("%s, but %s failed: %w", listed, harmlessTool, err)
	}
	return listed + " and answers " + harmlessTool, nil
}
