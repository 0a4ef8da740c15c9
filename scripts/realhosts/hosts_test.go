//go:build realhosts

// Package realhosts runs devinify inside real agent hosts, and looks at what
// reaches the model. That proves the wiring, not that a model obeys the rules.
// scripts/real-hosts installs the hosts and runs these tests with no network.
package realhosts

import (
	"net/http"
	"os"
	"runtime"
	"strings"
)

// realHost says how to start a host, and how a model calls its tools. URL stands for the model's.
type realHost struct {
	name     string
	settings map[string]string // files in the user's home
	env      []string
	login    []string // arguments of a run that comes first
	argv     []string // the program is node, or is below node_modules
	// keptOpen is a script that runs the program $0 until ~/finished exists, for a host that otherwise ends before its stop hook can act.
	keptOpen string
	// backend stands between the host and the model, for a host that does not talk to a model itself.
	backend func(*model) http.Handler

	shell    func(command string) turn
	read     func(path string) turn
	write    func(path, text string) turn
	edit     func(path, old, text string) turn // nil if the host only writes files whole
	mcpBrief []turn
	subagent turn

	// The host's own limits.
	rootOnly      bool // it reads its settings only in the folder where it starts
	briefAt       int  // the first request that can hold a hook's text
	denialEndsRun bool
	noStop        bool // no hook can send the agent back
	compacts      bool // it compacts when the model reports a long conversation
}

var platform = "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

func call(tool string, arguments args) turn { return turn{tool: tool, arguments: arguments} }

func shellTool(name string) func(string) turn {
	return func(command string) turn { return call(name, args{"command": command, "description": "a step"}) }
}

func readTool(name, pathKey string) func(string) turn {
	return func(path string) turn { return call(name, args{pathKey: path}) }
}

func writeTool(name, pathKey, textKey string) func(string, string) turn {
	return func(path, text string) turn { return call(name, args{pathKey: path, textKey: text}) }
}

func editTool(name, pathKey, oldKey, newKey string) func(string, string, string) turn {
	return func(path, old, text string) turn { return call(name, args{pathKey: path, oldKey: old, newKey: text}) }
}

func subagentTask(kind string) args {
	return args{"description": "a task", "prompt": "Look around", "subagent_type": kind, "run_in_background": false}
}

func codexShell(command string) turn { return call("exec_command", args{"cmd": command}) }

func codexPatch(change string) turn {
	return codexShell("apply_patch <<'END'\n*** Begin Patch\n*** " + change + "\n*** End Patch\nEND")
}

func geminiEdit(path, old, text string) turn {
	return call("replace", args{"file_path": path, "old_string": old, "new_string": text, "instruction": "a step"})
}

