package llm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/plain"
)

// Kind sorts failures by what a caller can do about them.
type Kind int

// The kinds of failure. KindOf gives 0 for an error that is not the provider's.
const (
	Rejected     Kind = iota + 1 // this request is at fault
	TooLong                      // it does not fit the model's context
	Cut                          // the reply hit the token limit
	Declined                     // the model or a filter refused to answer
	OffSchema                    // the reply never fitted the schema
	Transient                    // the server or the connection failed
	Overloaded                   // the server has more work than it can take
	RateLimited                  // we are sending too fast
	Unreachable                  // no connection could be made
	UnknownModel                 // the provider has no such model
	BadKey                       // the key is wrong, or lacks a permission
	QuotaSpent                   // the money or the day's allowance is gone
)

// Error is a failure of the provider's, worded for the user.
type Error struct {
	Kind Kind

	message    string
	status     int
	said       string        // the provider's own words, in lower case
	retryAfter time.Duration // 0 if the provider did not say
	final      bool          // trying again will not help, whatever the kind
	cause      error
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.cause }

// KindOf returns the kind of the provider's failure inside err, or 0.
func KindOf(err error) Kind {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Kind
	}
	return 0
}

func failf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, message: fmt.Sprintf(format, args...)}
}

// failure explains an error from a call that carried x.
func (c *Client) failure(ctx context.Context, x *exchange, err error) error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if inStream, ok := errors.AsType[*openai.APIError](err); ok {
		body, _ := json.Marshal(inStream)
		return c.refusal(http.StatusOK, x.header, body)
	}
	switch {
	case errors.Is(err, errSilent):
		silent := failf(Transient, "%s stayed silent for too long; --timeout sets the limit, now %s", c.Host(), c.options.Timeout)
		silent.cause = errSilent
		return silent
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errKept):
		return c.refusal(x.status, x.header, x.reply)
	case errors.Is(err, errTooLarge):
		return failf(Rejected, "%s: %s", c.Host(), err)
	}
	// The address may hold a password.
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	op, _ := errors.AsType[*net.OpError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	hopeless := badCertificate || errors.Is(err, http.ErrSchemeMismatch)
	if hopeless || op != nil && (op.Op == "dial" || op.Op == "proxyconnect") {
		err = fault.Network(err)
		whom := c.Host()
		if op != nil && op.Op == "proxyconnect" {
			whom = "the proxy that HTTPS_PROXY or HTTP_PROXY names"
		}
		return &Error{
			Kind: Unreachable, message: fmt.Sprintf("cannot reach %s: %s", whom, err), cause: err,
			final: hopeless || errors.Is(err, fault.ErrNoNetwork),
		}
	}
	return failf(Transient, "the answer from %s broke off: %s", c.Host(), err)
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
	if inner := p.Error; json.Unmarshal(inner, &p.Message) != nil {
		_ = json.Unmarshal(inner, &p)
	}
	p.Message = cmp.Or(p.Message, p.Detail, string(bytes.TrimSpace(body)))
	return p
}

func errorBesideChoices(body []byte) []byte {
	var chunk chatChunk
	_ = json.Unmarshal(body, &chunk)
	switch {
	case present(chunk.Error):
		return chunk.Error
	case len(chunk.Choices) > 0 && present(chunk.Choices[0].Error):
		return chunk.Choices[0].Error
	}
	return []byte("its reply was empty or broken")
}

// refusal explains an error that the provider sent, also one inside a 200.
func (c *Client) refusal(status int, header http.Header, body []byte) *Error {
	// What a model wrote before the failure must not be read as the provider's verdict.
	if status == http.StatusOK && bytes.Contains(body, []byte(`"choices"`)) {
		body = errorBesideChoices(body)
	}
	p := parseProblem(body)
	if code, err := strconv.Atoi(strings.Trim(string(p.Code), `"`)); status == http.StatusOK && err == nil && code >= 400 && code < 600 {
		status = code
	}
	e := &Error{status: status, said: strings.ToLower(string(body)), retryAfter: retryAfter(header)}
	for _, detail := range p.Details {
		delay, _ := time.ParseDuration(detail.RetryDelay)
		e.retryAfter = max(e.retryAfter, delay)
	}
	e.Kind = c.classify(e)
	switch header.Get("X-Should-Retry") {
	case "false":
		e.final = true
	case "true":
		if e.Kind == Rejected {
			e.Kind = Transient
		}
	}

	e.message = fmt.Sprintf("%s answered %d: %s", c.Host(), status, c.excerpt(cmp.Or(p.Message, http.StatusText(status))))
	if status == http.StatusOK {
		e.message = fmt.Sprintf("%s sent no answer: %s", c.Host(), c.excerpt(cmp.Or(p.Message, "its reply was empty")))
	}
	if advice := c.advice(e, header); advice != "" {
		e.message += "\n" + advice
	}
	if e.Kind == QuotaSpent || e.Kind == RateLimited {
		e.cause = fault.Refused("%s", e.message)
	}
	return e
}

