package hook

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/safety/guard"
)

// request is a tool call as the gate takes it.
func (h *handler) request(call toolCall) guard.Request {
	dir := h.dir
	if h.inCursorShell(call) && h.Cwd == "" {
		dir = h.shellDir(call.Line)
	}
	if filepath.IsAbs(call.Dir) {
		dir = ""
	}
	return guard.Request{
		Line: call.Line, Dir: filepath.Join(dir, call.Dir), Shell: call.Shell,
		Reads: call.Reads, Writes: call.Writes, Saves: true,
	}
}

func (h *handler) inCursorShell(call toolCall) bool {
	return h.host.Name == host.Cursor && call.Line != ""
}

// beforeTool denies every time that it is called, also twice for one call: were a
// repeat taken for the same event, trying again would get past it.
func (h *handler) beforeTool(ctx context.Context) (message, error) {
	call := h.toolCall(h.dialect.windowsShell)
	if call.Line == "" && len(call.Reads)+len(call.Writes) == 0 {
		return message{}, nil
	}
	options := gate.Options{Lessons: true, Guard: h.event == host.Shell && h.needsGuard(call), Edits: call.Edits}
	result, err := gate.Check(ctx, h.project, h.request(call), options)
	if denial := result.Match.Denial(); denial != "" {
		if isSetUp(h.project) {
			h.store().NoteFired(ctx, result.Match.Forbidding)
		}
		return message{permission: guard.Deny.String(), reason: "devinify: " + denial}, err
	}
	m := h.permission(result.Verdict, call)
	if h.inCursorShell(call) && m.permission != guard.Deny.String() {
		end := result.Effects.EndDir
		// A cd that cannot be followed, as to "$ROOT", most often leads back to the start.
		if end == "" && strings.Contains(call.Line, "cd ") {
			end = h.startDir
		}
		h.moveShell(ctx, call.Line, end)
	}
	if h.dialect.contextBefore && result.Verdict.Decision < guard.Ask {
		m.context = h.advise(ctx, result.Match, h.host.Hooks.MaxContext)
	}
	return m, err
}

// needsGuard leaves out reads, and typed text that is no command, such as a "y".
func (h *handler) needsGuard(call toolCall) bool {
	if !call.Typed {
		return call.Line != "" || slices.ContainsFunc(call.Writes, h.guardsFile)
	}
	program := strings.Fields(call.Line)[0]
	_, err := exec.LookPath(program)
	return err == nil || program == "cd"
}

// guardsFile leaves out the host's own notes, and the other folders that the user has opened beside the project.
func (h *handler) guardsFile(path string) bool {
	opened := func(folder string) bool {
		return safefile.Within(folder, path) && !safefile.Within(folder, h.project.Root)
	}
	return safefile.Within(h.project.Root, path) || !h.host.IsNote(path) && !slices.ContainsFunc(h.openFolders(), opened)
}

// permission words the guard's verdict for the host. Unless the user chose otherwise, it only adds an ask or a deny.
func (h *handler) permission(verdict guard.Verdict, call toolCall) message {
	advice := ""
	switch {
	case verdict.Decision == guard.Deny:
		advice = " Do not work around it."
	case verdict.Decision == guard.Ask && !h.asksAPerson():
		verdict.Decision = guard.Deny
		advice = " This needs the user's approval, which a hook cannot ask for here. " +
			"Do not work around it: ask the user to do it."
		if call.Line != "" {
			advice += " They can also allow the command under [guard] in .devinify/config.toml."
		}
	case verdict.Decision == guard.Ask:
	case verdict.Decision != guard.Allow || call.Line == "" || !h.approvesCommands():
		return message{}
	}
	reason := strings.TrimSuffix(h.project.Redact(verdict.Reason), ".")
	return message{permission: verdict.Decision.String(), reason: "devinify guard: " + reason + "." + advice}
}

func (h *handler) approvesCommands() bool {
	settings, _ := h.project.Config()
	return settings.AutoApprove && h.dialect.allows
}

// prompt adds what the agent lacks to its next request: the brief after
// compaction, and the lessons that its last tool call brought up.
func (h *handler) prompt(ctx context.Context) (message, error) {
	if !h.takesContext() {
		return message{}, nil
	}
	var result gate.Result
	var matchErr error
	if call := h.toolCall(h.dialect.windowsShell); call.Name != "" {
		result, matchErr = gate.Check(ctx, h.project, h.request(call), gate.Options{Lessons: true, Output: call.Output})
		if h.inCursorShell(call) && h.FailureType == "permission_denied" {
			h.moveShell(ctx, call.Line, h.shellDir(call.Line)) // the command did not run
		}
	}
	brief, err := h.dueBrief(ctx)
	const gap = "\n\n"
	advice := h.advise(ctx, result.Match, h.host.Hooks.MaxContext-len(brief)-len(gap))
	return message{context: strings.TrimSpace(brief + gap + advice)}, errors.Join(matchErr, err)
}

// advise words the relevant lessons that the conversation has not been given, and notes them as given.
func (h *handler) advise(ctx context.Context, match memory.Match, budget int) string {
	if len(match.Relevant) == 0 {
		return ""
	}
	advice, fresh := match.Advice(h.readSession().Given, budget)
	if advice == "" || !isSetUp(h.project) {
		return advice
	}
	_ = h.updateSession(ctx, func(s *session) {
		advice, fresh = match.Advice(s.Given, budget)
		for _, lesson := range fresh {
			s.Given = append(s.Given, lesson.ID())
		}
	})
	h.store().NoteFired(ctx, fresh)
	return advice
}
