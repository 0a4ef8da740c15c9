package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/devinify/devinify/internal/base/netx"
)

// Gate paces the attempts of one request among many. Each attempt passes it before
// it is sent, and leaves with its outcome. An error from the gate ends the request.
type Gate func(ctx context.Context) (Leave, error)

// Leave reports an attempt's outcome. The gate excuses a failure that it puts down to the provider, and not to this request.
type Leave func(Outcome) (excused bool)

// Outcome is what one attempt reveals of the provider's limits and health.
type Outcome struct {
	Served  bool  // the provider took it on, and gave its last word
	Refusal error // set if the provider turned it away as too much
	Failure error // set if the provider or the network failed, as in an outage
	Crowded bool  // it might have been served with fewer requests beside it

	RetryAfter time.Duration // 0 if the provider did not say
	Used       int           // tokens

	Requests, Tokens Allowance
}

// Allowance is one of the provider's budgets, as its rate headers state it. Limit is 0 if they do not.
type Allowance struct {
	Limit, Remaining int
	Reset            time.Duration // until the budget is whole again
}

func (c *Client) outcomeOf(header http.Header, usage Usage, failure *Error) Outcome {
	outcome := Outcome{
		Served:   failure == nil || !failure.retryable(),
		Used:     usage.InputTokens + usage.OutputTokens,
		Requests: allowance(header, "X-Ratelimit-%s-Requests"),
		Tokens:   allowance(header, "X-Ratelimit-%s-Tokens"),
	}
	if c.provider.api == messagesAPI && outcome.Requests.Limit == 0 {
		outcome.Used = usage.InputTokens - usage.CachedTokens
		outcome.Requests = allowance(header, "Anthropic-Ratelimit-Requests-%s")
		outcome.Tokens = allowance(header, "Anthropic-Ratelimit-Input-Tokens-%s")
	}
	if outcome.Served {
		return outcome
	}
	silent := errors.Is(failure, errSilent)
	outcome.RetryAfter = failure.retryAfter
	outcome.Crowded = silent || failure.says("context size has been exceeded", "kv cache")
	if failure.Kind == RateLimited || failure.Kind == Overloaded {
		outcome.Refusal = failure
	}
	// A server that has never been heard from is more likely a wrong URL than an outage.
	unheardOf := (silent || failure.Kind == Unreachable) && !c.hasAnswered()
	if failure.Kind != RateLimited && !unheardOf {
		outcome.Failure = failure
	}
	return outcome
}

func (c *Client) hasAnswered() bool { return c.latest.Load() != nil }

func allowance(header http.Header, pattern string) Allowance {
	get := func(part string) string { return header.Get(fmt.Sprintf(pattern, part)) }
	left, err := strconv.Atoi(get("Remaining"))
	if err != nil || left < 0 {
		return Allowance{}
	}
	whole, _ := strconv.Atoi(get("Limit"))
	wait := netx.ParseWait(get("Reset"))
	if moment, err := time.Parse(time.RFC3339, get("Reset")); err == nil {
		wait = time.Until(moment)
	}
	return Allowance{Limit: whole, Remaining: left, Reset: wait}
}

func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil && wait > 0 {
		return wait
	}
	if header.Get("Retry-After") == "0" {
		return time.Nanosecond // at once, which is not the same as unsaid
	}
	return netx.ParseWait(header.Get("Retry-After"))
}
