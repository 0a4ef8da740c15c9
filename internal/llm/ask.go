package llm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	maxRetries   = 3 // after a failure that may pass
	firstBackoff = 400 * time.Millisecond
	longestPause = 20 * time.Second
	worthANote   = 5 * time.Second
)

// MaxRepairs is how often a reply that does not fit the schema is asked for again.
const MaxRepairs = 2

// LimitPatience is how long a rate limit may refuse everything before we give up.
const LimitPatience = 2 * time.Minute

// Ask sends a request and returns the model's answer, which is text, tool calls
// or both. Beside an error, the reply holds the usage and any text that arrived.
func (c *Client) Ask(ctx context.Context, request Request) (Reply, error) {
	if err := c.checkImages(request); err != nil {
		return Reply{}, err
	}
	if request.Schema != nil {
		request.OnText = nil
	}
	var spent Usage
	for repairs := 0; ; repairs++ {
		reply, err := c.persist(ctx, request)
		spent.Add(reply.Usage)
		reply.Usage = spent
		if err != nil {
			return reply, err
		}
		misfit := c.fit(&reply, request.Schema)
		if misfit == nil {
			return reply, nil
		}
		if repairs == MaxRepairs {
			return reply, failf(OffSchema, "after %d tries %s", repairs+1, misfit)
		}
		request = request.Repair(reply.Message, misfit.Error())
	}
}

// Repair is the request that follows a reply which did not fit the schema.
func (r Request) Repair(reply Message, misfit string) Request {
	r.Messages = append(slices.Clip(r.Messages), reply, User("Sorry, "+misfit+"\nAnswer again, with only the corrected JSON."))
	return r
}

// fit sets reply.JSON, or says why it cannot.
func (c *Client) fit(reply *Reply, schema *Schema) (err error) {
	if schema == nil || len(reply.ToolCalls) > 0 {
		return nil
	}
	if reply.JSON, err = schema.extract(reply.Text); err != nil {
		return failf(OffSchema, "the reply does not fit the schema: %s", c.excerpt(err.Error()))
	}
	return nil
}

// persist makes attempts until one succeeds or another would be of no use.
func (c *Client) persist(ctx context.Context, request Request) (Reply, error) {
	shown := false
	if show := request.OnText; show != nil {
		request.OnText = func(text string) { shown = true; show(text) }
	}
	var spent Usage
	retry := retrier{gated: request.Gate != nil, notify: c.notify}
	for {
		form := c.formFor(request)
		reply, err := c.attempt(ctx, request, form)
		spent.Add(reply.Usage)
		reply.Usage = spent
		// Text that has been shown cannot be taken back.
		if err == nil || shown {
			return reply, err
		}
		if c.learn(err, request, form) {
			continue
		}
		if err := retry.wait(ctx, err); err != nil {
			return reply, err
		}
	}
}

func (c *Client) attempt(ctx context.Context, request Request, form form) (Reply, error) {
	leave := func(Outcome) {}
	if request.Gate != nil {
		var err error
		if leave, err = request.Gate.Enter(ctx); err != nil {
			return Reply{}, gateError{err}
		}
	} else if c.options.Notify != nil && request.OnText == nil {
		const slow = 30 * time.Second
		defer time.AfterFunc(slow, func() { c.notify("still waiting for %s", c.Host()) }).Stop()
	}
	send := c.chat
	if form.responses {
		send = c.respond
	}
	var x exchange
	reply, err := send(x.in(ctx), &x, request, form)
	if err == nil || reply.Usage != (Usage{}) {
		c.record(1, reply.Usage, false)
	}
	if err == nil {
		leave(outcomeOf(x.header, reply.Usage, nil))
		return reply, nil
	}
	err = c.failure(ctx, &x, err)
	if failure, ok := errors.AsType[*Error](err); ok && ctx.Err() == nil {
		leave(outcomeOf(x.header, reply.Usage, failure))
	} else {
		leave(Outcome{})
	}
	return reply, err
}

// gateError is a gate's last word, even if it quotes a failure that could be retried.
type gateError struct{ error }

func (g gateError) Unwrap() error { return g.error }

// passing reports whether the same request might succeed later.
func (e *Error) passing() bool {
	return !e.final && (e.Kind == Transient || e.Kind == Overloaded || e.Kind == RateLimited || e.Kind == Unreachable)
}

// retrier holds one request's allowance of further attempts.
type retrier struct {
	gated  bool
	notify func(format string, args ...any)

	used    float64
	pauses  int
	limited time.Duration
}

// wait returns nil when it is time to try again, and otherwise the error to give up with.
func (r *retrier) wait(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*Error](err)
	if !ok || !failure.passing() || errors.As(err, new(gateError)) {
		return err
	}
	pause := failure.retryAfter
	if pause == 0 {
		pause = min(firstBackoff<<min(r.pauses, 10), longestPause)
		pause -= rand.N(pause / 4)
	}
	// A server that keeps saying "at once" must not be hammered.
	pause = max(pause, time.Duration(r.pauses)*10*time.Millisecond)
	switch {
	case failure.Kind == RateLimited && r.gated:
		// The gate slows everyone down, and decides when to give up.
		if failure.retryAfter == 0 {
			pause = min(time.Duration(r.pauses)*firstBackoff/4, longestPause)
		}
		pause = min(pause, LimitPatience)
	case failure.Kind == RateLimited:
		if r.limited += pause; r.limited > LimitPatience {
			return fmt.Errorf("%w\nThe rate limit outlasts the %s that a request waits: try again later", err, LimitPatience)
		}
	case failure.Kind == Overloaded && r.gated:
		// It is how some servers limit a rate, but also how a broken one fails.
		r.used += 0.5
	case errors.Is(failure, errSilent):
		// Each of these takes minutes, and may have been paid for.
		r.used += maxRetries
	default:
		r.used++
	}
	if r.used > maxRetries || pause > LimitPatience {
		return err
	}
	r.pauses++
	if pause >= worthANote && !r.gated {
		r.notify("waiting %s: %s", pause.Round(time.Second), err)
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *Client) notify(format string, args ...any) {
	if c.options.Notify != nil {
		c.options.Notify(fmt.Sprintf(format, args...))
	}
}

// finish turns a reply that is not a whole answer into an error.
func (c *Client) finish(reply Reply, request Request, reason, refusal string) (Reply, error) {
	switch strings.ToLower(reason) {
	case "length", "max_tokens", "max_output_tokens", "model_context_window_exceeded":
		return reply, failf(Cut, "the reply was cut off by the token limit after %d tokens: ask for less, or raise --max-tokens", reply.Usage.OutputTokens)
	case "content_filter", "refusal", "safety", "recitation", "prohibited_content":
		if refusal == "" {
			return reply, failf(Declined, "the provider withheld the answer (%s)", reason)
		}
	case "error", "insufficient_system_resource", "abort", "malformed_function_call":
		return reply, failf(Transient, "%s broke off its answer (%s)", c.Host(), reason)
	}
	if refusal != "" {
		return reply, failf(Declined, "the model refused: %s", c.excerpt(refusal))
	}
	// In a tool loop, saying nothing is a way to end the turn.
	if strings.TrimSpace(reply.Text) == "" && len(request.Tools) == 0 {
		return reply, failf(Rejected, "%s sent an empty answer", c.Host())
	}
	return reply, nil
}
