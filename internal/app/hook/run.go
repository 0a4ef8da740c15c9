package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/safety/guard"
)

// runVariable holds a Run as JSON.
const runVariable = "DEVINIFY_RUN_HOOKS"

// Run is what `devinify run` tells the hooks of an agent that it starts.
type Run struct {
	Worktree string `json:"worktree"`
	Script   string `json:"script,omitempty"` // runs its argument in the sandbox; empty with --no-sandbox
	Sign     string `json:"sign"`             // a file to make, which shows the runner that hooks work
}

// Entry is the Run as an entry of an environment.
func (r Run) Entry() string {
	encoded, _ := json.Marshal(r) // plain data cannot fail
	return runVariable + "=" + string(encoded)
}

// answerInRun answers an event of a run's agent, which nobody watches. It reports false for any other.
func (h *handler) answerInRun(ctx context.Context) (m message, inRun bool, err error) {
	var run Run
	if json.Unmarshal([]byte(os.Getenv(runVariable)), &run) != nil {
		return message{}, false, nil
	}
	switch {
	case h.isBeforeTool():
		m, err = h.confine(ctx, run)
		return m, true, err
	case h.event != host.Start || h.compacted() || h.AgentID != "":
		return message{}, false, nil
	}
	// The prompt has the plan and the lessons.
	_, err = h.start(ctx)
	return message{}, true, errors.Join(err, os.WriteFile(run.Sign, nil, 0o600))
}

// confine keeps a tool in the worktree, applies the lessons and the guard, and puts a command in the sandbox.
func (h *handler) confine(ctx context.Context, run Run) (message, error) {
	call := h.toolCall(h.dialect.windowsShell)
	line, isWrapped := run.unwrap(call.Line)
	call.Line = line
	request := h.request(call)
	request.Confined, request.Disposable = run.Script != "", run.Script != ""
	if path := h.outside(request.Dir, append([]string{"."}, call.Writes...), run.Worktree); path != "" {
		return denied("%s is outside this run's worktree, %s.", path, run.Worktree), nil
	}
	// A file tool is not in the sandbox, which hides the home folder. Hosts keep long output in the temp folder.
	if path := h.outside(request.Dir, pathsIn(h.toolArgs()), run.Worktree, protect.Real(os.TempDir())); path != "" {
		return denied("%s is outside this run's worktree, so only a command may read it.", path), nil
	}
	if call.Line == "" && len(call.Reads)+len(call.Writes) == 0 {
		if run.Script != "" && (h.toolArgs().get("command").value != nil || call.Name == "write_bash") {
			return cannotConfine, nil
		}
		return message{}, nil
	}
	result, err := gate.Check(ctx, h.project, request, gate.Options{Lessons: true, Guard: true, Edits: call.Edits})
	switch {
	case result.Match.Denial() != "":
		return denied("%s", result.Match.Denial()), err
	case result.Verdict.Decision != guard.Allow:
		return denied("%s. Nobody can approve that in this run. Find another way, or block the step.",
			strings.TrimSuffix(h.project.Redact(result.Verdict.Reason), ".")), err
	case call.Line == "" || isWrapped || isPatch(call.Line):
		return message{}, err
	}
	m := message{permission: guard.Allow.String()}
	if run.Script == "" {
		return m, err
	}
	arguments, _ := h.toolArgs().value.(map[string]any)
	field := "command"
	if _, found := arguments[field]; !found {
		field = "cmd"
	}
	if _, isLine := arguments[field].(string); !isLine || call.Name == "" {
		return cannotConfine, err
	}
	arguments[field] = run.wrap(call.Line)
	// Codex lets a call choose its shell, which could be a script of the agent's.
	delete(arguments, "shell")
	encoded, _ := json.Marshal(arguments) // it came as JSON
	m.arguments = string(encoded)
	return m, err
}

// outside returns the first of paths that is in none of the folders, and is not one of the host's own notes.
func (h *handler) outside(dir string, paths []string, folders ...string) string {
	home, _ := os.UserHomeDir()
	for _, path := range paths {
		if rest, isHome := strings.CutPrefix(path, "~"); isHome {
			path = filepath.Join(home, rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		holds := func(folder string) bool { return safefile.Within(folder, protect.Real(path)) }
		if !slices.ContainsFunc(folders, holds) && !h.host.IsNote(path) {
			return path
		}
	}
	return ""
}

var cannotConfine = message{permission: "deny", reason: "devinify: this tool cannot be put in the sandbox. Use the ordinary shell tool."}

func denied(format string, args ...any) message {
	return message{permission: guard.Deny.String(), reason: "devinify: " + fmt.Sprintf(format, args...)}
}

func (r Run) wrap(line string) string { return proc.Quote("/bin/sh", r.Script, line) }

// unwrap is the inverse of wrap, for a host that shows its hooks a command twice.
func (r Run) unwrap(wrapped string) (line string, isWrapped bool) {
	line = strings.TrimPrefix(wrapped, proc.Quote("/bin/sh", r.Script)+" ")
	line = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(line, "'"), "'"), `'\''`, "'")
	if r.Script == "" || r.wrap(line) != wrapped {
		return wrapped, false
	}
	return line, true
}

// isPatch holds for a line that only gives apply_patch a text. Codex applies that itself, and starts no shell.
func isPatch(line string) bool {
	first, rest, _ := strings.Cut(line, "\n")
	end, found := strings.CutPrefix(strings.ReplaceAll(first, " ", ""), "apply_patch<<'")
	end, closed := strings.CutSuffix(end, "'")
	lines := strings.Split(rest, "\n")
	return found && closed && !strings.Contains(end, "'") && slices.Index(lines, end) == len(lines)-1
}
