package host

// The entries that start our MCP server.
const (
	plainServer    = `{"command": "devinify", "args": ["mcp"]}`
	typedServer    = `{"type": "stdio", "command": "devinify", "args": ["mcp"]}`
	openCodeServer = `{"type": "local", "command": ["devinify", "mcp"], "enabled": true}`
	tomlServer     = "[mcp_servers.devinify]\ncommand = \"devinify\"\nargs = [\"mcp\"]\n"
)

// MCP says where a host finds a project's MCP servers.
type MCP struct {
	File      string
	OtherFile string // used in place of File if the project has it
	Key       string // of the JSON object that lists the servers; empty for TOML
	Entry     string // ours
}