var hosts = []realHost{
	{
		name: "cursor", compacts: true, backend: newCursorBackend,
		env:  []string{"CURSOR_BACKEND_URL=URL"},
		argv: []string{"node", os.Getenv("DEVINIFY_CURSOR_SCRIPT"), "hello"},

		shell: shellTool("shell"), read: readTool("read", "path"), write: writeTool("write", "path", "text"),
		mcpBrief: []turn{call("mcp", args{"tool": "brief"})},
	},
	{
		name: "claude",
		env:  []string{"ANTHROPIC_BASE_URL=URL", "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		argv: []string{"@anthropic-ai/claude-code-" + platform + "/claude", "--allowedTools", "Bash,Read,Write,Edit,mcp__devinify", "-p", "hello"},

		shell: shellTool("Bash"), read: readTool("Read", "file_path"), write: writeTool("Write", "file_path", "content"),
		edit:     editTool("Edit", "file_path", "old_string", "new_string"),
		mcpBrief: []turn{call("ToolSearch", args{"query": "select:mcp__devinify__brief"}), call("mcp__devinify__brief", args{})},
		subagent: call("Agent", subagentTask("general-purpose")),
	},
	{
		name: "codex", compacts: true,
		settings: map[string]string{".codex/config.toml": `model = "mock"
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "URL/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
`},
		env:  []string{"MOCK_KEY=dummy"},
		argv: []string{".bin/codex", "exec", "--trust", "--dangerously-bypass-hook-trust", "hello"},

		shell: codexShell,
		read:  func(path string) turn { return codexShell("cat " + path) },
		write: func(path, text string) turn { return codexPatch("Add File: " + path + "\n+" + text) },
		edit: func(path, old, text string) turn {
			return codexPatch("Update File: " + path + "\n@@\n-" + old + "\n+" + strings.ReplaceAll(text, "\n", "\n+"))
		},
		mcpBrief: []turn{{tool: "brief", namespace: "mcp__devinify", arguments: args{}}},
	},
	{
		name: "copilot",
		env: []string{
			"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=URL/v1", "COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=mock", "COPILOT_ALLOW_ALL=true",
		},
		argv: []string{"@github/copilot-" + platform + "/copilot", "-p", "hello"},

		shell: shellTool("bash"), read: readTool("view", "path"), write: writeTool("create", "path", "file_text"),
		edit:     editTool("edit", "path", "old_str", "new_str"),
		mcpBrief: []turn{call("devinify-brief", args{})},
	},
	{
		name: "gemini", rootOnly: true,
		settings: map[string]string{
			".gemini/settings.json": `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`,
		},
		env:  []string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=URL", "GEMINI_CLI_TRUST_WORKSPACE=true"},
		argv: []string{".bin/gemini", "-m", "gemini-2.5-pro", "--yolo", "-p", "hello"},

		shell: shellTool("run_shell_command"), read: readTool("read_file", "file_path"), write: writeTool("write_file", "file_path", "content"),
		edit:     geminiEdit,
		mcpBrief: []turn{call("mcp_devinify_brief", args{})},
	},
	{
		name: "qwen", rootOnly: true,
		settings: map[string]string{".qwen/settings.json": `{"privacy":{"usageStatisticsEnabled":false},"memory":{"enableManagedAutoMemory":false}}`},
		env:      []string{"OPENAI_API_KEY=dummy", "OPENAI_BASE_URL=URL/v1", "OPENAI_MODEL=mock"},
		argv:     []string{".bin/qwen", "--auth-type", "openai", "--yolo", "-p", "hello"},

		shell: shellTool("run_shell_command"), read: readTool("read_file", "file_path"), write: writeTool("write_file", "file_path", "content"),
		edit: editTool("edit", "file_path", "old_string", "new_string"),
		mcpBrief: []turn{
			call("tool_search", args{"query": "select:mcp__devinify__brief"}),
			call("tool_call", args{"name": "mcp__devinify__brief", "arguments": args{}}),
		},
		subagent: call("agent", subagentTask("general-purpose")),
	},
	{
		name: "opencode", compacts: true,
		settings: map[string]string{".config/opencode/opencode.json": `{"model":"mock/mock","provider":{"mock":{"npm":"@ai-sdk/openai-compatible",
			"options":{"baseURL":"URL/v1","apiKey":"dummy"},"models":{"mock":{"limit":{"context":200000,"output":8000}}}}}}`},
		env:  []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true"},
		argv: []string{"opencode-" + platform + "/bin/opencode", "run", "hello"},
		keptOpen: `"$0" serve --port 4096 > ~/log & until grep -q listening ~/log; do sleep 0.2; done
			"$0" run --attach http://127.0.0.1:4096 --dir "$PWD" hello; until [ -e ~/finished ]; do sleep 0.2; done`,

		shell: shellTool("bash"), read: readTool("read", "filePath"), write: writeTool("write", "filePath", "content"),
		edit:     editTool("edit", "filePath", "oldString", "newString"),
		mcpBrief: []turn{call("devinify_brief", args{})},
		subagent: call("task", subagentTask("general")),
	},
	{
		name: "cline", briefAt: 1, denialEndsRun: true, noStop: true,
		login: []string{"auth", "-p", "openai-compatible", "-k", "dummy", "-m", "mock", "-b", "URL/v1"},
		argv:  []string{"@cline/cli-" + platform + "/bin/cline", "--act", "--auto-approve", "true", "say hello"},

		shell: func(command string) turn { return call("run_commands", args{"commands": []string{command}}) },
		read:  func(path string) turn { return call("read_files", args{"files": []args{{"path": path}}}) },
		edit:  editTool("editor", "path", "old_text", "new_text"),
		write: writeTool("editor", "path", "new_text"),
	},
}
