package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
)

const brokenReply = "its reply was empty or broken"

// statusError explains an error that the provider sent, also one inside a 200.
func (c *Client) statusError(ctx context.Context, status int, header http.Header, body []byte) *Error {
	p := parseProblem(body)
	code, _ := strconv.Atoi(strings.Trim(string(p.Code), `"`))
	if status == http.StatusOK && code >= 400 && code < 600 {
		status = code
	}
	e := &Error{status: status, header: header, said: strings.ToLower(string(body)), retryAfter: retryAfter(header)}
	for _, detail := range p.Details {
		delay, _ := time.ParseDuration(detail.RetryDelay)
		e.retryAfter = max(e.retryAfter, delay)
	}
	e.Kind = c.classify(e)
	if e.Kind == TooLong {
		e.contextTokens = statedLimit(e.said)
	}
	e.final = header.Get("X-Should-Retry") == "false"
	if header.Get("X-Should-Retry") == "true" && e.Kind == Rejected {
		e.Kind = Transient
	}

	e.message = fmt.Sprintf("%s answered %d: %s", c.Host(), status, c.excerpt(cmp.Or(p.Message, http.StatusText(status))))
	if status == http.StatusOK {
		e.message = fmt.Sprintf("%s sent no answer: %s", c.Host(), c.excerpt(cmp.Or(p.Message, brokenReply)))
	}
	if advice := c.advice(ctx, e); advice != "" {
		e.message += "\n" + advice
	}
	if e.Kind == QuotaSpent || e.Kind == RateLimited {
		e.cause = fault.Refused("%s", e.message)
	}
	return e
}

// problem is an error body in any provider's shape: nested, flat, or a bare string.
type problem struct {
	Error   json.RawMessage `json:"error"`
	Message string          `json:"message"`
	Detail  string          `json:"detail"`
	Code    json.RawMessage `json:"code"`
	Details []struct {
		RetryDelay string `json:"retryDelay"`
	} `json:"details"`
	Metadata struct {
		Raw string `json:"raw"` // the error of the provider behind OpenRouter
	} `json:"metadata"`
}

func parseProblem(body []byte) problem {
	// Gemini wraps its error in an array.
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	// A field of an unexpected type is skipped, and the others still count.
	var p problem
	_ = json.Unmarshal(body, &p)
	_ = json.Unmarshal(body, &p.Message)
	inner := p.Error
	_ = json.Unmarshal(inner, &p.Message)
	_ = json.Unmarshal(inner, &p)
	p.Message = cmp.Or(p.Message, p.Detail, string(bytes.TrimSpace(body)))
	if p.Metadata.Raw != "" {
		p.Message += ": " + parseProblem([]byte(p.Metadata.Raw)).Message
	}
	return p
}

