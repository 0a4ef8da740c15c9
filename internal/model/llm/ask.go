package llm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/base/option"
)

// maxRepairs is how often a reply that does not fit the schema is asked for again.
const maxRepairs = 2

// Ask sends a request and returns the model's answer, which is text, tool calls
// or both. Beside an error, the reply holds the usage and any text that arrived.
func (c *Client) Ask(ctx context.Context, request Request) (Reply, error) {
	if err := c.checkImages(ctx, request); err != nil {
		return Reply{}, err
	}
	request = c.redact(request)
	if request.Schema != nil {
		request.OnText = nil
	}
	var spent Usage
	for repairs := 0; ; repairs++ {
		reply, err := c.askWithRetries(ctx, request, &spent)
		reply.Usage = spent
		if err != nil {
			return reply, err
		}
		mismatch := c.validate(&reply, request.Schema)
		if mismatch == nil {
			return reply, nil
		}
		if repairs == maxRepairs {
			return reply, failf(OffSchema, "after %d tries %s", repairs+1, mismatch)
		}
		complaint := User("Sorry, " + mismatch.Error() + "\nAnswer again, with only the corrected JSON.")
		request.Messages = append(slices.Clip(request.Messages), reply.Message, complaint)
	}
}

// TakesImages is false for a model that is known to take none.
func (c *Client) TakesImages() bool { return !slices.Contains(c.provider.textOnly, c.Model) }

func (c *Client) checkImages(ctx context.Context, request Request) error {
	if !c.TakesImages() && slices.ContainsFunc(request.Messages, func(m Message) bool { return len(m.Images) > 0 }) {
		return failf(Rejected, "%s takes no images%s",
			c.Model, option.Hint(ctx, ": choose another %s or %s", optionModel, optionProvider))
	}
	return nil
}

// validate sets reply.JSON, or says why it cannot.
func (c *Client) validate(reply *Reply, schema *Schema) (err error) {
	if schema == nil || len(reply.ToolCalls) > 0 {
		return nil
	}
	reply.JSON, err = schema.extract(reply.Text)
	if err != nil {
		return failf(OffSchema, "the reply does not fit the schema: %s", c.excerpt(err.Error()))
	}
	return nil
}

// askWithRetries makes attempts until one succeeds or another would be of no use. It adds what they use to spent.
func (c *Client) askWithRetries(ctx context.Context, request Request, spent *Usage) (Reply, error) {
	shown := false
	if show := request.OnText; show != nil {
		request.OnText = func(text string) {
			shown = true
			show(text)
		}
	}
	retry := retrier{client: c, gated: request.Gate != nil}
	for {
		leave, err := c.enter(ctx, request)
		if err != nil {
			return Reply{}, err
		}
		d := c.dialectFor(ctx, request)
		reply, outcome, err := c.attempt(ctx, request, d)
		spent.Add(reply.Usage)
		// Text that has been shown cannot be taken back.
		if err == nil || shown {
			leave(outcome)
			return reply, err
		}
		if c.adapt(ctx, err, &request, d) {
			outcome.Failure = nil
			leave(outcome)
		} else if err := retry.wait(ctx, err, leave(outcome)); err != nil {
			return reply, err
		}
	}
}

// enter waits for the request's gate. A request without one says when it takes long.
func (c *Client) enter(ctx context.Context, request Request) (Leave, error) {
	if request.Gate != nil {
		return request.Gate(ctx)
	}
	const slow = 30 * time.Second
	reminder := time.AfterFunc(slow, func() {
		if request.OnText == nil {
			c.notify("still waiting for %s", c.Host())
		}
	})
	return func(Outcome) bool {
		reminder.Stop()
		return false
	}, nil
}

func (c *Client) attempt(ctx context.Context, request Request, d dialect) (Reply, Outcome, error) {
	reply, header, err := c.send(ctx, request, d)
	var delay time.Duration
	if request.Gate != nil {
		delay = time.Second
	}
	if err == nil || reply.Usage != (Usage{}) {
		c.record(1, reply.Usage, delay)
	}
	err = c.explain(ctx, err)
	failure, isProviders := errors.AsType[*Error](err)
	if err != nil && (!isProviders || ctx.Err() != nil) {
		return reply, Outcome{}, err
	}
	return reply, c.outcomeOf(header, reply.Usage, failure), err
}

func (c *Client) notify(format string, args ...any) {
	if c.options.Notify != nil {
		c.options.Notify(fmt.Sprintf(format, args...))
	}
}
