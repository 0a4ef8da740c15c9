package scaffold

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/setup/scaffold/jsonedit"
)

// RegisteredServers returns the command lines with which a host's file starts `devinify mcp`, under any name.
func RegisteredServers(root string, h host.Host) [][]string {
	text := textOf(root, h.MCPFile(root))
	var servers map[string]stdioServer
	var local map[string]openCodeServer
	// Other servers may have any shape. Decoding skips what does not fit, and goes on.
	if h.MCP.Shape == host.MCPTOML {
		servers, _ = tomlServers[stdioServer](text)
	} else if doc, err := jsonedit.Parse(text); err == nil {
		doc.Decode(&servers, "mcpServers")
		doc.Decode(&local, "mcp")
	}
	var commands [][]string
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		commands = append(commands, append([]string{servers[name].Command}, servers[name].Args...))
	}
	for _, name := range slices.Sorted(maps.Keys(local)) {
		commands = append(commands, local[name].Command)
	}
	return slices.DeleteFunc(commands, func(argv []string) bool {
		return len(argv) < 2 || strings.TrimSuffix(filepath.Base(argv[0]), ".exe") != "devinify" || argv[1] != "mcp"
	})
}

// RegisteredEvents returns the events at which a host's file calls devinify.
func RegisteredEvents(root string, h host.Host) []string {
	var events []string
	for _, call := range registeredCalls(root, h) {
		if event := string(call.event()); !slices.Contains(events, event) {
			events = append(events, event)
		}
	}
	return events
}

func registeredCalls(root string, h host.Host) []hookCall {
	var calls []hookCall
	if h.Hooks.Layout == host.Plugin || h.Hooks.Layout == host.Scripts {
		for _, name := range hookFiles(root, h) {
			for line := range strings.Lines(textOf(root, name)) {
				if strings.Contains(line, host.HookPrefix) {
					calls = append(calls, hookCall{command: line})
				}
			}
		}
		return calls
	}
	doc, err := jsonedit.Parse(textOf(root, h.Hooks.File))
	if err != nil {
		return nil
	}
	for _, event := range h.Hooks.Events {
		calls = append(calls, hookCalls(doc, eventList(h, event))...)
	}
	return calls
}

// textOf is empty for a file that cannot be read or is outside the project.
func textOf(root, name string) string {
	path, err := safefile.ResolveInside(root, filepath.FromSlash(name))
	if err != nil {
		return ""
	}
	found, _ := readContent(path)
	return found.text
}
