package hook

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
)

// inCursorEditor goes by the version, which is such as 3.13.10 there. The CLI gives a date, and the SDK gives 1.0.0.
func (in input) inCursorEditor() bool {
	first, _, _ := strings.Cut(in.CursorVersion, ".")
	major, _ := strconv.Atoi(first)
	return major > 1 && major < 2000 && !in.Background
}

// cursorStart returns the folder that Cursor was started in, and whether a hook for the subproject serves that.
// Outside the editor, every event names the repository's root, wherever Cursor was started.
// Where the system cannot tell either, it is taken to be the subproject.
func (in input) cursorStart(hookDir, subproject string) (dir string, served bool) {
	if in.CursorVersion == "" || in.inCursorEditor() {
		return "", subproject == ""
	}
	subproject = filepath.Join(hookDir, subproject)
	if dir, ok := below(hookDir, hostProcessDir()); ok {
		return dir, safefile.Within(subproject, dir)
	}
	return subproject, true
}

// hostProcessDir is, on Linux, a link to the current folder of the process that ran this hook.
func hostProcessDir() string {
	process := fmt.Sprint("/proc/", os.Getppid())
	// Most shells give their place to the hook, but one may have stayed in between.
	if line, _ := os.ReadFile(process + "/cmdline"); strings.Contains(string(line), host.HookPrefix) {
		status, _ := os.ReadFile(process + "/status")
		_, parent, _ := strings.Cut(string(status), "PPid:\t")
		parent, _, _ = strings.Cut(parent, "\n")
		process = "/proc/" + parent
	}
	return process + "/cwd"
}

// shellMove is the last command that took Cursor's shell to another folder. The shell stays
// there for the commands that follow, and their events do not say so.
type shellMove struct {
	CallID string `json:"call"`
	Line   string `json:"line"` // its digest, since a command may hold a key
	From   string `json:"from"`
	To     string `json:"to"`
}

// shellDir is where Cursor's shell is when this event's command starts.
func (h *handler) shellDir(line string) string {
	move := h.readSession().Shell
	isThisCall := h.CallID == move.CallID
	if move.CallID == "" {
		// Cursor's manual gives the event before a command no ID.
		isThisCall = !h.isBeforeTool() && plain.Digest(line) == move.Line
	}
	if isThisCall || !safefile.IsDir(move.To) {
		return cmp.Or(move.From, h.startDir)
	}
	return move.To
}

// moveShell notes where a command leaves Cursor's shell.
func (h *handler) moveShell(ctx context.Context, line, to string) {
	if cmp.Or(h.readSession().Shell.To, h.startDir) != to {
		move := shellMove{CallID: h.CallID, Line: plain.Digest(line), From: h.shellDir(line), To: to}
		_ = h.updateSession(ctx, func(s *session) { s.Shell = move })
	}
}
