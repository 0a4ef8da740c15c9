package hook

import (
	"cmp"
	"encoding/json"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/safety/guard"
)

// toolCall is a use of one of the host's tools, in no host's dialect.
type toolCall struct {
	Name, Line    string // Line has the shell commands, if any
	Shell         guard.Shell
	Typed         bool        // Line is typed into a running program, which may or may not be a shell
	Dir           string      // the folder that the call asks for, if any
	Reads, Writes []string    // as the host gave them: absolute, or from Dir
	Edits         []gate.Edit // the text that it writes, where the host shows that
	Output        string      // after the tool: the text of its result or failure, but never a file's content
}

// The hosts' tools by what they do, in lower case.
var (
	shellTools = []string{"exec", "exec_command", "execute_command", "run_commands"}
	shellWords = []string{"bash", "shell", "terminal"}
	readTools  = []string{"read", "view", "read_file", "read_files", "read_many_files", "readfile"}
	editTools  = []string{
		"edit", "multiedit", "write", "create", "delete", "replace", "strreplace", "str_replace", "editor", "str_replace_editor",
		"write_file", "write_to_file", "replace_in_file", "create_file", "edit_file", "delete_file", "editfiles",
		"replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file",
		"notebookedit", "notebook_edit", "editnotebook", "edit_notebook_file", "apply_patch", "applypatch", "patch",
	}
)

// toolFields are the fields of input that describe a tool call.
type toolFields struct {
	Command commandLine `json:"command"` // Cursor's shell hook names no tool

	CallID       string     `json:"tool_use_id"`
	ToolName     string     `json:"tool_name"`
	ToolInput    toolArgs   `json:"tool_input"`
	ToolResponse resultText `json:"tool_response"`
	Error        resultText `json:"error"`

	CursorOutput string `json:"tool_output"` // JSON in a string
	CursorError  string `json:"error_message"`
	FailureType  string `json:"failure_type"`

	CopilotTool   string     `json:"toolName"`
	CopilotArgs   toolArgs   `json:"toolArgs"`
	CopilotResult resultText `json:"toolResult"`

	// Cline's CLI sends the first two, and its editor extension the others.
	ClineCall   toolUse     `json:"tool_call"`
	ClineResult finishedUse `json:"tool_result"`
	ClineBefore editorUse   `json:"preToolUse"`
	ClineAfter  editorUse   `json:"postToolUse"`
}

// toolUse is a tool's name, arguments and result.
type toolUse struct {
	Name   string     `json:"name"`
	Args   toolArgs   `json:"input"`
	Result resultText `json:"output"`
}

// finishedUse also has the text that Copilot puts under the same key when it runs Claude Code's hooks.
type finishedUse struct {
	toolUse
	Imported resultText `json:"text_result_for_llm"`
}

// editorUse is toolUse under other keys.
type editorUse struct {
	Name   string     `json:"toolName"`
	Args   toolArgs   `json:"parameters"`
	Result resultText `json:"result"`
}

// use picks the fields that this host filled.
func (f toolFields) use() toolUse {
	cursorResult := resultText(f.CursorOutput)
	var inner resultText
	if json.Unmarshal([]byte(f.CursorOutput), &inner) == nil && inner != "" {
		cursorResult = inner
	}
	uses := []toolUse{
		{f.ToolName, f.ToolInput, joinText(f.ToolResponse, f.Error, f.ClineResult.Imported, cursorResult, resultText(f.CursorError))},
		{f.CopilotTool, f.CopilotArgs, joinText(f.CopilotResult, f.Error)},
		f.ClineResult.toolUse, f.ClineCall, toolUse(f.ClineAfter), toolUse(f.ClineBefore),
	}
	for _, use := range uses {
		if use.Name != "" {
			return use
		}
	}
	return toolUse{Args: toolArgs{Command: cmp.Or(f.Command, f.ToolInput.Command)}}
}

