package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/setup/scaffold/jsonedit"
)

// hookEntry is an element of an event's list, in any layout.
type hookEntry struct {
	Matcher    string      `json:"matcher,omitempty"`
	Hooks      []hookEntry `json:"hooks,omitempty"`
	Type       string      `json:"type,omitempty"`
	Command    string      `json:"command,omitempty"`
	Bash       string      `json:"bash,omitempty"`
	PowerShell string      `json:"powershell,omitempty"`
}

func newHookEntry(h host.Host, event host.HookEvent) hookEntry {
	command := h.HookCommand(event.Event)
	switch h.Hooks.Layout {
	case host.Flat:
		return hookEntry{Matcher: event.Matcher, Command: command}
	case host.FlatByShell:
		call := h.HookCall(event.Event)
		return hookEntry{Type: "command", Bash: "trap 'exit 0' EXIT; " + call, PowerShell: call + "; exit 0"}
	}
	return hookEntry{Matcher: event.Matcher, Hooks: []hookEntry{{Type: "command", Command: command}}}
}

// writtenByInit matches the hook lines of this and earlier versions.
var writtenByInit = regexp.MustCompile(`^(\\?trap 'exit 0' EXIT; )?` + host.HookPrefix + `[a-z]+ --host [a-z]+( \\?; exit 0)?$`)

// registerHooks makes the host's hook file call devinify at the wanted events and at no others.
func (d *draft) registerHooks(name string, h host.Host, wanted []host.HookEvent) error {
	needed := len(wanted) > 0
	versioned := h.Hooks.Layout == host.Flat || h.Hooks.Layout == host.FlatByShell
	return d.editJSON(name, needed, func(doc *jsonedit.Document) error {
		if needed && versioned {
			if err := doc.Add(1, "version"); err != nil {
				return err
			}
		}
		hadHooks := doc.Has("hooks")
		for _, event := range h.Hooks.Events {
			i := slices.IndexFunc(wanted, func(e host.HookEvent) bool { return e.Name == event.Name })
			if i < 0 {
				d.removeCalls(doc, h, event, hookCalls(doc, eventList(h, event)))
			} else if err := d.registerHook(doc, h, wanted[i]); err != nil {
				return err
			}
		}
		if versioned && hadHooks && !doc.Has("hooks") && doc.Len() == 1 {
			doc.Remove("version")
		}
		return nil
	})
}

// registerHook replaces an entry that is out of date. A line that the user wrote for the event stands in for ours.
func (d *draft) registerHook(doc *jsonedit.Document, h host.Host, event host.HookEvent) error {
	list, entry := eventList(h, event), newHookEntry(h, event)
	serves := func(call hookCall) bool {
		if writtenByInit.MatchString(call.command) {
			return call.command == entry.line() && call.matcher == entry.Matcher
		}
		return call.event() == event.Event
	}
	calls := hookCalls(doc, list)
	// The new entry goes in first, so that the list keeps its place in the file.
	if !slices.ContainsFunc(calls, serves) {
		if err := doc.Append(entry, list...); err != nil {
			return err
		}
	}
	d.removeCalls(doc, h, event, slices.DeleteFunc(calls, serves))
	return nil
}

func (d *draft) removeCalls(doc *jsonedit.Document, h host.Host, event host.HookEvent, calls []hookCall) {
	for _, call := range slices.Backward(calls) {
		if !writtenByInit.MatchString(call.command) {
			d.notef("%s: left `%s`, which you wrote or changed.", h.Hooks.File, call.command)
			continue
		}
		doc.Remove(call.path...)
		if call.alone {
			doc.Remove(call.path[:len(eventList(h, event))+1]...)
		}
	}
}

// line is the command that a POSIX shell is given.
func (e hookEntry) line() string {
	if len(e.Hooks) > 0 {
		return e.Hooks[0].line()
	}
	return cmp.Or(e.Command, e.Bash)
}

// eventList is the path of an event's list of hooks.
func eventList(h host.Host, event host.HookEvent) []string {
	if h.Hooks.Layout == host.GroupedBare {
		return []string{event.Name}
	}
	return []string{"hooks", event.Name}
}

// hookCall is a command in a hook file that calls devinify.
type hookCall struct {
	path    []string
	command string
	matcher string
	alone   bool // in a group whose matcher would be left behind
}

func (c hookCall) event() host.Event {
	_, rest, _ := strings.Cut(c.command, host.HookPrefix)
	name, _, _ := strings.Cut(rest, " ")
	return host.Event(name)
}

// hookCalls finds the calls of devinify in an event's list.
func hookCalls(doc *jsonedit.Document, list []string) []hookCall {
	var calls []hookCall
	for i := range doc.Len(list...) {
		path := slices.Concat(list, []string{strconv.Itoa(i)})
		var matcher string
		doc.Decode(&matcher, append(path, "matcher")...)
		for _, key := range []string{"command", "bash"} {
			var command string
			if doc.Decode(&command, append(path, key)...) && strings.Contains(command, host.HookPrefix) {
				calls = append(calls, hookCall{path: path, command: command, matcher: matcher})
				break
			}
		}
		group := slices.Concat(path, []string{"hooks"})
		for _, call := range hookCalls(doc, group) {
			call.matcher = matcher
			call.alone = doc.Len(group...) == 1 && doc.Len(path...) > 1
			calls = append(calls, call)
		}
	}
	return calls
}

// editJSON runs edit on a host's file. A file that is not needed is read only if it names devinify.
func (d *draft) editJSON(name string, needed bool, edit func(*jsonedit.Document) error) error {
	f, err := d.openIf(name, needed)
	if f == nil {
		return err
	}
	doc, err := jsonedit.Parse(f.text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	before := doc.String()
	if err := edit(doc); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	switch after := doc.String(); {
	case after == before:
	case doc.Len() == 0 && !doc.HasComments():
		f.shrink("")
	default:
		f.set(after)
	}
	return nil
}

// openIf opens a file that is needed, or that may hold something of ours to take out. Otherwise it returns nil.
func (d *draft) openIf(name string, needed bool) (*file, error) {
	if needed {
		return d.open(name)
	}
	if f, ok := d.existing(name); ok && strings.Contains(f.text, "devinify") {
		return f, nil
	}
	return nil, nil
}
