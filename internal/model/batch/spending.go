package batch

import (
	"cmp"
	"context"
	"fmt"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/model/llm"
)

// trialRows is how many rows may fail alike, with none answered, before the job is taken to be at fault.
const trialRows = 20

// trial is the first rows that a run sends. No others go until one has been answered, or they have failed in different ways.
type trial struct {
	size   int
	failed int
	kind   llm.Kind
	passed bool
}

// judge takes a row's failure, or nil. It returns an error once the whole trial has failed.
func (t *trial) judge(failure error) error {
	t.kind = cmp.Or(t.kind, llm.KindOf(failure))
	t.passed = t.passed || failure == nil || llm.KindOf(failure) != t.kind
	t.failed++
	if t.passed || t.failed < t.size {
		return nil
	}
	return fmt.Errorf("the first %d rows all failed the same way, so the rest were not sent: %w", t.size, failure)
}

// budget keeps a run within a number of tokens, by predicting what each request will use.
type budget struct {
	limit    int // 0 is none
	reserved int // for the requests on their way

	// Of the requests that have ended:
	requests, estimated int
	used                llm.Usage
}

// predict scales our estimate of a request's input by how such estimates have turned out.
func (b *budget) predict(estimate int) int {
	if b.requests == 0 {
		return estimate
	}
	return estimate*b.used.InputTokens/max(b.estimated, 1) + (b.used.OutputTokens+b.requests-1)/b.requests
}

func (b *budget) allows(tokens int) bool {
	return b.limit == 0 || b.used.InputTokens+b.used.OutputTokens+b.reserved+tokens <= b.limit
}

// spend counts a request that has ended. An answer whose server reports no usage counts by estimate.
func (b *budget) spend(estimate int, reply llm.Reply) {
	usage := reply.Usage
	if usage == (llm.Usage{}) && reply.Text == "" {
		return
	}
	if usage == (llm.Usage{}) {
		usage = llm.Usage{InputTokens: estimate, OutputTokens: reply.EstimateTokens()}
	}
	b.requests++
	b.estimated += estimate
	b.used.Add(usage)
}

func (job Job) errBudgetSpent(ctx context.Context) error {
	return fmt.Errorf("stopped, since another row would go past %s %d", option.Spell(ctx, optionMaxTotalTokens), job.MaxTotalTokens)
}
