package cursoragent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const maxPlain = 1 << 20

// event is the part of a stream-json line that we read.
type event struct {
	Type    string `json:"type"`
	Message struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	} `json:"message"`
	Timestamp   int64  `json:"timestamp_ms"`
	ModelCallID string `json:"model_call_id"`
	ToolCall    struct {
		CreatePlan struct {
			Args struct {
				Plan string `json:"plan"`
			} `json:"args"`
		} `json:"createPlanToolCall"`
	} `json:"tool_call"`
	Subtype string `json:"subtype"`
	IsError bool   `json:"is_error"`
	Result  string `json:"result"`
}

// output collects what a run prints.
type output struct {
	raw           bool // take nothing for an event
	plain, stderr capped

	events     int
	messages   []string
	draft      strings.Builder // the deltas of a message that is still coming
	plan       string
	result     *event
	resultLine string
}

func (o *output) takeLine(line []byte) {
	var e event
	// A field of a shape that we do not expect is no reason to drop the event.
	err := json.Unmarshal(line, &e)
	if o.raw || e.Type == "" || errors.As(err, new(*json.SyntaxError)) {
		_, _ = o.plain.Write(line)
		return
	}
	o.events++
	switch e.Type {
	case "assistant":
		if delta := e.Timestamp != 0 && e.ModelCallID == ""; !delta {
			// The whole message repeats its deltas.
			o.draft.Reset()
			defer o.endDraft()
		}
		for _, part := range e.Message.Content {
			o.draft.WriteString(part.Text)
		}
	case "tool_call":
		o.endDraft()
		o.plan = cmp.Or(e.ToolCall.CreatePlan.Args.Plan, o.plan)
	case "result":
		o.result, o.resultLine = &e, string(bytes.TrimSpace(line))
	}
}

func (o *output) endDraft() {
	if strings.TrimSpace(o.draft.String()) != "" {
		o.messages = append(o.messages, o.draft.String())
	}
	o.draft.Reset()
}

// answer is the outcome of a run in print mode. Once there is a result, how the process ended does not matter.
func (o *output) answer(format string, runErr error) (string, error) {
	soFar := strings.Join(o.messages, "\n\n")
	switch {
	case o.result == nil:
		return soFar, o.explain(cmp.Or(runErr, errors.New("it ended without a result")), o.diagnostics())
	case o.result.IsError || o.result.Subtype != "success":
		return soFar, o.explain(errors.New("it reported an error"), cmp.Or(o.result.Result, o.diagnostics()))
	case format == "json":
		return o.resultLine, nil
	}
	// The result's own text runs the narration and the answer together.
	last := o.result.Result
	if len(o.messages) > 0 {
		last = o.messages[len(o.messages)-1]
	}
	if answer := strings.TrimSpace(last + "\n\n" + o.plan); answer != "" {
		return answer, nil
	}
	return "Cursor's agent finished without a message.", nil
}

// verbatim is the outcome of a run whose output we do not read.
func (o *output) verbatim(runErr error) (string, error) {
	if runErr == nil && strings.Contains(o.diagnostics(), untrusted) {
		runErr = errors.New("it did nothing")
	}
	if runErr != nil {
		return o.plain.String(), o.explain(runErr, o.stderr.String())
	}
	return cmp.Or(o.plain.String(), o.stderr.String(), "Cursor's CLI printed nothing."), nil
}

const untrusted = "Workspace Trust Required"

func (o *output) diagnostics() string { return o.plain.String() + o.stderr.String() }

func (o *output) explain(cause error, detail string) error {
	switch said := o.diagnostics(); {
	case strings.Contains(said, "Authentication required"):
		detail += "\nAsk the user to run `cursor-agent login`, or to set CURSOR_API_KEY."
	case strings.Contains(said, untrusted):
		detail += "\nPass --trust, or ask the user to run cursor-agent once in that folder."
	}
	detail = strings.TrimSpace(detail)
	if detail != "" {
		detail = "\n" + detail
	}
	return fmt.Errorf("cursor-agent: %w%s", cause, detail)
}

// capped keeps the first maxPlain bytes written to it.
type capped struct {
	kept []byte
	cut  bool
}

func (c *capped) Write(data []byte) (int, error) {
	room := maxPlain - len(c.kept)
	c.kept = append(c.kept, data[:min(room, len(data))]...)
	c.cut = c.cut || len(data) > room
	return len(data), nil
}

func (c *capped) String() string {
	if c.cut {
		return string(c.kept) + "\n[cut at 1 MiB]\n"
	}
	return string(c.kept)
}
