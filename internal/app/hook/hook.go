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
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/memory"
)

// Call is one run of a hook.
type Call struct {
	Event string    // one of host's events
	Host  string    // whose hook file it is registered in; may be empty
	Input io.Reader // the host's JSON
	Dir   string    // the folder that the hook was started in
}

// call is a Call with its names resolved.
type call struct {
	input
	host     host.Host // the one that is really calling
	imported bool      // it found the hook in another host's file
	dir      string
	project  *config.Project
}

// Answer returns the JSON for the host, or nothing if there is nothing to say.
// An error is for the host's log, and is no reason for a failing exit code.
func Answer(ctx context.Context, given Call) (answer []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			answer, err = nil, fmt.Errorf("internal error: %v", cause)
		}
	}()
	event := host.Event(given.Event)
	handle, known := map[host.Event]func(*call, context.Context) (reply, error){
		host.Start: (*call).start, host.Compact: (*call).compact, host.Prompt: (*call).prompt,
		host.Stop: (*call).stop, host.Tool: (*call).beforeTool, host.Shell: (*call).beforeGuardedTool,
	}[event]
	if !known {
		return nil, fmt.Errorf("unknown event %q: choose from start, prompt, compact, stop, tool, shell", given.Event)
	}
	c := &call{input: readInput(ctx, given.Input)}
	c.host, err = host.Named(c.caller(cmp.Or(given.Host, "claude")))
	if err != nil {
		return nil, err
	}
	c.windowsShell = c.dialect().windowsShell
	c.imported = given.Host != "" && !strings.EqualFold(given.Host, c.host.Name)
	if err := c.locate(given.Dir, event == host.Shell || event == host.Tool); err != nil {
		return nil, err
	}
	reply, err := handle(c, ctx)
	c.noteRun()
	return reply.encode(), err
}

// store is the project's, for the conversation that is calling.
func (c *call) store() *memory.Store {
	store := memory.Open(c.project)
	store.Conversation = cmp.Or(c.session(), store.Conversation)
	return store
}

func (c *call) read(ctx context.Context) (view memory.View, inUse bool, err error) {
	view, err = c.store().Read(ctx)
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

func (c *call) noteRun() {
	if time.Since(LastRun(c.project, c.host.Name)) > time.Minute && isDir(c.project.StatePath()) {
		_ = runs(c.project).Write(c.host.Name, nil)
	}
}
