package host

import (
	"fmt"
	"os"
	"slices"

	"github.com/devinify/devinify/internal/base/plain"
)

// Event is a moment at which a host calls `devinify hook`.
type Event string

// The events, named as on the command line.
const (
	Start   Event = "start"   // a conversation or a subagent begins; in some hosts, also after compaction
	Prompt  Event = "prompt"  // the next chance to add context: after a tool, or at the user's prompt
	Compact Event = "compact" // the conversation is being summarised
	Stop    Event = "stop"    // the agent is about to end its turn
	Tool    Event = "tool"    // a command or an edit is about to run: the lessons judge it
	Shell   Event = "shell"   // Tool with the guard as well
)

// Format is the way a host is told about hooks.
type Format int

// The formats.
const (
	Grouped     Format = iota + 1 // {"hooks": {EVENT: [{"matcher": RE, "hooks": [{"type": "command", "command": C}]}]}}
	GroupedBare                   // Grouped without the outer "hooks"
	Flat                          // {"version": 1, "hooks": {EVENT: [{"command": C}]}}
	FlatByShell                   // Flat with "bash" and "powershell" in place of "command"
	Plugin                        // a JavaScript module of ours
	Scripts                       // a folder of executables, each named for its event
)

// Hooks says where a host keeps hooks and how it talks to them.
type Hooks struct {
	File   string // for Scripts, the folder
	Format Format
	Events []HookEvent

	OtherFile   string // used in place of File where a file stands in its folder's way
	LocalFile   string // an uncommitted twin of File, which the host also finds from a subfolder
	DirVariable string // the variable in which it tells a hook the folder that it was started in
	Enable      string // what a person does if the hooks never run

	// Strict is set if any failing exit code of a hook in File can block a
	// tool. Elsewhere only 2 does, which neither devinify nor a shell that lacks it gives.
	Strict bool

	MaxContext int // characters of added context that reach the model whole
	MaxTurns   int // turns in a row that a stop hook may force; zero if no limit is known
}

// HookEvent is a host's own name for an Event.
type HookEvent struct {
	Event   Event
	Name    string
	Matcher string // the host's tools at which it fires; empty for all
}

// Registered returns the hooks that init registers. With the guard, Shell takes the place of Tool.
func (h Hooks) Registered(memory, guard bool) []HookEvent {
	var events []HookEvent
	for _, e := range h.Events {
		if e.Event == Tool && guard {
			e.Event = Shell
		}
		if memory || e.Event == Shell {
			events = append(events, e)
		}
	}
	return events
}

// HookPrefix begins the command of every hook of ours.
const HookPrefix = "devinify hook "

// BareCommand is the command of a hook, with nothing around it for a shell.
func (h Host) BareCommand(event Event) string {
	if h.Subproject != "" {
		return fmt.Sprintf(`%s%s --project "%s" --host %s`, HookPrefix, event, h.Subproject, h.Name)
	}
	return HookPrefix + string(event) + " --host " + h.Name
}

// FoundHook is a hook's command, as it was found in a file.
type FoundHook struct {
	Event      Event
	Subproject string
}

var hookPattern = plain.Pattern(HookPrefix + `(\w+)(?: --project \\*"([^"\\]+))?`)

// FindHooks finds the hooks in a command line, or in the text of a hook file.
func FindHooks(text string) (found []FoundHook) {
	for _, match := range hookPattern().FindAllStringSubmatch(text, -1) {
		found = append(found, FoundHook{Event(match[1]), match[2]})
	}
	return found
}

// EventsIn returns, each once, the events of the hooks in text that serve this project.
func (h Host) EventsIn(text string) (events []string) {
	for _, hook := range FindHooks(text) {
		if hook.Subproject == h.Subproject && !slices.Contains(events, string(hook.Event)) {
			events = append(events, string(hook.Event))
		}
	}
	return events
}

// HookCommand is the command line that a host runs at an event.
//
// For a POSIX shell devinify must be the last command, because Cursor's CLI
// appends the input as a here-document. For a strict host the line must also
// succeed where devinify is missing. A POSIX shell sets the trap and passes
// "; exit 0" on as arguments; PowerShell skips the trap, and runs the exit.
func (h Host) HookCommand(event Event) string {
	if !h.Hooks.Strict {
		return h.BareCommand(event)
	}
	return fmt.Sprintf(`\trap 'exit 0' EXIT; %s \; exit 0`, h.BareCommand(event))
}

// RunVariable names the folder of the `devinify run` that has started this process.
const RunVariable = "DEVINIFY_RUN"

// ConversationVariable sets the conversation's ID in any host.
const ConversationVariable = "DEVINIFY_CONVERSATION"

// Conversation returns the ID of the conversation that runs this process, as its hooks are given it, or "".
func Conversation() string {
	for _, name := range ConversationVariables() {
		if id := os.Getenv(name); id != "" {
			return id
		}
	}
	return ""
}

// ConversationVariables lists the variables that Conversation reads, in order.
// Editors come last, since another host can be started in an editor's terminal.
func ConversationVariables() []string {
	names := []string{ConversationVariable}
	for _, h := range slices.Backward(table) {
		names = append(names, h.Variables...)
	}
	return names
}
