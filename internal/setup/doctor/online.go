package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/devinify/devinify/internal/model/llm"
	"github.com/devinify/devinify/internal/web/search"
)

const onlineTimeout = 30 * time.Second

func (c *checkup) search(ctx context.Context) {
	c.topic = "Online"
	ctx, cancel := context.WithTimeout(ctx, onlineTimeout)
	defer cancel()
	engine := search.Engine{Project: c.project}
	warn := func(note string) { c.found(Warning, note, "") }
	start := time.Now()
	report, err := engine.Search(ctx, []string{"python documentation"}, search.Options{MaxResults: new(3), NoCache: true, Note: warn})
	if err == nil {
		err = report.Answers[0].Err
	}
	switch {
	case c.failed(Problem, onlineError("search", err)):
	case len(report.Answers[0].Results) == 0:
		c.found(Problem, "search found nothing for a common query", "Try another backend: see `search_engine --help`")
	default:
		c.okf("search answered in %s", since(start))
	}
}

func (c *checkup) provider(ctx context.Context) {
	c.topic = "Online"
	ctx, cancel := context.WithTimeout(ctx, onlineTimeout)
	defer cancel()
	start := time.Now()
	client, err := llm.Open(ctx, c.project, llm.Options{})
	if errors.Is(err, llm.ErrNoKey) {
		c.found(Warning, "no model was asked, since no key is set", "See Keys above")
		return
	}
	if c.failed(Problem, onlineError("the provider", err)) {
		return
	}
	_, err = client.Ask(ctx, llm.Request{Messages: []llm.Message{llm.User("Reply with the word OK.")}})
	if !c.failed(Problem, onlineError(client.Provider, err)) {
		c.okf("%s at %s answered as %s in %s", client.Provider, client.Host(), client.Model, since(start))
	}
}

func onlineError(who string, err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s gave no answer in %s\nCheck the network, and any proxy in HTTPS_PROXY", who, onlineTimeout)
	case err != nil:
		return fmt.Errorf("%s failed: %w", who, err)
	}
	return nil
}

func since(start time.Time) time.Duration { return time.Since(start).Round(time.Millisecond) }
