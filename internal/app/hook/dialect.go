package hook

import (
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/safety/guard"
)

// dialect is how one host wants to be answered, and what it does with an answer.
type dialect struct {
	reply func(message) reply

	asks            bool // it puts an "ask" to the user
	allows          bool // an "allow" skips its own prompt
	contextBefore   bool // text added before a tool reaches the model
	onlyAtTools     bool // text added at the start or at the user's prompt may not
	subagentAtTools bool // the same, but only for a subagent

	windowsShell guard.Shell // what its shell tool runs on Windows
}

var dialects = map[host.Dialect]dialect{
	host.Claude:   {reply: claudeReply, asks: true, allows: true, contextBefore: true},
	host.Codex:    {reply: claudeReply, contextBefore: true, windowsShell: guard.PowerShell},
	host.Qwen:     {reply: decisionReply("deny"), asks: true, subagentAtTools: true, windowsShell: guard.Cmd},
	host.OpenCode: {reply: claudeReply, windowsShell: guard.PowerShell},
	host.Cursor:   {reply: cursorReply, asks: true, windowsShell: guard.PowerShell},
	host.Devin:    {reply: decisionReply("block"), windowsShell: guard.PowerShell},
	host.Gemini:   {reply: decisionReply("deny"), windowsShell: guard.PowerShell},
	host.Copilot:  {reply: copilotReply, asks: true, allows: true, contextBefore: true, windowsShell: guard.PowerShell},
	host.Cline:    {reply: clineReply, contextBefore: true, onlyAtTools: true, windowsShell: guard.PowerShell},
}

// message is an answer in no host's dialect.
type message struct {
	event      string // the host's name for it
	eventGiven bool   // the host's input named it

	context    string // for the model to read
	permission string // "allow", "ask" or "deny"
	reason     string // for the permission
	followup   string // the prompt of one more turn
}

func claudeReply(m message) reply {
	if m.followup != "" {
		return reply{fields: fields{Decision: "block", Reason: m.followup}}
	}
	return reply{Nested: &nested{m.event, fields{Context: m.context, Permit: m.permission, PermissionReason: m.reason}}}
}

// decisionReply is for hosts that have one word, both to refuse a tool and to refuse to stop.
func decisionReply(refuse string) func(message) reply {
	return func(m message) reply {
		switch {
		case m.followup != "":
			return reply{fields: fields{Decision: refuse, Reason: m.followup}}
		case m.permission == guard.Deny.String():
			return reply{fields: fields{Decision: refuse, Reason: m.reason}}
		case m.permission != "":
			return reply{fields: fields{Decision: m.permission, Reason: m.reason}}
		}
		return reply{Nested: &nested{m.event, fields{Context: m.context}}}
	}
}

func cursorReply(m message) reply {
	return reply{CursorContext: m.context, Followup: m.followup, Permission: m.permission, UserMessage: m.reason, AgentMessage: m.reason}
}

// copilotReply answers both runtimes that read Copilot's hook file. Its CLI wants the
// fields at the top; VS Code's own, which names the event in its input, wants them nested.
func copilotReply(m message) reply {
	f := fields{Context: m.context, Permit: m.permission, PermissionReason: m.reason}
	if m.followup != "" {
		f.Decision, f.Reason = "block", m.followup
	}
	if !m.eventGiven {
		return reply{fields: f}
	}
	return reply{fields: f, Nested: &nested{m.event, f}}
}

func clineReply(m message) reply {
	if m.followup != "" {
		return reply{}
	}
	cancel := m.permission != ""
	return reply{Cancel: &cancel, ClineError: m.reason, ClineContext: m.context}
}
