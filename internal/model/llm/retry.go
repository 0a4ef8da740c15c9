package llm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/devinify/devinify/internal/base/netx"
)

const (
	maxRetries     = 3 // after a failure that may pass
	firstBackoff   = 400 * time.Millisecond
	longestBackoff = 20 * time.Second
	loadingPoll    = 500 * time.Millisecond
	worthANote     = 5 * time.Second
)

// MaxLimitWait is how long a rate limit may refuse everything before we give up.
const MaxLimitWait = 2 * time.Minute

// retryable reports whether the same request might succeed later.
func (e *Error) retryable() bool {
	switch e.Kind {
	case Transient, Overloaded, Loading, RateLimited, Unreachable:
		return !e.final
	}
	return false
}

// retrier holds one request's allowance of further attempts.
type retrier struct {
	client *Client
	gated  bool

	used    float64
	pauses  int
	limited time.Duration
	loading time.Duration
}

// wait returns nil when it is time to try again, and otherwise the error to give up with.
// A failure that the gate has excused uses up no retry.
func (r *retrier) wait(ctx context.Context, err error, excused bool) error {
	failure := failureIn(err)
	if !failure.retryable() {
		return err
	}
	if failure.Kind == Loading {
		return r.waitForLoading(ctx, failure)
	}
	pause := r.backoff(failure)
	switch {
	case r.gated && (excused || failure.Kind == RateLimited):
		// The gate holds everyone back, and decides when to give up.
		if failure.retryAfter == 0 {
			pause = min(time.Duration(r.pauses)*firstBackoff/4, longestBackoff)
		}
		pause = min(pause, MaxLimitWait)
	case failure.Kind == RateLimited:
		r.limited += pause
	case failure.Kind == Overloaded && r.gated:
		// It is how some servers limit a rate, but also how a broken one fails.
		r.used += 0.5
	case errors.Is(failure, errSilent):
		// Each of these takes minutes, and may have been paid for.
		r.used += maxRetries
	default:
		r.used++
	}
	if r.limited > MaxLimitWait {
		return fmt.Errorf("%w\nThe rate limit outlasts the %s that a request waits: try again later", err, MaxLimitWait)
	}
	if r.used > maxRetries || pause > MaxLimitWait {
		return err
	}
	r.pauses++
	if pause >= worthANote && !r.gated {
		r.client.notify("waiting %s: %s", pause.Round(time.Second), err)
	}
	return netx.Sleep(ctx, pause)
}

func (r *retrier) backoff(failure *Error) time.Duration {
	pause := failure.retryAfter
	if pause == 0 {
		pause = min(firstBackoff<<min(r.pauses, 10), longestBackoff)
		pause -= rand.N(pause / 4)
	}
	// A server that keeps saying "at once" must not be hammered.
	return max(pause, time.Duration(r.pauses)*10*time.Millisecond)
}

// waitForLoading gives a server as long to load its model as it would have to answer.
func (r *retrier) waitForLoading(ctx context.Context, failure *Error) error {
	if r.loading == 0 && !r.gated {
		r.client.notify("waiting for %s to load its model", r.client.Host())
	}
	if r.loading >= r.client.options.Timeout {
		return failure
	}
	r.loading += loadingPoll
	return netx.Sleep(ctx, loadingPoll)
}
