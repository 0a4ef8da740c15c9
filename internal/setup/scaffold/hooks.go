package scaffold

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/setup/scaffold/jsonedit"
)

// writeHostFiles brings every host's hooks and MCP server in line, those of hosts that are not chosen included.
func (d *draft) writeHostFiles() {
	for _, h := range d.targets {
		for _, name := range h.HookFiles(d.root) {
			switch h.Hooks.Format {
			case host.Plugin:
				d.writePlugin(name, h)
			case host.Scripts:
				d.writeScripts(name, h)
			default:
				d.writeHooks(name, h)
			}
		}
		d.writeServer(h)
	}
}

// HookEntry is an element of an event's list, in any format.
type HookEntry struct {
	Matcher    string      `json:"matcher,omitempty"`
	Hooks      []HookEntry `json:"hooks,omitempty"`
	Type       string      `json:"type,omitempty"`
	Command    string      `json:"command,omitempty"`
	Bash       string      `json:"bash,omitempty"`
	PowerShell string      `json:"powershell,omitempty"`
}

// line is the command that a POSIX shell is given.
func (e HookEntry) line() string {
	if len(e.Hooks) > 0 {
		return e.Hooks[0].line()
	}
	return cmp.Or(e.Command, e.Bash)
}

// hookEntries are what the list for one of a host's events should have.
func (d *draft) hookEntries(h host.Host, name string) []HookEntry {
	event, wanted := d.hookEvent(h, name)
	bare, command := h.BareCommand(event.Event), h.HookCommand(event.Event)
	switch {
	case !wanted:
		return nil
	case h.Hooks.Format == host.FlatByShell:
		return []HookEntry{{Type: "command", Bash: "trap 'exit 0' EXIT; " + bare, PowerShell: bare + "; exit 0"}}
	case h.Hooks.Format != host.Flat:
		return []HookEntry{{Matcher: event.Matcher, Hooks: []HookEntry{{Type: "command", Command: command}}}}
	}
	entries := []HookEntry{{Matcher: event.Matcher, Command: command}}
	if event.Event == host.Start {
		entries = append(entries, HookEntry{Command: missingNotice(bare)})
	}
	// Cursor also runs Claude Code's hooks, from both of its files, but for those
	// whose command its own file has. So that has them, for no tool at all.
	claude, _ := host.Named("claude")
	if _, twice := d.hookEvent(claude, name); twice && h.Subproject == "" {
		entries = append(entries, HookEntry{Matcher: "^$", Command: claude.HookCommand(event.Event)})
	}
	return entries
}

// writtenByInit matches the hook lines of this and earlier versions.
var writtenByInit = plain.Pattern(`^(\\?trap 'exit 0' EXIT; )?devinify hook [a-z]+` +
	`( --project "[^"]+")? --host [a-z]+( \\?; exit 0)?$` +
	`|^if ! command -v devinify >/dev/null; then echo '[^']+'; fi$`)

// writeHooks makes a host's JSON file call devinify at the wanted events and at no others.
func (d *draft) writeHooks(name string, h host.Host) {
	needed := len(d.hookEvents(h)) > 0
	versioned := h.Hooks.Format == host.Flat || h.Hooks.Format == host.FlatByShell
	d.editJSON(name, needed, func(doc *jsonedit.Document) error {
		if needed && versioned {
			_ = doc.Add(1, "version") // the top is an object
		}
		hadHooks := doc.Has("hooks")
		for _, event := range h.Hooks.Events {
			list := []string{"hooks", event.Name}
			if h.Hooks.Format == host.GroupedBare {
				list = list[1:]
			}
			if err := d.writeHookList(doc, h, list, d.hookEntries(h, event.Name)); err != nil {
				return err
			}
		}
		if versioned && hadHooks && !doc.Has("hooks") && doc.Len() == 1 {
			doc.Remove("version")
		}
		return nil
	})
}

func (d *draft) writeHookList(doc *jsonedit.Document, h host.Host, list []string, wanted []HookEntry) error {
	found := listHooks(doc, h, list)
	// New entries go in first, so that the list keeps its place in the file.
	for _, entry := range wanted {
		if slices.ContainsFunc(found, func(hook listedHook) bool { return hook.serves(entry) }) {
			continue
		}
		if err := doc.Append(entry, list...); err != nil {
			return err
		}
	}
	for _, hook := range slices.Backward(found) {
		switch {
		case slices.ContainsFunc(wanted, hook.serves):
		case writtenByInit().MatchString(hook.line):
			doc.Remove(hook.path...)
		default:
			d.notef("%s: left `%s`, which you wrote or changed.", h.Hooks.File, hook.line)
		}
	}
	return nil
}

// listedHook is a command in a hook file that calls devinify for this project.
type listedHook struct {
	path          []string // of the command, or of its group if it is alone there
	line, matcher string
}

// serves lets a line that the user wrote for the event stand in for ours.
func (hook listedHook) serves(entry HookEntry) bool {
	if writtenByInit().MatchString(hook.line) {
		return hook.line == entry.line() && hook.matcher == entry.Matcher
	}
	return slices.Equal(host.FindHooks(hook.line), host.FindHooks(entry.line()))
}

func listHooks(doc *jsonedit.Document, h host.Host, list []string) []listedHook {
	var entries []HookEntry
	doc.Decode(&entries, list...) // what has another shape is skipped
	var found []listedHook
	for i, entry := range entries {
		path := slices.Concat(list, []string{strconv.Itoa(i)})
		if len(entry.Hooks) > 1 {
			for _, hook := range listHooks(doc, h, append(path, "hooks")) {
				found = append(found, listedHook{hook.path, hook.line, entry.Matcher})
			}
		} else if len(h.EventsIn(entry.line())) > 0 {
			found = append(found, listedHook{path, entry.line(), entry.Matcher})
		}
	}
	return found
}

// editJSON runs edit on a host's file. A file that is not needed is read only if it names devinify.
func (d *draft) editJSON(name string, needed bool, edit func(*jsonedit.Document) error) {
	f := d.openIf(name, needed)
	if f == nil {
		return
	}
	doc, err := jsonedit.Parse(f.text)
	if err == nil {
		err = edit(doc)
	}
	switch {
	case err != nil:
		d.failf("%s: %w", name, err)
	case doc.Blank():
		f.shrink("")
	default:
		f.set(doc.String())
	}
}
