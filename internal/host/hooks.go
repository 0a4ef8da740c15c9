package host

// Event is a moment at which a host calls `devinify hook`.
type Event string

// The events, named as on the command line.
const (
	Start   Event = "start"   // a conversation begins; in some hosts, also after compaction
	Prompt  Event = "prompt"  // the next chance to add context, where Compact cannot
	Compact Event = "compact" // the conversation is being summarised
	Stop    Event = "stop"    // the agent is about to end its turn
	Shell   Event = "shell"   // a shell command is about to run; registered only for the guard
)

// Dialect names the JSON that a host sends to a hook and expects back.
type Dialect string

// The dialects.
const (
	Claude  Dialect = "claude"
	Codex   Dialect = "codex" // Claude's, without "ask"
	Cursor  Dialect = "cursor"
	Devin   Dialect = "devin"
	Copilot Dialect = "copilot"
	Gemini  Dialect = "gemini"
)

// Layout is the shape of a hook file.
type Layout int

// The layouts.
const (
	Grouped     Layout = iota + 1 // {"hooks": {EVENT: [{"matcher": RE, "hooks": [{"type": "command", "command": C}]}]}}
	GroupedBare                   // Grouped without the outer "hooks"
	Flat                          // {"version": 1, "hooks": {EVENT: [{"command": C}]}}
	FlatByShell                   // Flat with "bash" and "powershell" in place of "command"
)

// Hooks says where a host keeps command hooks and how it talks to them.
type Hooks struct {
	File       string
	Layout     Layout
	Dialect    Dialect
	Events     []HookEvent
	MaxContext int // characters of added context that reach the model whole
}

// HookEvent is a host's own name for an Event.
type HookEvent struct {
	Event   Event
	Name    string
	Matcher string // the host's tools at which it fires; empty for all
}

// HookPrefix begins every hook command of ours.
const HookPrefix = "devinify hook "

// HookCommand is the command line that a host runs at an event. Hosts read
// some exit codes as "deny", so it ends in success even if devinify is missing
// or crashes, in a form that both sh and PowerShell take; cmd.exe passes the
// ending on as arguments. Codex asks for trust again if the text changes.
func (h Host) HookCommand(event Event) string {
	return HookPrefix + string(event) + " --host " + h.Name + " ; exit 0"
}

// MCPShape is the way a file lists MCP servers.
type MCPShape int

// The shapes.
const (
	MCPServers  MCPShape = iota + 1 // {"mcpServers": {NAME: {"command": C, "args": [...]}}}
	MCPTyped                        // MCPServers with "type": "stdio"
	MCPOpenCode                     // {"mcp": {NAME: {"type": "local", "command": [...], "enabled": true}}}
	MCPTOML                         // [mcp_servers.NAME] with command and args
)

// MCP says where a host finds a project's MCP servers.
type MCP struct {
	File      string
	OtherFile string // used in place of File if the project has it
	Shape     MCPShape
}
