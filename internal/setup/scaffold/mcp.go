package scaffold

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/setup/scaffold/jsonedit"
)

const (
	serverName = "devinify"
	serverTOML = "[mcp_servers.devinify]\ncommand = \"devinify\"\nargs = [\"mcp\"]\n"
)

type stdioServer struct {
	Type    string   `json:"type,omitempty"`
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args"    toml:"args"`
}

type openCodeServer struct {
	Type    string   `json:"type"`
	Command []string `json:"command"`
	Enabled bool     `json:"enabled"`
}

func serverPath(shape host.MCPShape) []string {
	if shape == host.MCPOpenCode {
		return []string{"mcp", serverName}
	}
	return []string{"mcpServers", serverName}
}

// registerServer adds our MCP server to a host's file, or takes it out. An entry that the user changed stays as it is.
func (d *draft) registerServer(name string, shape host.MCPShape, wanted bool) error {
	server := stdioServer{Command: "devinify", Args: []string{"mcp"}}
	switch shape {
	case host.MCPTOML:
		return d.registerTOMLServer(name, wanted)
	case host.MCPOpenCode:
		return registerJSONServer(d, name, shape, openCodeServer{"local", []string{"devinify", "mcp"}, true}, 3, wanted)
	case host.MCPTyped:
		server.Type = "stdio"
		return registerJSONServer(d, name, shape, server, 3, wanted)
	}
	return registerJSONServer(d, name, shape, server, 2, wanted)
}

func registerJSONServer[T any](d *draft, name string, shape host.MCPShape, server T, fields int, wanted bool) error {
	path := serverPath(shape)
	return d.editJSON(name, wanted, func(doc *jsonedit.Document) error {
		var found T
		switch {
		case wanted:
			return doc.Add(server, path...)
		case doc.Decode(&found, path...) && reflect.DeepEqual(found, server) && doc.Len(path...) == fields:
			doc.Remove(path...)
		case doc.Has(path...):
			d.noteChangedServer(name)
		}
		return nil
	})
}

func (d *draft) noteChangedServer(name string) {
	d.notef("%s: left the MCP server %q, which you wrote or changed.", name, serverName)
}

func (d *draft) registerTOMLServer(name string, wanted bool) error {
	f, err := d.openIf(name, wanted)
	if f == nil {
		return err
	}
	servers, err := tomlServers[map[string]any](f.text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	server, present := servers[serverName]
	switch {
	case wanted && !present:
		f.set(appendPart(f.text, serverTOML))
		if _, err := tomlServers[stdioServer](f.text); err != nil {
			return fmt.Errorf("%s lists its servers inline, so no table can be added: write each as [mcp_servers.NAME]", name)
		}
	case !wanted && present:
		if start, end, found := findLines(f.text, serverTOML); found && len(server) == 2 {
			f.shrink(cutPart(f.text, start, end))
		} else {
			d.noteChangedServer(name)
		}
	}
	return nil
}

func tomlServers[T any](text string) (map[string]T, error) {
	var parsed struct {
		Servers map[string]T `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(strings.TrimPrefix(text, byteOrderMark)), &parsed)
	return parsed.Servers, tomlError(err)
}
