package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
)

const (
	maxInputBytes = 32 << 20
	inputTimeout  = 2 * time.Second
)

// input has the fields that we use of every dialect.
type input struct {
	SessionID      string `json:"session_id"`
	CopilotSession string `json:"sessionId"`
	ConversationID string `json:"conversation_id"`
	TaskID         string `json:"taskId"`
	AgentID        string `json:"agent_id"` // set in a subagent
	ParentAgentID  string `json:"parent_agent_id"`
	CursorVersion  string `json:"cursor_version"`
	Background     bool   `json:"is_background_agent"`
	EventName      string `json:"hook_event_name"`
	Timestamp      any    `json:"timestamp"`

	Cwd            string   `json:"cwd"`
	WorkspaceRoots []string `json:"workspace_roots"`
	ClineRoots     []string `json:"workspaceRoots"`
	Transcript     string   `json:"transcript_path"`

	Source  string `json:"source"`  // why a conversation starts
	Trigger string `json:"trigger"` // why it is compacted

	PermissionMode string `json:"permission_mode"`
	ComposerMode   string `json:"composer_mode"`

	Status         string `json:"status"` // how the turn ended
	IsInterrupt    bool   `json:"is_interrupt"`
	StopHookActive bool   `json:"stop_hook_active"`
	LoopCount      int    `json:"loop_count"`

	BackgroundTasks []backgroundTask `json:"background_tasks"`

	CallID      string `json:"tool_use_id"`
	ToolName    string `json:"tool_name"`
	FailureType string `json:"failure_type"`

	whole loose // all of it, for the tool's call
}

type backgroundTask struct {
	Command string `json:"command"`
	Status  string `json:"status"`
}

// readInput returns as much as it can understand. It stops at the end of the
// first value, because a host may leave the pipe open.
func readInput(ctx context.Context, from io.Reader) input {
	read := make(chan input, 1)
	go func() {
		var in input
		var text json.RawMessage
		_ = json.NewDecoder(config.DecodeText(io.LimitReader(from, maxInputBytes))).Decode(&text)
		_ = json.Unmarshal(text, &in)
		_ = json.Unmarshal(text, &in.whole.value)
		// Cline gives the main agent an ID too.
		if in.TaskID != "" && in.ParentAgentID == "" {
			in.AgentID = ""
		}
		read <- in
	}()
	select {
	case in := <-read:
		return in
	case <-time.After(inputTimeout):
	case <-ctx.Done():
	}
	return input{}
}

// conversation is the conversation's ID.
func (in input) conversation() string {
	return cmp.Or(in.ConversationID, in.SessionID, in.CopilotSession, in.TaskID)
}

// caller names the host that is really calling. Cursor and Copilot also run the
// hooks in Claude Code's file. So does Devin, but it speaks as Claude Code does.
func (in input) caller(registered string) string {
	switch {
	case registered != "claude":
		return registered
	case in.CursorVersion != "" || in.ConversationID != "":
		return host.Cursor
	case in.CopilotSession != "" || in.Timestamp != nil:
		return "copilot"
	}
	return registered
}

// occasion is Source, with the hosts' several words for a new conversation made one.
func (in input) occasion() string {
	if in.Source == "startup" || in.Source == "new" {
		return ""
	}
	return in.Source
}

func (in input) transcriptSize() int64 {
	info, err := os.Stat(in.Transcript)
	if err != nil {
		return 0
	}
	return info.Size()
}

// interrupted reports whether the user or an error ended the turn or the tool.
func (in input) interrupted() bool {
	return in.IsInterrupt || in.Status != "" && in.Status != "completed"
}

// waiting reports whether a stop is only a pause, until background work wakes the agent again.
// A server does not count, since it never ends.
func (in input) waiting() bool {
	return slices.ContainsFunc(in.BackgroundTasks, func(task backgroundTask) bool {
		return task.Status == "running" && !slices.ContainsFunc(strings.Fields(task.Command), isServerWord)
	})
}

func isServerWord(word string) bool {
	return slices.Contains([]string{"dev", "start", "up", "vite"}, word) || plain.ContainsAny(word, "serve", "watch", "uvicorn")
}

// continued reports whether a stop hook has prolonged this turn already.
func (in input) continued() bool { return in.StopHookActive || in.LoopCount > 0 }

// planMode reports whether the host lets the agent only read and plan.
func (in input) planMode() bool {
	return in.PermissionMode == "plan" || in.ComposerMode == "plan" || in.ComposerMode == "ask"
}

// compacted reports whether a start follows compaction or clearing, so that earlier context is gone.
func (in input) compacted() bool { return in.Source == "compact" || in.Source == "clear" }
