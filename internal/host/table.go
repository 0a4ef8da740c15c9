package host

// The order is the order of preference: the first chosen host's rules file holds the lessons.
var table = []Host{
	{
		Name: "cursor", Title: "Cursor",
		Signs:   []string{CursorRules, ".cursor"},
		Rules:   CursorRules,
		Loads:   []string{Agents, "CLAUDE.md", ".cursor/rules/*.mdc"},
		MayLoad: []string{CursorRules},
		Hooks: Hooks{
			File: ".cursor/hooks.json", Layout: Flat, Dialect: Cursor, MaxContext: 8000,
			Events: []HookEvent{
				{Event: Start, Name: "sessionStart"},
				{Event: Compact, Name: "preCompact"},
				// A hook costs about a second on Windows, so reads and searches are spared.
				{Event: Prompt, Name: "postToolUse", Matcher: "Shell|Write"},
				{Event: Stop, Name: "stop"},
				{Event: Shell, Name: "beforeShellExecution"},
			},
		},
		MCP:      MCP{File: ".cursor/mcp.json", Shape: MCPTyped},
		Settings: []string{".cursor/permissions.json", ".cursor/cli.json", ".cursor/sandbox.json"},
		Allow:    "add TOOL to the command allowlist in its settings; its sandbox reaches only the domains in .cursor/sandbox.json",
	},
	{
		Name: "windsurf", Title: "Windsurf",
		Signs: []string{WindsurfRules, ".windsurf", ".devin"},
		Rules: WindsurfRules,
		Loads: []string{WindsurfRules, Agents, "CLAUDE.md", ".devin/rules/*.md", ".windsurf/rules/*.md"},
		// 32 KiB is documented, but users have seen the cut at half of that.
		Limit: Limit{Bytes: 16_000},
		Hooks: Hooks{
			File: ".devin/hooks.v1.json", Layout: GroupedBare, Dialect: Devin, MaxContext: 8000,
			Events: []HookEvent{
				{Event: Start, Name: "SessionStart"},
				{Event: Compact, Name: "PostCompaction"},
				{Event: Prompt, Name: "UserPromptSubmit"},
				{Event: Stop, Name: "Stop"},
				{Event: Shell, Name: "PreToolUse", Matcher: "^exec$"},
			},
		},
		MCP:      MCP{File: ".devin/mcp_config.json", Shape: MCPServers},
		Settings: []string{".devin/config.json", ".devin/config.local.json", ".windsurf/hooks.json", ".windsurf/mcp_config.json"},
		Allow:    `add "Exec(TOOL)" to permissions.allow in .devin/config.json`,
	},
	{
		Name: "claude", Title: "Claude Code",
		Signs: []string{"CLAUDE.md", ".claude"},
		Rules: Agents, Importer: "CLAUDE.md",
		Loads:   []string{"CLAUDE.md|CLAUDE.local.md|" + Agents, "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/*.md"},
		Imports: true,
		Hooks: Hooks{
			File: ".claude/settings.json", Layout: Grouped, Dialect: Claude, MaxContext: 10_000,
			Events: []HookEvent{
				{Event: Start, Name: "SessionStart"},
				{Event: Stop, Name: "Stop"},
				{Event: Shell, Name: "PreToolUse", Matcher: "Bash"},
			},
		},
		MCP:      MCP{File: ".mcp.json", Shape: MCPTyped},
		Settings: []string{".claude/settings.local.json", ".claude/hooks/"},
		Allow:    `add "Bash(TOOL *)" to permissions.allow in .claude/settings.json`,
	},
	{
		Name: "codex", Title: "Codex",
		Signs: []string{".codex", "AGENTS.override.md"},
		Rules: Agents,
		Loads: []string{"AGENTS.override.md|" + Agents},
		Limit: Limit{Bytes: 32 << 10, Total: true},
		Hooks: Hooks{
			File: ".codex/hooks.json", Layout: Grouped, Dialect: Codex, MaxContext: 8000,
			Events: []HookEvent{
				{Event: Start, Name: "SessionStart"},
				{Event: Stop, Name: "Stop"},
				{Event: Shell, Name: "PreToolUse", Matcher: "Bash"},
			},
		},
		MCP:      MCP{File: ".codex/config.toml", Shape: MCPTOML},
		Settings: []string{".codex/rules/"},
		Allow:    "trust the project and its hooks; for network use `devinify init --mcp`, or set network_access = true under [sandbox_workspace_write] in .codex/config.toml",
	},
	{
		Name: "copilot", Title: "GitHub Copilot",
		Signs: []string{".github/copilot-instructions.md", ".github/instructions", ".github/hooks"},
		Rules: Agents,
		Loads: []string{Agents, "CLAUDE.md", ".github/copilot-instructions.md"},
		Hooks: Hooks{
			File: ".github/hooks/devinify.json", Layout: FlatByShell, Dialect: Copilot, MaxContext: 8000,
			Events: []HookEvent{
				{Event: Start, Name: "sessionStart"},
				{Event: Compact, Name: "preCompact"},
				{Event: Prompt, Name: "postToolUse"},
				{Event: Stop, Name: "agentStop"},
				{Event: Shell, Name: "preToolUse"},
			},
		},
		MCP:      MCP{File: ".mcp.json", Shape: MCPTyped},
		Settings: []string{".github/hooks/", ".github/mcp.json", ".vscode/mcp.json", ".vscode/settings.json"},
		Allow:    `add "TOOL": true to chat.tools.terminal.autoApprove in .vscode/settings.json`,
	},
	{
		Name: "gemini", Title: "Gemini CLI",
		Signs: []string{"GEMINI.md", ".gemini"},
		Rules: Agents, Importer: "GEMINI.md",
		Loads:   []string{"GEMINI.md"},
		Imports: true,
		Hooks: Hooks{
			File: ".gemini/settings.json", Layout: Grouped, Dialect: Gemini, MaxContext: 8000,
			Events: []HookEvent{
				{Event: Start, Name: "SessionStart"},
				{Event: Compact, Name: "PreCompress"},
				{Event: Prompt, Name: "BeforeAgent"},
				{Event: Stop, Name: "AfterAgent"},
				{Event: Shell, Name: "BeforeTool", Matcher: "run_shell_command"},
			},
		},
		MCP:      MCP{File: ".gemini/settings.json", Shape: MCPServers},
		Settings: []string{".gemini/policies/", ".agents/hooks.json", ".agents/mcp_config.json"},
		Allow:    `trust the folder, and add "run_shell_command(TOOL)" to tools.allowed in .gemini/settings.json`,
	},
	{
		Name: "opencode", Title: "OpenCode",
		Signs:    []string{"opencode.json", "opencode.jsonc", ".opencode"},
		Rules:    Agents,
		Loads:    []string{Agents + "|CLAUDE.md"},
		MCP:      MCP{File: "opencode.json", OtherFile: "opencode.jsonc", Shape: MCPOpenCode},
		Settings: []string{".opencode/plugins/", ".opencode/plugin/", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
		Allow:    `nothing by default; if you restrict its shell, add "TOOL *": "allow" to permission.bash in opencode.json`,
	},
	{
		Name: "cline", Title: "Cline",
		Signs:    []string{".clinerules", ".cline"},
		Rules:    Agents,
		Loads:    []string{Agents, CursorRules, WindsurfRules, ".clinerules", ".clinerules/*.md"},
		Settings: []string{".clinerules/hooks/", ".cline/hooks/"},
		Allow:    "turn on auto-approve for commands; in its CLI, list them in CLINE_COMMAND_PERMISSIONS",
	},
}
