package scaffold

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/host"
	"github.com/devinify/devinify/internal/scaffold/jsonedit"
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
		return hookEntry{Type: "command", Bash: command, PowerShell: command}
	}
	return hookEntry{Matcher: event.Matcher, Hooks: []hookEntry{{Type: "command", Command: command}}}
}

// registerHooks makes the host's hook file call devinify at the wanted events and at no others.
func (d *draft) registerHooks(h host.Host, wanted func(host.Event) bool) error {
	needed := slices.ContainsFunc(h.Hooks.Events, func(e host.HookEvent) bool { return wanted(e.Event) })
	versioned := h.Hooks.Layout == host.Flat || h.Hooks.Layout == host.FlatByShell
	return d.editJSON(h.Hooks.File, needed, func(doc *jsonedit.Document) error {
		if needed && versioned {
			if err := doc.Add(1, "version"); err != nil {
				return err
			}
		}
		hadHooks := doc.Has("hooks")
		for _, event := range h.Hooks.Events {
			if err := d.registerHook(doc, h, event, wanted(event.Event)); err != nil {
				return err
			}
		}
		if versioned && hadHooks && !doc.Has("hooks") && doc.Len() == 1 {
			doc.Remove("version")
		}
		return nil
	})
}

func (d *draft) registerHook(doc *jsonedit.Document, h host.Host, event host.HookEvent, wanted bool) error {
	list := eventList(h, event)
	calls := hookCalls(doc, list, host.HookPrefix+string(event.Event))
	if wanted && len(calls) == 0 {
		return doc.Append(newHookEntry(h, event), list...)
	}
	if wanted {
		return nil
	}
	for _, call := range slices.Backward(calls) {
		if call.command != h.HookCommand(event.Event) {
			d.notef("%s: left `%s`, which you wrote or changed.", h.Hooks.File, call.command)
			continue
		}
		doc.Remove(call.path...)
		if group := call.path[:len(list)+1]; call.alone {
			doc.Remove(group...)
		}
	}
	return nil
}

// eventList is the path of an event's list of hooks.
func eventList(h host.Host, event host.HookEvent) []string {
	if h.Hooks.Layout == host.GroupedBare {
		return []string{event.Name}
	}
	return []string{"hooks", event.Name}
}

type hookCall struct {
	path    []string
	command string
	alone   bool // in a group whose matcher would be left behind
}

// hookCalls finds the commands in an event's list that contain text.
func hookCalls(doc *jsonedit.Document, list []string, text string) []hookCall {
	var calls []hookCall
	for i := range doc.Len(list...) {
		path := slices.Concat(list, []string{strconv.Itoa(i)})
		for _, key := range []string{"command", "bash"} {
			var command string
			if doc.Decode(&command, append(path, key)...) && strings.Contains(command, text) {
				calls = append(calls, hookCall{path: path, command: command})
				break
			}
		}
		group := slices.Concat(path, []string{"hooks"})
		for _, call := range hookCalls(doc, group, text) {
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
