package scaffold

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/setup/scaffold/jsonedit"
)

const serverName = "devinify"

// server is an entry in a host's list of MCP servers. Users' entries have any shape.
type server map[string]any

func readServers(mcp host.MCP, text string) (servers map[string]server, err error) {
	if mcp.Key != "" {
		doc, err := jsonedit.Parse(text)
		if err == nil {
			doc.Decode(&servers, mcp.Key) // what has another shape is skipped
		}
		return servers, err
	}
	var parsed struct {
		Servers map[string]server `toml:"mcp_servers"`
	}
	err = toml.Unmarshal([]byte(strings.TrimPrefix(text, byteOrderMark)), &parsed)
	if broken, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := broken.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return parsed.Servers, err
}

// writeServer takes a server out only where init was asked for one, since people
// also register it by hand. An entry that the user changed stays as it is.
func (d *draft) writeServer(h host.Host) {
	name := h.MCPFile(d.root)
	wanted := d.usesServer(d.ProjectConfig, name)
	if name == "" {
		if d.MCP && slices.Contains(d.Hosts, h.Name) {
			d.notef("%s takes MCP servers only from your own settings: add the command `devinify mcp` there.", h.Title)
		}
		return
	}
	if !wanted && (!d.usesServer(d.stored, name) || d.servesOthers(name)) {
		return
	}
	f := d.openIf(name, wanted)
	if f == nil {
		return
	}
	servers, err := readServers(h.MCP, f.text)
	if err != nil {
		d.failf("%s: %w", name, err)
	}
	switch found, present := servers[serverName]; {
	case wanted == present:
	case wanted:
		d.addServer(f, h.MCP)
	case !d.removeServer(f, h.MCP, found):
		d.notef("%s: left the MCP server %q, which you wrote or changed.", name, serverName)
	}
}

func (d *draft) addServer(f *file, mcp host.MCP) {
	if mcp.Key != "" {
		d.editJSON(f.name, true, func(doc *jsonedit.Document) error { return doc.Add(json.RawMessage(mcp.Entry), mcp.Key, serverName) })
		return
	}
	f.set(appendPart(f.text, mcp.Entry))
	if _, err := readServers(mcp, f.text); err != nil {
		d.failf("%s lists its servers inline, so no table can be added: write each as [mcp_servers.NAME]", f.name)
	}
}

// removeServer reports whether the entry was as addServer wrote it.
func (d *draft) removeServer(f *file, mcp host.MCP, found server) bool {
	if mcp.Key == "" {
		start, end, ours := findLines(f.text, mcp.Entry)
		if ours = ours && len(found) == 2; ours {
			f.shrink(cutPart(f.text, start, end))
		}
		return ours
	}
	var written server
	if json.Unmarshal([]byte(mcp.Entry), &written) != nil || !reflect.DeepEqual(found, written) {
		return false
	}
	d.editJSON(f.name, true, func(doc *jsonedit.Document) error {
		doc.Remove(mcp.Key, serverName)
		return nil
	})
	return true
}

// usesServer goes by file, because hosts can share one.
func (d *draft) usesServer(choices config.ProjectConfig, name string) bool {
	return choices.MCP && slices.ContainsFunc(d.targets, func(h host.Host) bool {
		return slices.Contains(choices.Hosts, h.Name) && h.MCPFile(d.root) == name
	})
}

// servesOthers reports whether the file is Cursor's list of servers at a repository's
// root, and another project that has hooks there has chosen the server too.
func (d *draft) servesOthers(name string) bool {
	cursor, _ := host.Named(host.Cursor)
	up, isCursors := strings.CutSuffix(name, cursor.MCP.File)
	if !isCursors {
		return false
	}
	hooks, _ := d.open(up + cursor.Hooks.File)
	return slices.ContainsFunc(host.FindHooks(hooks.before.text), func(hook host.FoundHook) bool {
		other := filepath.Join(d.root, up, hook.Subproject)
		choices, _ := config.At(other).Config()
		return other != d.root && choices.MCP
	})
}

// RegisteredServers returns the command lines with which a host's file starts `devinify mcp`, under any name.
func RegisteredServers(root string, h host.Host) (commands [][]string) {
	text, _ := safefile.ReadSmall(filepath.Join(root, h.MCPFile(root)), maxFileBytes)
	servers, _ := readServers(h.MCP, string(text))
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		argv := append(asWords(servers[name]["command"]), asWords(servers[name]["args"])...)
		if len(argv) > 1 && strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == "devinify" && argv[1] == "mcp" {
			commands = append(commands, argv)
		}
	}
	return commands
}

// asWords reads a string, or a list of them.
func asWords(value any) (all []string) {
	if word, ok := value.(string); ok {
		return []string{word}
	}
	list, _ := value.([]any)
	for _, item := range list {
		all = append(all, fmt.Sprint(item))
	}
	return all
}
