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

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/config"
)

const (
	maxInputBytes = 32 << 20
	inputPatience = 2 * time.Second
)

// input has the fields that we use of every dialect.
type input struct {
	SessionID      string `json:"session_id"`
	CopilotSession string `json:"sessionId"`
	ConversationID string `json:"conversation_id"`
	CursorVersion  string `json:"cursor_version"`
	EventName      string `json:"hook_event_name"`
	Timestamp      any    `json:"timestamp"`

	Cwd            string   `json:"cwd"`
	WorkspaceRoots []string `json:"workspace_roots"`
	Transcript     string   `json:"transcript_path"`

	Source  string `json:"source"`  // why a conversation starts
	Trigger string `json:"trigger"` // why it is compacted

	Status         string `json:"status"` // how Cursor's turn ended
	StopHookActive bool   `json:"stop_hook_active"`

	Command     commandLine `json:"command"`
	Tool        string      `json:"tool_name"`
	ToolInput   toolInput   `json:"tool_input"`
	CopilotTool string      `json:"toolName"`
	CopilotArgs toolInput   `json:"toolArgs"`
}

// readInput returns as much as it can understand. It stops at the end of the
// first value, because a host may leave the pipe open.
func readInput(ctx context.Context, from io.Reader) input {
	read := make(chan input, 1)
	go func() {
		var in input
		_ = json.NewDecoder(config.DecodeText(io.LimitReader(from, maxInputBytes))).Decode(&in)
		read <- in
	}()
	select {
	case in := <-read:
		return in
	case <-time.After(inputPatience):
	case <-ctx.Done():
	}
	return input{}
}

func (in input) session() string { return cmp.Or(in.ConversationID, in.SessionID, in.CopilotSession) }

// caller names the host that is really calling. Cursor and Copilot also run the
// hooks in Claude Code's file. So does Devin, but it speaks as Claude Code does.
func (in input) caller(registered string) string {
	switch {
	case !strings.EqualFold(registered, "claude"):
		return registered
	case in.CursorVersion != "" || in.ConversationID != "":
		return "cursor"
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

// endsByChoice is false when the user or an error ended the turn, or a hook has prolonged it already.
func (in input) endsByChoice() bool {
	return !in.StopHookActive && (in.Status == "" || in.Status == "completed")
}

// shellCommand returns the command that is about to run and the folder that it
// asks for. Some hosts call the hook for every tool, and editors have a "command" too.
func (in input) shellCommand() (line, dir string) {
	tool := strings.ToLower(cmp.Or(in.Tool, in.CopilotTool))
	isShell := tool == "" || tool == "exec" || tool == "exec_command" || !strings.HasPrefix(tool, "mcp") &&
		slices.ContainsFunc([]string{"bash", "shell", "terminal"}, func(word string) bool { return strings.Contains(tool, word) })
	if !isShell {
		return "", ""
	}
	args := cmp.Or(in.ToolInput, in.CopilotArgs)
	return string(cmp.Or(args.Command, args.Cmd, in.Command)), cmp.Or(args.Workdir, args.DirPath, args.WorkingDirectory, args.Cwd)
}

type toolInput struct {
	Command commandLine `json:"command"`
	Cmd     commandLine `json:"cmd"`

	Workdir          string `json:"workdir"`
	DirPath          string `json:"dir_path"`
	WorkingDirectory string `json:"working_directory"`
	Cwd              string `json:"cwd"`
}

// UnmarshalJSON also takes the object inside a string, as Copilot sends it.
// It never fails, so that one odd field does not hide the others.
func (t *toolInput) UnmarshalJSON(data []byte) error {
	type plain toolInput
	var inner string
	if json.Unmarshal(data, &inner) == nil {
		data = []byte(inner)
	}
	_ = json.Unmarshal(data, (*plain)(t))
	return nil
}

// commandLine is a command given as a string, or as a list of arguments.
type commandLine string

// UnmarshalJSON quotes a list of arguments for the shell.
func (c *commandLine) UnmarshalJSON(data []byte) error {
	var words []string
	if json.Unmarshal(data, (*string)(c)) == nil || json.Unmarshal(data, &words) != nil {
		return nil
	}
	for i, word := range words {
		if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
			words[i] = quoted
		}
	}
	*c = commandLine(strings.Join(words, " "))
	return nil
}