// toolCall returns the call that the event is about, or a zero one. It goes by the
// tool's name, since some hosts call a hook for every tool and editors have a "command" too.
func (f toolFields) toolCall(windowsShell guard.Shell) toolCall {
	use := f.use()
	args, name := use.Args, strings.ToLower(use.Name)
	call := toolCall{Name: use.Name, Output: string(use.Result)}
	switch {
	case name == "write_to_process":
		call.Shell, call.Typed = shellOf(name, "", windowsShell), true
		call.Line = strings.TrimSpace(args.TextInput + strings.ReplaceAll(args.BytesInput, "<CR>", "\n"))
	case isShellTool(name):
		call.Shell = shellOf(name, args.Shell, windowsShell)
		call.Line = strings.TrimSpace(args.line(call.Shell))
		call.Dir = cmp.Or(args.Workdir, args.DirPath, args.Directory, args.WorkingDirectory, args.Cwd)
		if patchCommand.MatchString(call.Line) {
			call.Writes, call.Edits = readPatch(args.Command.words + "\n" + args.Cmd.words + "\n" + call.Line)
		}
	case slices.Contains(readTools, name), slices.Contains(editTools, name) && args.Command.line == "view":
		call.Reads, call.Output = args.paths(), ""
	case slices.Contains(editTools, name):
		call.Writes, call.Edits, call.Output = args.paths(), args.edits(""), ""
		if len(call.Writes) == 0 {
			call.Writes, call.Edits = readPatch(cmp.Or(args.text, args.Input, args.Patch, args.PatchText, args.Command.words))
		}
	}
	return call
}

func isShellTool(name string) bool {
	if name == "" || slices.Contains(shellTools, name) {
		return true
	}
	return !strings.HasPrefix(name, "mcp") && slices.ContainsFunc(shellWords, func(word string) bool { return strings.Contains(name, word) })
}

// shellOf says which shell reads a tool's line. Only Codex lets a call choose one.
func shellOf(tool, chosen string, onWindows guard.Shell) guard.Shell {
	chosen = strings.ToLower(chosen)
	switch {
	case strings.Contains(tool+chosen, "powershell"), strings.Contains(chosen, "pwsh"):
		return guard.PowerShell
	case chosen == "cmd", strings.HasSuffix(chosen, "cmd.exe"):
		return guard.Cmd
	case chosen == "" && runtime.GOOS == "windows":
		return onWindows
	}
	return guard.Bash
}

// toolArgs are the arguments that we use of any host's tools.
type toolArgs struct {
	text string // the arguments, if they are a bare string

	Command  commandLine    `json:"command"`
	Cmd      commandLine    `json:"cmd"`
	Commands list[toolArgs] `json:"commands"`
	Args     []string       `json:"args"`
	Shell    string         `json:"shell"`

	TextInput  string `json:"text_input"`
	BytesInput string `json:"bytes_input"`

	Workdir          string `json:"workdir"`
	DirPath          string `json:"dir_path"`
	Directory        string `json:"directory"`
	WorkingDirectory string `json:"working_directory"`
	Cwd              string `json:"cwd"`

	Path         string `json:"path"`
	FilePath     string `json:"file_path"`
	CamelPath    string `json:"filePath"`
	AbsolutePath string `json:"absolute_path"`
	NotebookPath string `json:"notebook_path"`
	TargetFile   string `json:"target_file"`

	Files        list[toolArgs] `json:"files"`
	Paths        list[toolArgs] `json:"paths"`
	Include      list[toolArgs] `json:"include"`
	Replacements list[toolArgs] `json:"replacements"`
	Edits        list[toolArgs] `json:"edits"`
	editArgs

	Input     string `json:"input"`
	Patch     string `json:"patch"`
	PatchText string `json:"patchText"`
}