func (c *Client) classify(e *Error) Kind {
	// Qwen says insufficient_quota for its limit on tokens a minute.
	isQwen := c.Provider == qwen || e.says("aliyun.com", "alibabacloud.com")
	// A key that has just worked is not what a 403 is about.
	mayGuard := c.Provider == openRouter || providerNamed(openRouter).owns(c.base) || c.hasAnswered()
	limited := e.status == http.StatusTooManyRequests || e.status == http.StatusOK && e.says("rate_limit", "slow_down")
	switch {
	case e.says("enqueued token", "enqueued_token"):
		return QueueFull
	case e.says("in_flight_budget"): // OpenRouter's 402 for too many requests at once
		return RateLimited
	case e.status == http.StatusPaymentRequired,
		e.says("insufficient_quota") && !isQwen,
		e.says("credit_balance_exhausted", "credit balance is too low", "spend_limit", "usage_limit_exceeded", "arrearage"),
		e.says("freetieronly", "key limit exceeded"),
		e.status == http.StatusBadRequest && e.says("usage limits"),
		limited && e.says("perday", "per-day", "limit: 0,"):
		return QuotaSpent
	case e.says("context_length_exceeded", "maximum context length", "prompt is too long", "input token count", "input is too long"),
		e.says("exceeds the available context size", "exceeds the context", "exceed context limit", "contextwindowexceeded"),
		e.says("range of input length", "string_above_max_length", "maximum model length", "reduce the length of the messages"),
		e.status == http.StatusRequestEntityTooLarge,
		limited && e.says("request too large"): // more than a whole minute's tokens
		return TooLong
	case limited:
		return RateLimited
	case e.status < 500 && e.says("content_filter\"", "content_policy", "data_inspection_failed", "flagged", "moderation"),
		// Behind a gateway, such a refusal is a guardrail's, and concerns this prompt alone.
		e.status == http.StatusForbidden && (mayGuard || e.says("guardrail", "request blocked")):
		return Declined
	case e.status == http.StatusUnauthorized,
		e.status == http.StatusForbidden && !e.says("<html"), // a firewall's page may be about this prompt alone
		e.says("api_key_invalid", "api key not valid", "invalid_api_key"),
		e.status == http.StatusBadRequest && e.says("anthropic-workspace-id"):
		return BadKey
	case e.says("model_not_found", "deploymentnotfound", "model does not exist", "model not exist", "not a valid model"),
		e.status == http.StatusNotFound && e.says("model"):
		return UnknownModel
	case e.status == http.StatusServiceUnavailable && e.says(" loading", `"loading`):
		return Loading
	case e.status == http.StatusServiceUnavailable, e.status == 529, e.says("overloaded"):
		return Overloaded
	case e.status >= 500, e.status == http.StatusRequestTimeout, e.status == http.StatusConflict,
		e.status == http.StatusOK && !e.says("invalid_request", "<html"):
		return Transient
	}
	return Rejected
}

var limitPattern = plain.Pattern(`(?:context length is |context size \(|tokens > |tokens allowed \(|limit:? (?:of )?)(\d[\d,]*)`)

// statedLimit finds the number of tokens that an error names as the most, or returns 0.
func statedLimit(said string) int {
	match := limitPattern().FindStringSubmatch(said)
	if match == nil {
		return 0
	}
	limit, _ := strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
	return limit
}

func (c *Client) advice(ctx context.Context, e *Error) string {
	switch {
	case e.Kind == BadKey && e.says("anthropic-workspace-id"):
		return "This key needs a workspace: set " + workspaceVar +
			option.Hint(ctx, ", or pass %s 'anthropic-workspace-id: ID'", optionHeader)
	case e.Kind == BadKey && c.key.Value == "" && c.binding == paired:
		return "No key was sent: set " + c.provider.keyVars[0] + " beside the URL"
	case e.Kind == BadKey && c.key.Value == "":
		return "No key was sent." +
			option.Hint(ctx, " %[1]s chooses whose key goes to this URL: with %[1]s openai it is OPENAI_API_KEY", optionProvider)
	case e.Kind == BadKey:
		return "Check " + describe(c.key)
	case e.Kind == QuotaSpent && c.provider.free != "" && c.Model != c.provider.free:
		return fmt.Sprintf("%s has no quota left, or no free tier: add credit, or choose %s, which has one, with %s%s",
			c.Model, c.provider.free, option.Hint(ctx, "%s or ", optionModel), c.provider.modelVars[0])
	case e.Kind == QuotaSpent:
		return "The quota is spent: add credit" + option.Hint(ctx, ", or choose another %s", optionProvider)
	case e.Kind == UnknownModel:
		return fmt.Sprintf("The model was %q on %s: %sset %s",
			c.Model, c.Provider, option.Hint(ctx, "pass %s or %s, or ", optionModel, optionProvider), c.provider.modelVariable())
	case e.status >= 300 && e.status < 400:
		return fmt.Sprintf("It redirects to %s. If you trust that URL, make it the base URL", c.excerpt(e.header.Get("Location")))
	case e.isAbsent(), e.status == http.StatusOK && e.says("<html"):
		return "Check the base URL: most end in /v1"
	}
	return ""
}
