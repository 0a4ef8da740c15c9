package batch

import (
	"fmt"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/model/llm"
)

// Summary is what a run did.
type Summary struct {
	Rows       int // in the job
	Answered   int // by this run
	Duplicates int // among those, rows that took the answer of an earlier one with the same prompt
	Reused     int // answered before
	Failed     int
	Usage      llm.Usage
	Took       time.Duration

	firstFailed record
}

func (s Summary) String() string {
	parts := []string{fmt.Sprintf("%d answered", s.Answered)}
	if s.Reused > 0 {
		parts = append(parts, fmt.Sprintf("%d answered before", s.Reused))
	}
	parts = append(parts, fmt.Sprintf("%d failed", s.Failed))
	if left := s.left(); left > 0 {
		parts = append(parts, fmt.Sprintf("%d to go", left))
	}
	text := fmt.Sprintf("%s: %s; %d tokens in, %d out",
		plain.Count(s.Rows, "row"), strings.Join(parts, ", "), s.Usage.InputTokens, s.Usage.OutputTokens)
	if s.Usage.CachedTokens > 0 {
		text += fmt.Sprintf("; %d read from the provider's cache", s.Usage.CachedTokens)
	}
	if s.Duplicates > 0 {
		text += fmt.Sprintf("; %s not asked again", plain.Count(s.Duplicates, "duplicate"))
	}
	if s.Usage.Cost > 0 {
		text += fmt.Sprintf("; $%.4f", s.Usage.Cost)
	}
	return text + "; " + s.Took.Round(100*time.Millisecond).String()
}

func (s Summary) left() int { return s.Rows - s.Answered - s.Reused - s.Failed }

func (s *Summary) count(result record) {
	if result.Error == "" {
		s.Answered++
		return
	}
	s.Failed++
	if s.Failed == 1 || result.Row < s.firstFailed.Row {
		s.firstFailed = result
	}
}
