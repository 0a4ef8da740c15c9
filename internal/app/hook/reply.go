package hook

import (
	"bytes"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard"
)

// reply has the fields of every dialect. Each host is sent only its own, since some refuse any other.
type reply struct {
	fields
	Nested *nested `json:"hookSpecificOutput,omitempty"`

	CursorContext string `json:"additional_context,omitempty"`
	Followup      string `json:"followup_message,omitempty"`
	Permission    string `json:"permission,omitempty"`
	UserMessage   string `json:"user_message,omitempty"`
	AgentMessage  string `json:"agent_message,omitempty"`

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
}

func (r reply) encode() []byte {
	if r == (reply{}) {
		return nil
	}
	var text bytes.Buffer
	encoder := plain.JSONEncoder(&text)
	_ = encoder.Encode(r) // strings into memory cannot fail
	return text.Bytes()
}

func (c *call) dialect() dialect { return dialects[c.host.Hooks.Dialect] }

// send puts a message in the caller's dialect.
func (c *call) send(event host.Event, m message) reply {
	if m == (message{}) {
		return reply{}
	}
	m.event, m.eventGiven = c.eventName(event), c.EventName != ""
	return c.dialect().reply(m)
}

// eventName is the host's name for the event that is being answered. If the
// input does not say, it is the first in the table that is, or is not, about tools.
func (c *call) eventName(event host.Event) string {
	if c.EventName != "" {
		return c.EventName
	}
	atTool := event == host.Tool || c.use().Name != ""
	for _, e := range c.host.Hooks.Events {
		if e.Event == event && (e.Matcher != "") == atTool {
			return e.Name
		}
	}
	return "UserPromptSubmit"
}

// addContext gives the model text to read.
func (c *call) addContext(event host.Event, text string) reply {
	return c.send(event, message{context: text})
}

// keepGoing gives the model one more turn, with text as its prompt.
func (c *call) keepGoing(text string) reply { return c.send(host.Stop, message{followup: text}) }

// permit answers before a tool, with a decision, with text for the model, or both.
// Where an allow skips no prompt it is left out, and where the host cannot ask, an ask denies.
func (c *call) permit(decision guard.Decision, reason, context string) reply {
	var m message
	if c.takesContextBefore() {
		m.context = context
	}
	switch {
	case decision == 0, decision == guard.Allow && !c.canAllow():
	case decision == guard.Ask && !c.canAsk():
		m.permission, m.reason = guard.Deny.String(), reason
	default:
		m.permission, m.reason = decision.String(), reason
	}
	return c.send(host.Tool, m)
}

// canAsk reports whether the host will put a question to the user. Cursor does so only for its own shell hook, which names no tool.
func (c *call) canAsk() bool {
	if c.host.Hooks.Dialect == host.Cursor && (c.imported || c.ToolName != "") {
		return false
	}
	return c.dialect().asks
}

// canAllow reports whether an allow skips the host's own prompt.
func (c *call) canAllow() bool { return c.dialect().allows }

// takesContextBefore reports whether text that is added before a tool reaches the model.
func (c *call) takesContextBefore() bool { return c.dialect().contextBefore }

// takesContext reports whether text that is added at this start or prompt event reaches the model.
func (c *call) takesContext() bool {
	onlyAtTools := c.dialect().onlyAtTools || c.dialect().subagentAtTools && c.AgentID != ""
	return !onlyAtTools || c.use().Name != ""
}
