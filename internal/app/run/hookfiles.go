package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/setup/scaffold"
)

// lendHooks gives the host our hooks in place of the project's, and takes the project's MCP
// servers away. Those often run the project's scripts, which an agent may have changed.
func (r *runner) lendHooks() error {
	h := r.driver.host
	if h == nil {
		return nil
	}
	_ = os.Remove(r.forHooks().Sign)
	if r.confinesCommands() {
		if err := r.writeScript(); err != nil {
			return err
		}
	}
	if h.Name == "codex" {
		return nil
	}
	// Cursor and Copilot look only at the top of a repository, and also run Claude Code's hooks.
	nameOf := r.inProject
	if h.Hooks.Format == host.Flat || h.Hooks.Format == host.FlatByShell {
		nameOf = path.Clean
	}
	claude, _ := host.Named("claude")
	for name, field := range map[string]string{h.MCPFile(r.project.Root): h.MCP.Key, claude.Hooks.File: "hooks"} {
		if !safefile.Exists(filepath.Join(r.Worktree, nameOf(name))) {
			continue
		}
		if err := r.lend(nameOf(name), setField(field, struct{}{})); err != nil {
			return err
		}
	}
	file := nameOf(h.Hooks.File)
	switch h.Hooks.Format {
	case host.Plugin:
		return r.lend(file, func([]byte) ([]byte, error) { return []byte(scaffold.Plugin(*h, r.hookEvents())), nil })
	case host.Grouped:
		return r.lend(file, setField("hooks", r.hookEntries()))
	}
	return cmp.Or(r.lend(file, setField("version", 1)), r.lend(file, setField("hooks", r.hookEntries())))
}

// setField changes one field of a JSON file. One with comments is replaced.
func setField(name string, value any) func([]byte) ([]byte, error) {
	return func(content []byte) ([]byte, error) {
		var fields map[string]json.RawMessage
		if json.Unmarshal(content, &fields) != nil || fields == nil {
			fields = map[string]json.RawMessage{}
		}
		fields[name], _ = json.Marshal(value) // plain data cannot fail
		return json.MarshalIndent(fields, "", "  ")
	}
}

// hookEvents are the host's usual ones but the stop, since the runner decides what comes next.
func (r *runner) hookEvents() []host.HookEvent {
	var events []host.HookEvent
	for _, event := range r.driver.host.Hooks.Registered(true, false) {
		if event.Event == host.Tool {
			// Every tool, since any of them may reach outside the worktree.
			event.Matcher = ""
		}
		if event.Event != host.Stop {
			events = append(events, event)
		}
	}
	return events
}

func (r *runner) hookEntries() map[string][]scaffold.HookEntry {
	entries := map[string][]scaffold.HookEntry{}
	for _, event := range r.hookEvents() {
		command := r.hookCommand(event.Event)
		entry := scaffold.HookEntry{Matcher: event.Matcher, Command: command}
		switch r.driver.host.Hooks.Format {
		case host.Grouped:
			entry = scaffold.HookEntry{Matcher: event.Matcher, Hooks: []scaffold.HookEntry{{Type: "command", Command: command}}}
		case host.FlatByShell:
			entry = scaffold.HookEntry{Type: "command", Bash: command, PowerShell: command}
		}
		entries[event.Name] = append(entries[event.Name], entry)
	}
	return entries
}

// hookCommand names this program by its path, which a host's login shell may not have.
func (r *runner) hookCommand(event host.Event) string {
	command := r.driver.host.BareCommand(event)
	if runtime.GOOS == "windows" {
		return command
	}
	return proc.Quote(r.self) + strings.TrimPrefix(command, "devinify")
}

// codexArgs gives Codex our hooks, and keeps it from the main checkout's hooks and MCP servers, which it reads in any worktree.
func (r *runner) codexArgs() []string {
	args := []string{"-c", fmt.Sprintf(`projects={%q={trust_level="untrusted"}}`, r.Worktree)}
	for _, event := range r.hookEvents() {
		entry := fmt.Sprintf(`hooks.%s=[{matcher=%q,hooks=[{type="command",command=%q}]}]`, event.Name, event.Matcher, r.hookCommand(event.Event))
		args = append(args, "-c", entry)
	}
	return args
}
