package fetch

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/netx"
)

const firstBackoff = 200 * time.Millisecond

// Do sends a request, and returns the last answer whatever its status: see Response.Err.
func (c *Client) Do(ctx context.Context, request Request) (*Response, error) {
	if !IsWeb(request.URL) {
		return nil, fmt.Errorf("%s is not an http or https URL", request.URL.Redacted())
	}
	request.Timeout = cmp.Or(request.Timeout, DefaultTimeout)
	request.MaxWait = cmp.Or(request.MaxWait, request.Timeout)
	host := request.URL.Host
	for attempt := 0; ; attempt++ {
		if request.Retries > 0 {
			if err := c.waitForPause(ctx, host, request.MaxWait); err != nil {
				return nil, err
			}
		}
		response, err := c.attempt(ctx, request)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		var again bool
		var asked time.Duration
		if err != nil {
			again, err = isTransient(err), netx.Explain(err)
		} else if slices.Contains(transientStatuses, response.Status) {
			again, asked = true, response.RetryAfter()
			c.Pause(host, asked)
		}
		if !again || attempt >= request.Retries || asked > request.MaxWait {
			return response, err
		}
		if asked > 0 && request.Waiting != nil {
			request.Waiting(asked)
		}
		backoff := firstBackoff << min(attempt, 5)
		backoff += rand.N(backoff / 2)
		c.logf("%s: %v; trying again", request.URL.Redacted(), cmp.Or(err, response.Err()))
		if err := netx.Sleep(ctx, backoff); err != nil {
			return nil, err
		}
		if request.Again != nil && !request.Again(response) {
			return response, err
		}
	}
}

// transientStatuses are a timeout, a rate limit, and the failures of a server or a gateway.
var transientStatuses = []int{408, 429, 500, 502, 503, 504}

// RetryAfter is how long the server asked us to wait, or 0.
func (r *Response) RetryAfter() time.Duration { return netx.ParseWait(r.Header.Get("Retry-After")) }

// Pause holds back every request to host that has Retries, not only the one that was told to wait.
func (c *Client) Pause(host string, length time.Duration) {
	if length > max(0, c.pauseLeft(host)) {
		c.pauses.Store(host, time.Now().Add(length))
	}
}

func (c *Client) pauseLeft(host string) time.Duration {
	if until, ok := c.pauses.Load(host); ok {
		return time.Until(until.(time.Time))
	}
	return 0
}

func (c *Client) waitForPause(ctx context.Context, host string, maxWait time.Duration) error {
	for left := c.pauseLeft(host); left > 0; left = c.pauseLeft(host) {
		if left > maxWait {
			return fault.Refused("%s asked us to wait; try again in %s", host, left.Round(time.Second))
		}
		if err := netx.Sleep(ctx, left); err != nil {
			return err
		}
	}
	return nil
}
