// Package hook answers the hooks that IDE agents call, in each one's dialect.
//
// It hands the agent its brief when a conversation starts and after compaction, gives
// it each lesson when that applies, denies what a lesson or the guard forbids, and
// sends it back if it stops with work that is open or not proved. Its promises:
//
//   - It runs no command from a file, since it runs outside the host's sandbox.
//   - An event that is registered twice gives one brief, lesson or reminder.
//   - Only a lesson or a verdict of the guard's blocks a tool. Input that cannot
//     be read, or history that cannot be written, gets no decision.
//   - It waits for nothing without a limit.
package hook

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/memory"
)

// Options are a hook's command line.
type Options struct {
	Event      host.Event
	Host       string // whose hook file it is registered in; may be empty
	Subproject string // for a hook at a repository's root, the folder below it that it serves
}

// handler answers one event.
type handler struct {
	input
	event   host.Event
	host    host.Host // the one that is really calling
	dialect dialect

	project  *config.Project
	startDir string // where the host was started: the project's root, or a folder below it
	dir      string // where the agent is
}

var handlers = map[host.Event]func(*handler, context.Context) (message, error){
	host.Start:   (*handler).start,
	host.Compact: (*handler).compact,
	host.Tool:    (*handler).beforeTool,
	host.Shell:   (*handler).beforeTool,
	host.Prompt:  (*handler).prompt,
	host.Stop:    (*handler).stop,
}

// Answer reads the host's JSON, and returns the JSON for the host, or nothing if there is nothing to say.
// An error is for the host's log, and is no reason for a failing exit code.
func Answer(ctx context.Context, options Options, from io.Reader) (answer []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			answer, err = nil, fmt.Errorf("internal error: %v", cause)
		}
	}()
	handle, known := handlers[options.Event]
	if !known {
		return nil, fmt.Errorf("unknown event %q: choose from start, prompt, compact, stop, tool, shell", options.Event)
	}
	h := &handler{input: readInput(ctx, from), event: options.Event}
	registered := cmp.Or(strings.ToLower(options.Host), "claude")
	h.host, err = host.Named(h.caller(registered))
	if err != nil {
		return nil, err
	}
	h.dialect = dialects[h.host.Name]
	hookDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	secondary := options.Subproject != "" || options.Host != "" && registered != h.host.Name
	if secondary && h.hasOwnHook(hookDir) {
		return nil, nil
	}
	if h.host.Name == host.Cursor {
		var served bool
		if h.startDir, served = h.cursorStart(hookDir, options.Subproject); !served {
			return nil, nil
		}
	}
	if err := h.locate(hookDir); err != nil {
		return nil, err
	}
	if h.host.Name == "windsurf" {
		h.followSubagents(ctx)
	}
	m, inRun, err := h.answerInRun(ctx)
	if !inRun {
		m, err = handle(h, ctx)
	}
	h.noteRun()
	return h.encode(m), err
}

// hasOwnHook reports whether the caller's own file has this event too, so that one answer is enough.
func (h *handler) hasOwnHook(hookDir string) bool {
	content, _ := os.ReadFile(filepath.Join(hookDir, h.host.Hooks.File))
	return strings.Contains(string(content), h.host.BareCommand(h.event))
}

func (h *handler) isBeforeTool() bool { return h.event == host.Tool || h.event == host.Shell }

// store is the project's, for the conversation that is calling.
func (h *handler) store() *memory.Store {
	store := memory.Open(h.project)
	store.Conversation = cmp.Or(h.conversation(), store.Conversation)
	return store
}

func (h *handler) read(ctx context.Context) (view memory.View, inUse bool, err error) {
	view, err = h.store().Read(ctx)
	return view, err == nil && view.InUse(), err
}

// runs holds an empty file for each host, whose time is that of its last hook.
func runs(project *config.Project) config.Folder { return project.Local("hooks") }

// LastRun is when a host last called a hook in this checkout, to the minute, or the zero time.
func LastRun(project *config.Project, hostName string) time.Time {
	info, err := os.Lstat(runs(project).Path(hostName))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (h *handler) noteRun() {
	if time.Since(LastRun(h.project, h.host.Name)) > time.Minute && isSetUp(h.project) {
		_ = runs(h.project).Write(h.host.Name, nil)
	}
}
