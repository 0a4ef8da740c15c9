package batch

import (
	"context"
	"fmt"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/model/batch/spill"
	"github.com/devinify/devinify/internal/model/llm"
)

// failingRows is how many rows may fail one after another before the job is taken to be at fault.
const failingRows = 20

// streaks measures runs of failed rows, in the order in which they were sent. Failures
// come back sooner than answers do, so the order of their coming would mislead.
type streaks struct {
	lengths *spill.Array // of the run that starts or ends at each turn
}

// fail returns the length of the run that the row which was sent in this turn, from 1, is part of.
func (s streaks) fail(turn int64) int {
	before, after := s.lengths.Get(turn-1), s.lengths.Get(turn+1)
	length := before + 1 + after
	s.lengths.Set(turn-before, length)
	s.lengths.Set(turn+after, length)
	return int(length)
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
