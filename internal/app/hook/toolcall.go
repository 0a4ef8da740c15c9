package hook

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/proc"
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

// toolUse returns the part of an event that names a tool, and that name. Cline has an object of its own for it.
func (in input) toolUse() (use loose, name string) {
	for _, use := range append([]loose{in.whole}, in.whole.items("tool_result", "tool_call", "postToolUse", "preToolUse")...) {
		if name := use.get("tool_name", "toolName", "name").text(); name != "" {
			return use, name
		}
	}
	return in.whole, ""
}

func (in input) toolArgs() loose {
	use, _ := in.toolUse()
	args := loose{use.get("tool_input", "toolArgs", "input", "parameters").unpacked()}
	if args.value == nil {
		return use // Cursor's shell hook names no tool, and has the command at the top
	}
	return args
}

// toolCall returns the call that the event is about, or a zero one. It goes by the
// tool's name, since some hosts call a hook for every tool and editors have a "command" too.
func (in input) toolCall(windowsShell guard.Shell) toolCall {
	use, name := in.toolUse()
	args := in.toolArgs()
	cursorOutput := loose{use.get("tool_output").unpacked()}
	call := toolCall{Name: name, Output: strings.Join(append(use.texts(), cursorOutput.texts()...), "\n")}
	switch name = strings.ToLower(name); {
	case name == "write_to_process":
		call.Shell, call.Typed = shellOf(name, "", windowsShell), true
		call.Line = strings.TrimSpace(strings.ReplaceAll(args.get("text_input", "bytes_input").text(), "<CR>", "\n"))
	case isShellTool(name):
		call.Shell = shellOf(name, args.get("shell").text(), windowsShell)
		call.Line = strings.TrimSpace(commandLine(args, call.Shell))
		call.Dir = args.get("workdir", "dir_path", "directory", "working_directory", "cwd").text()
		call.Writes, call.Edits = readShellPatch(args.get("command", "cmd").lines())
	case slices.Contains(readTools, name), slices.Contains(editTools, name) && args.get("command").text() == "view":
		call.Reads, call.Output = pathsIn(args), ""
	case slices.Contains(editTools, name):
		call.Writes, call.Edits, call.Output = pathsIn(args), editsIn(args, ""), ""
		if len(call.Writes) == 0 {
			call.Writes, call.Edits = readPatch(cmp.Or(args.text(), args.get("input", "patch", "patchText", "command").lines()), "")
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

// commandLine joins a tool's commands. Cline starts each of several in the same folder,
// which only bash can say, with subshells.
func commandLine(args loose, shell guard.Shell) string {
	commands := args.items("commands")
	if len(commands) == 0 {
		command := args.get("command", "cmd")
		line := cmp.Or(args.text(), command.text(), proc.Quote(command.texts()...))
		return strings.TrimSpace(line + " " + proc.Quote(args.get("args").texts()...))
	}
	var lines []string
	for _, command := range commands {
		line := commandLine(command, shell)
		if shell == guard.Bash && len(commands) > 1 {
			line = "(\n" + line + "\n)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func pathIn(args loose) string {
	return args.get("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file").text()
}

// pathsIn lists the files of a tool that takes one or several.
func pathsIn(args loose) []string {
	paths := []string{pathIn(args)}
	for _, item := range args.items("files", "paths", "include", "replacements") {
		paths = append(paths, cmp.Or(pathIn(item), item.text()))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}
