package headless

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
)

// Session is what a host's events have said so far. No two hosts give one type
// of event different meanings, so one reader serves all of them.
type Session struct {
	Action   string  // the latest tool call
	Cost     float64 // in dollars, where the host reports it
	Begun    bool    // the host is past its hook for the start of a session
	Finished bool

	// Failure is the host's own error. What the model says never gets here.
	Failure string
	Status  int       // the HTTP status of the failure, if known
	reset   time.Time // of a usage limit, if the host gave it
}

// event has the fields that we read of each host's JSON lines.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`

	// Claude Code's, of which Cursor has some.
	Message struct {
		Content []struct {
			Name  string   `json:"name"`
			Input toolArgs `json:"input"`
		} `json:"content"`
	} `json:"message"`
	IsError     bool    `json:"is_error"`
	Result      string  `json:"result"`
	APIStatus   int     `json:"api_error_status"`
	RetryStatus int     `json:"error_status"`
	Cost        float64 `json:"total_cost_usd"`
	RateLimit   struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`

	CursorCall map[string]struct {
		Args toolArgs `json:"args"`
	} `json:"tool_call"`

	CodexItem struct {
		toolArgs
		Type string `json:"type"`
	} `json:"item"`

	GeminiTool string   `json:"tool_name"`
	GeminiArgs toolArgs `json:"parameters"`

	OpenCodePart struct {
		Tool  string  `json:"tool"`
		Cost  float64 `json:"cost"`
		State struct {
			Input toolArgs `json:"input"`
		} `json:"state"`
	} `json:"part"`

	CopilotData struct {
		problem
		Tool string   `json:"toolName"`
		Args toolArgs `json:"arguments"`
	} `json:"data"`

	Error struct {
		Message string  `json:"message"`
		Data    problem `json:"data"`
	} `json:"error"`
}

type problem struct {
	Kind    string `json:"errorType"`
	Message string `json:"message"`
	Status  int    `json:"statusCode"`
}

type toolArgs struct {
	Command   string `json:"command"`
	Path      string `json:"path"`
	FilePath  string `json:"file_path"`
	CamelPath string `json:"filePath"`
}

// Read takes in a line of stdout. One that is no event changes nothing.
func (s *Session) Read(line []byte) {
	var e event
	// A field of another shape is no reason to drop the rest.
	_ = json.Unmarshal(line, &e)
	switch e.Type {
	case "init", "model.call_start": // Gemini's and Copilot's
		s.Begun = true
	case "assistant":
		s.Finished = false
		for _, part := range e.Message.Content {
			s.act(part.Name, part.Input)
		}
	case "tool_call":
		for name, call := range e.CursorCall {
			if tool, isTool := strings.CutSuffix(name, "ToolCall"); isTool {
				s.act(tool, call.Args)
			}
		}
	case "item.started":
		s.act(e.CodexItem.Type, e.CodexItem.toolArgs)
	case "tool_use":
		s.act(e.GeminiTool, e.GeminiArgs)
		s.act(e.OpenCodePart.Tool, e.OpenCodePart.State.Input)
	case "tool.execution_start":
		s.act(e.CopilotData.Tool, e.CopilotData.Args)
	case "step_finish":
		s.Cost += e.OpenCodePart.Cost
	case "rate_limit_event":
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			s.reset = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case "system":
		// Claude Code would retry a bad key for minutes. Its first retry may renew a token.
		if e.Subtype == "api_retry" && e.RetryStatus == http.StatusUnauthorized {
			s.Finished = s.Status == e.RetryStatus
			s.fail(problem{Message: "the key or login was refused", Status: e.RetryStatus})
		}
	case "error":
		s.fail(e.Error.Data)
	case "session.error":
		s.fail(e.CopilotData.problem)
	case "result", "turn.completed", "turn.failed":
		s.Finished, s.Cost = true, max(s.Cost, e.Cost)
		s.fail(problem{Message: e.Error.Message})
		if e.IsError {
			s.fail(problem{Message: cmp.Or(e.Result, e.Subtype), Status: e.APIStatus})
		}
	}
}

// act forgets a failure, since the host has got over it.
func (s *Session) act(tool string, args toolArgs) {
	if tool != "" {
		s.Action = strings.TrimSpace(tool + " " + cmp.Or(args.FilePath, args.CamelPath, args.Path, args.Command))
		s.Begun, s.Failure, s.Status = true, "", 0
	}
}

func (s *Session) fail(p problem) {
	if p.Message != "" {
		s.Failure, s.Status = strings.TrimSpace(p.Kind+" "+p.Message), p.Status
	}
}

var (
	badLogin   = plain.Pattern(`(?i)\b40[12]\b|unauthori[sz]ed|authenticat|(not |please )log(ged)? ?in|/login|api.key (is )?(not valid|invalid)|invalid api.key`)
	noMoney    = plain.Pattern(`(?i)credit balance|insufficient.(quota|credit)`)
	usageLimit = plain.Pattern(`(?i)\b429\b|(usage|rate).limit|hit your limit|quota`)
	resetsIn   = plain.Pattern(`(?i)(?:again|resets?|retry) (?:in|after) ((?:[\d.]+ ?(?:d|h|m|s)[a-z]*[, ]*(?:and )?)+)`)
	resetsAt   = plain.Pattern(`(?i)again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)`)
	timeAmount = plain.Pattern(`(?i)([\d.]+) ?(d|h|ms|m|s)`)
)

// BadLogin reports whether the failure is one that only the user can cure: a login, a key or an empty account.
func (s *Session) BadLogin() bool {
	// The message of a usage limit may suggest another login.
	return s.Status == http.StatusUnauthorized || s.Status == http.StatusPaymentRequired || noMoney().MatchString(s.Failure) ||
		s.Status != http.StatusTooManyRequests && badLogin().MatchString(s.Failure)
}

// Limit reports whether the failure is a usage limit, and when that ends. The time is zero if the host did not say.
func (s *Session) Limit(now time.Time) (reset time.Time, isLimit bool) {
	if s.Status != http.StatusTooManyRequests && !usageLimit().MatchString(s.Failure) {
		return time.Time{}, false
	}
	if in := resetsIn().FindStringSubmatch(s.Failure); in != nil && s.reset.IsZero() {
		return now.Add(durationOf(in[1])), true
	}
	if at := resetsAt().FindStringSubmatch(s.Failure); at != nil && s.reset.IsZero() {
		date := cmp.Or(strings.TrimSpace(at[1]+" "+at[2]), now.Format("Jan 2 2006"))
		if minute, err := time.ParseInLocation("Jan 2 2006 3:04 PM", date+" "+at[3], now.Location()); err == nil {
			return minute.Add(time.Minute), true
		}
	}
	return s.reset, true
}

// durationOf reads such text as "2 hours 5 minutes" and "1h3m20s".
func durationOf(text string) (total time.Duration) {
	units := map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond}
	for _, part := range timeAmount().FindAllStringSubmatch(text, -1) {
		count, _ := strconv.ParseFloat(part[1], 64)
		total += time.Duration(count * float64(units[strings.ToLower(part[2])]))
	}
	return total
}
