package host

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