// UnmarshalJSON also takes the object inside a string, as Copilot may send it.
// It never fails, so that one odd field does not hide the others.
func (a *toolArgs) UnmarshalJSON(data []byte) error {
	type plain toolArgs
	if json.Unmarshal(data, &a.text) == nil {
		if !strings.HasPrefix(a.text, "{") || !json.Valid([]byte(a.text)) {
			return nil
		}
		data, a.text = []byte(a.text), ""
	}
	_ = json.Unmarshal(data, (*plain)(a))
	return nil
}

// line joins the commands. Cline starts each of several in the same folder, which only bash can say, with subshells.
func (a toolArgs) line(shell guard.Shell) string {
	if len(a.Commands) == 0 {
		line := cmp.Or(a.Command.line, a.Cmd.line, a.text)
		return strings.TrimSpace(line + " " + quoteWords(a.Args))
	}
	var lines []string
	for _, command := range a.Commands {
		line := command.line(shell)
		if shell == guard.Bash && len(a.Commands) > 1 {
			line = "(\n" + line + "\n)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (a toolArgs) path() string {
	return cmp.Or(a.FilePath, a.CamelPath, a.Path, a.AbsolutePath, a.NotebookPath, a.TargetFile)
}

func (a toolArgs) paths() []string {
	var paths []string
	if path := a.path(); path != "" {
		paths = append(paths, path)
	}
	for _, item := range slices.Concat(a.Files, a.Paths, a.Include, a.Replacements) {
		item.Path = cmp.Or(item.Path, item.text)
		paths = append(paths, item.paths()...)
	}
	return paths
}

// list is a JSON array, or one item by itself.
type list[T any] []T

// UnmarshalJSON never fails, as that of toolArgs.
func (l *list[T]) UnmarshalJSON(data []byte) error {
	var inner string
	if json.Unmarshal(data, &inner) == nil && strings.HasPrefix(inner, "[") && json.Valid([]byte(inner)) {
		data = []byte(inner)
	}
	if json.Unmarshal(data, (*[]T)(l)) != nil {
		*l = make([]T, 1)
		_ = json.Unmarshal(data, &(*l)[0])
	}
	return nil
}

// commandLine is a command given as a string, or as a list of arguments.
type commandLine struct {
	line  string // for a shell
	words string // not quoted, one after another on lines of their own
}

// UnmarshalJSON never fails, as that of toolArgs.
func (c *commandLine) UnmarshalJSON(data []byte) error {
	var words []string
	if json.Unmarshal(data, &c.line) == nil {
		c.words = c.line
	} else if json.Unmarshal(data, &words) == nil {
		c.line, c.words = quoteWords(words), strings.Join(words, "\n")
	}
	return nil
}

func quoteWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if text, err := syntax.Quote(word, syntax.LangBash); err == nil {
			quoted[i] = text
		}
	}
	return strings.Join(quoted, " ")
}

// resultText is what a tool printed, from a string or from the objects and lists in which hosts wrap it.
type resultText string

// The keys that hold a result's text. Others hold such things as the file that was edited.
var resultKeys = []string{"stdout", "stderr", "output", "result", "content", "text", "llmContent", "textResultForLlm", "error", "message"}

// UnmarshalJSON never fails, as that of toolArgs.
func (t *resultText) UnmarshalJSON(data []byte) error {
	var value any
	_ = json.Unmarshal(data, &value)
	*t = textIn(value)
	return nil
}

func textIn(value any) resultText {
	var parts []resultText
	switch value := value.(type) {
	case string:
		return resultText(value)
	case []any:
		for _, item := range value {
			parts = append(parts, textIn(item))
		}
	case map[string]any:
		for _, key := range resultKeys {
			parts = append(parts, textIn(value[key]))
		}
	}
	return joinText(parts...)
}

func joinText(parts ...resultText) resultText {
	var texts []string
	for _, part := range parts {
		if part != "" {
			texts = append(texts, string(part))
		}
	}
	return resultText(strings.Join(texts, "\n"))
}
