package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard"
)

// message is an answer in no host's dialect.
type message struct {
	context    string // for the model to read
	permission string // "allow", "ask" or "deny"
	reason     string // for the permission
	arguments  string // JSON for the tool, in place of what the model gave
	followup   string // the prompt of one more turn
}

// dialect is how one host wants to be answered, and what it does with an answer.
type dialect struct {
	reply func(h *handler, m message) reply

	asks            bool // it can put an "ask" to the user
	allows          bool // an "allow" skips its own prompt
	contextBefore   bool // text added before a tool reaches the model
	onlyAtTools     bool // text added at the start or at the user's prompt may not
	subagentAtTools bool // the same, but only for a subagent

	windowsShell guard.Shell // what its shell tool runs on Windows
}

var dialects = map[string]dialect{
	"claude":   {reply: claudeReply, asks: true, allows: true, contextBefore: true},
	"codex":    {reply: claudeReply, contextBefore: true, windowsShell: guard.PowerShell},
	"qwen":     {reply: decisionReply("deny"), asks: true, subagentAtTools: true, windowsShell: guard.Cmd},
	"opencode": {reply: claudeReply, windowsShell: guard.PowerShell},
	"cursor":   {reply: cursorReply, asks: true, windowsShell: guard.PowerShell},
	"windsurf": {reply: decisionReply("block"), windowsShell: guard.PowerShell},
	"gemini":   {reply: decisionReply("deny"), windowsShell: guard.PowerShell},
	"copilot":  {reply: copilotReply, asks: true, allows: true, contextBefore: true, windowsShell: guard.PowerShell},
	"cline":    {reply: clineReply, contextBefore: true, onlyAtTools: true, windowsShell: guard.PowerShell},
}

// reply has the fields of every dialect. Each host is sent only its own, since some refuse any other.
type reply struct {
	fields
	Nested *nested `json:"hookSpecificOutput,omitempty"`

	CursorContext string `json:"additional_context,omitempty"`
	Followup      string `json:"followup_message,omitempty"`
	Permission    string `json:"permission,omitempty"`
	UserMessage   string `json:"user_message,omitempty"`
	AgentMessage  string `json:"agent_message,omitempty"`

	CursorInput  json.RawMessage `json:"updated_input,omitempty"`
	CopilotInput json.RawMessage `json:"modifiedArgs,omitempty"`

	Cancel       *bool  `json:"cancel,omitempty"`
	ClineContext string `json:"contextModification,omitempty"`
	ClineError   string `json:"errorMessage,omitempty"`
}

// fields are those that stand at the top for one host, and nested for another.
type fields struct {
	Context          string `json:"additionalContext,omitempty"`
	Decision         string `json:"decision,omitempty"`
	Reason           string `json:"reason,omitempty"`
	Permit           string `json:"permissionDecision,omitempty"`
	PermissionReason string `json:"permissionDecisionReason,omitempty"`
}

type nested struct {
	Event string `json:"hookEventName"`
	fields
	Input       json.RawMessage `json:"updatedInput,omitempty"`
	GeminiInput json.RawMessage `json:"tool_input,omitempty"`
}

// encode puts a message in the caller's dialect.
func (h *handler) encode(m message) []byte {
	if m == (message{}) {
		return nil
	}
	var text bytes.Buffer
	_ = plain.JSONEncoder(&text).Encode(h.dialect.reply(h, m)) // strings into memory cannot fail
	return text.Bytes()
}

// nest labels the fields with the host's name for the event: that of the input, or else the first in its table.
func (h *handler) nest(f fields) *nested {
	events := h.host.Hooks.Registered(true, h.event == host.Shell)
	first := max(0, slices.IndexFunc(events, func(e host.HookEvent) bool { return e.Event == h.event }))
	return &nested{Event: cmp.Or(h.EventName, events[first].Name), fields: f}
}

func (m message) fields() fields {
	if m.followup != "" {
		return fields{Decision: "block", Reason: m.followup}
	}
	return fields{Context: m.context, Permit: m.permission, PermissionReason: m.reason}
}

func claudeReply(h *handler, m message) reply {
	if m.followup != "" {
		return reply{fields: m.fields()}
	}
	r := reply{Nested: h.nest(m.fields())}
	r.Nested.Input = []byte(m.arguments)
	return r
}

// decisionReply is for hosts that have one word, both to refuse a tool and to refuse to stop.
func decisionReply(refuse string) func(*handler, message) reply {
	return func(h *handler, m message) reply {
		switch {
		case m.followup != "", m.permission == guard.Deny.String():
			return reply{fields: fields{Decision: refuse, Reason: m.followup + m.reason}}
		case m.arguments != "":
			return reply{Nested: &nested{Event: h.EventName, GeminiInput: []byte(m.arguments)}}
		case m.permission != "":
			return reply{fields: fields{Decision: m.permission, Reason: m.reason}}
		}
		return claudeReply(h, m)
	}
}

func cursorReply(_ *handler, m message) reply {
	return reply{
		CursorContext: m.context, Followup: m.followup, CursorInput: []byte(m.arguments),
		Permission: m.permission, UserMessage: m.reason, AgentMessage: m.reason,
	}
}

// copilotReply answers both runtimes that read Copilot's hook file. Its CLI wants the
// fields at the top; VS Code's own, which names the event in its input, wants them nested.
func copilotReply(h *handler, m message) reply {
	r := reply{fields: m.fields(), CopilotInput: []byte(m.arguments)}
	if h.EventName != "" {
		r.Nested = h.nest(r.fields)
	}
	return r
}

func clineReply(_ *handler, m message) reply {
	return reply{Cancel: new(m.permission != ""), ClineError: m.reason, ClineContext: m.context}
}

// asksAPerson reports whether the event shows that an "ask" will be put to someone. Elsewhere it may count as a yes.
func (h *handler) asksAPerson() bool {
	if h.host.Name == host.Cursor {
		// Only its hook for shell commands can ask, and that names no tool.
		return h.inCursorEditor() && h.ToolName == ""
	}
	return h.dialect.asks
}

// takesContext reports whether text that is added at this start or prompt event reaches the model.
func (h *handler) takesContext() bool {
	onlyAtTools := h.dialect.onlyAtTools || h.dialect.subagentAtTools && h.AgentID != ""
	_, tool := h.toolUse()
	return !onlyAtTools || tool != ""
}
