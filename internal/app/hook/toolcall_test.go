package hook

import (
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/safety/guard"
)

func TestToolCallsOfEachHost(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the shell depends on the dialect there")
	}
	const patch = `*** Begin Patch\n*** Update File: a.go\n*** Move to: b.go\n@@\n+x\n*** Delete File: c d.go\n*** End Patch`
	patched, file := []string{"a.go", "b.go", "c d.go"}, []string{"a.go"}
	for text, want := range map[string]toolCall{
		// Claude Code
		`{"tool_name":"Bash","tool_input":{"command":"make"},"tool_response":{"stdout":"out","stderr":"err","interrupted":false}}`: {Line: "make", Output: "out\nerr"},
		`{"tool_name":"Bash","tool_input":{"command":"make"},"error":"Exit code 3\nerr"}`:                                          {Line: "make", Output: "Exit code 3\nerr"},
		`{"tool_name":"PowerShell","tool_input":{"command":"dir"}}`:                                                                {Line: "dir", Shell: guard.PowerShell},
		`{"tool_name":"Read","tool_input":{"file_path":"a.go"}}`:                                                                   {Reads: file},
		`{"tool_name":"Write","tool_input":{"file_path":"a.go"},"tool_response":{"content":"text"}}`:                               {Writes: file},
		`{"tool_name":"NotebookEdit","tool_input":{"notebook_path":"a.go"}}`:                                                       {Writes: file},
		`{"tool_name":"mcp__x__run_shell","tool_input":{"command":"rm"},"tool_response":[{"type":"text","text":"out"}]}`:           {Output: "out"},
		// Codex
		`{"tool_name":"Bash","tool_input":{"command":["bash","-lc","a b"],"workdir":"src"},"tool_response":"out"}`: {Line: "bash -lc 'a b'", Dir: "src", Output: "out"},
		`{"tool_name":"apply_patch","tool_input":{"command":"` + patch + `"}}`:                                     {Writes: patched},
		`{"tool_name":"Bash","tool_input":{"command":"apply_patch <<E\n*** Add File: a.go\nE"}}`:                   {Line: "apply_patch <<E\n*** Add File: a.go\nE", Writes: file},
		`{"tool_name":"Bash","tool_input":{"command":"cat <<E\n*** Add File: a.go\nE"}}`:                           {Line: "cat <<E\n*** Add File: a.go\nE"},
		// Copilot's CLI, by its own file and by Claude Code's, and VS Code
		`{"toolName":"bash","toolArgs":"{\"command\":\"make\"}","toolResult":{"textResultForLlm":"out"}}`:  {Line: "make", Output: "out"},
		`{"toolName":"apply_patch","toolArgs":"` + patch + `"}`:                                            {Writes: patched},
		`{"toolName":"str_replace_editor","toolArgs":{"command":"view","path":"a.go"}}`:                    {Reads: file},
		`{"tool_name":"Bash","tool_input":{"command":"make"},"tool_result":{"text_result_for_llm":"out"}}`: {Line: "make", Output: "out"},
		`{"tool_name":"multi_replace_string_in_file","tool_input":{"replacements":[{"filePath":"a.go"}]}}`: {Writes: file},
		// Gemini CLI, Qwen Code and OpenCode
		`{"tool_name":"run_shell_command","tool_input":{"command":"make","dir_path":"src"},"tool_response":{"llmContent":"out"}}`: {Line: "make", Dir: "src", Output: "out"},
		`{"tool_name":"read_many_files","tool_input":{"include":["a.go"]}}`:                                                       {Reads: file},
		`{"tool_name":"apply_patch","tool_input":{"patchText":"` + patch + `"}}`:                                                  {Writes: patched},
		// Cursor
		`{"command":"make"}`: {Line: "make"},
		`{"tool_name":"Shell","tool_input":{"command":"make"},"tool_output":"{\"output\":\"a\\nb\",\"exitCode\":0}"}`: {Line: "make", Output: "a\nb"},
		`{"tool_name":"Shell","tool_input":{"command":"make"},"error_message":"err"}`:                                 {Line: "make", Output: "err"},
		// Windsurf
		`{"tool_name":"write_to_process","tool_input":{"bytes_input":"make<CR>"}}`:                  {Line: "make", Typed: true},
		`{"tool_name":"get_output","tool_input":{"shell_id":"1"},"tool_response":{"output":"out"}}`: {Output: "out"},
		// Cline's CLI and extension
		`{"tool_call":{"name":"run_commands","input":{"commands":["cd a",{"command":"rm","args":["b c"]}]}}}`:            {Line: "(\ncd a\n)\n(\nrm 'b c'\n)"},
		`{"tool_result":{"name":"run_commands","input":{"commands":"make"},"output":[{"query":"make","result":"out"}]}}`: {Line: "make", Output: "out"},
		`{"tool_call":{"name":"read_files","input":{"files":[{"path":"a.go"}]}}}`:                                        {Reads: file},
		`{"preToolUse":{"toolName":"run_commands","parameters":{"commands":"[\"make\"]"}}}`:                              {Line: "make"},
		`{"preToolUse":{"toolName":"replace_in_file","parameters":{"path":"a.go"}}}`:                                     {Writes: file},
		`{"tool_call":{"name":"run_commands","input":{"shell":"pwsh","commands":["dir","make"]}}}`:                       {Line: "dir\nmake", Shell: guard.PowerShell},
		// A field of an odd type hides no other.
		`{"status":1,"tool_name":"Bash","tool_input":{"path":7,"files":3,"command":"make"}}`: {Line: "make"},
	} {
		got := readInput(t.Context(), strings.NewReader(text)).toolCall(guard.Bash)
		got.Name, got.Edits = "", nil
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}

func TestOnlyASubagentHasAnAgentID(t *testing.T) {
	for text, want := range map[string]string{
		`{"session_id":"1","agent_id":"a"}`:                    "a",
		`{"taskId":"1","agent_id":"a","parent_agent_id":null}`: "",
		`{"taskId":"1","agent_id":"a","parent_agent_id":"b"}`:  "a",
	} {
		if got := readInput(t.Context(), strings.NewReader(text)).AgentID; got != want {
			t.Errorf("%s: %q, want %q", text, got, want)
		}
	}
}

func TestEveryHostCanBeAnsweredAndDenied(t *testing.T) {
	for _, h := range host.All() {
		answering := &handler{host: h, dialect: dialects[h.Name], event: host.Tool}
		if answering.dialect.reply == nil {
			t.Fatalf("%s has no dialect", h.Name)
		}
		denial := answering.encode(message{permission: "deny", reason: "the reason"})
		if !strings.Contains(string(denial), "the reason") {
			t.Errorf("%s is denied with %s", h.Name, denial)
		}
		if h.Skills == "" || h.Hooks.Enable == "" || len(h.Hooks.Registered(false, true)) == 0 || h.Hooks.MaxContext == 0 {
			t.Errorf("%s lacks a folder for skills, advice on its hooks, a hook for the guard or a limit", h.Name)
		}
	}
}