func (e *Error) says(phrases ...string) bool { return plain.ContainsAny(e.said, phrases...) }

func (c *Client) classify(e *Error) Kind {
	// Qwen says insufficient_quota for its limit on tokens a minute.
	isQwen := c.Provider == qwen || e.says("aliyun.com", "alibabacloud.com")
	limited := e.status == http.StatusTooManyRequests || e.status == http.StatusOK && e.says("rate_limit", "slow_down")
	switch {
	case e.status == http.StatusPaymentRequired,
		e.says("insufficient_quota") && !isQwen,
		e.says("credit_balance_exhausted", "credit balance is too low", "spend_limit", "usage_limit_exceeded", "arrearage", "freetieronly"),
		e.status == http.StatusBadRequest && e.says("usage limits"),
		limited && e.says("perday", "per-day"):
		return QuotaSpent
	case e.says("context_length_exceeded", "maximum context length", "prompt is too long", "exceeds the available context size", "input token count"),
		e.status == http.StatusRequestEntityTooLarge,
		limited && e.says("request too large"): // more than a whole minute's tokens
		return TooLong
	case limited:
		return RateLimited
	case e.status < 500 && e.says("content_filter\"", "content_policy", "data_inspection_failed", "flagged", "moderation"):
		return Declined
	case e.status == http.StatusUnauthorized,
		e.status == http.StatusForbidden && !e.says("<html"), // a firewall's page may be about this prompt alone
		e.says("api_key_invalid", "api key not valid", "invalid_api_key"):
		return BadKey
	case e.says("model_not_found", "deploymentnotfound", "model does not exist", "model not exist", "not a valid model"),
		e.status == http.StatusNotFound && e.says("model"):
		return UnknownModel
	case e.status == http.StatusServiceUnavailable, e.status == 529, e.says("overloaded"):
		return Overloaded
	case e.status >= 500, e.status == http.StatusRequestTimeout, e.status == http.StatusConflict,
		e.status == http.StatusOK && !e.says("invalid_request", "<html"):
		return Transient
	}
	return Rejected
}

func (c *Client) advice(e *Error, header http.Header) string {
	switch {
	case e.Kind == BadKey && c.key.Value == "":
		return "No key was sent. --provider chooses whose key goes to this address: with --provider openai it is OPENAI_API_KEY"
	case e.Kind == BadKey:
		return "Check " + c.keySource()
	case e.Kind == QuotaSpent:
		return "The quota is spent: add credit, or choose another --provider"
	case e.Kind == UnknownModel:
		return fmt.Sprintf("The model was %q on %s: pass --model or --provider, or set %s", c.Model, c.Provider, c.provider.modelVars[0])
	case e.status >= 300 && e.status < 400:
		return fmt.Sprintf("It redirects to %s. If you trust that address, make it the base URL", c.excerpt(header.Get("Location")))
	case e.status == http.StatusNotFound, e.status == http.StatusMethodNotAllowed, e.status == http.StatusOK && e.says("<html"):
		return "Check the base URL: most end in /v1"
	}
	return ""
}

// excerpt makes a provider's words fit to show: one short line, with no key in it.
func (c *Client) excerpt(text string) string {
	const longest = 400
	if c.key.Value != "" && len(c.key.Value) > len("none") {
		text = strings.ReplaceAll(text, c.key.Value, "["+c.key.Name+"]")
	}
	text = c.project.Redact(text)
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return strings.Join(strings.Fields(text), " ")
}
