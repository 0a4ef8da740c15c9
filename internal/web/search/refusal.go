package search

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
)

const (
	// A refusal with no known end puts its backend last for this long.
	avoidTime = 3 * time.Hour
	// Whatever a server asks for, it is tried again after this long.
	longestPause = 24 * time.Hour
)

// refusal is a backend's refusal to search.
type refusal struct {
	cause string
	wait  time.Duration // after how long it ends; 0 if waiting is not known to help
}

func (r refusal) Error() string {
	if r.wait == 0 {
		return r.cause
	}
	return fmt.Sprintf("%s. Wait %d seconds before the next search", r.cause, seconds(r.wait))
}

func refused(cause string, wait time.Duration) error {
	return fault.Refused("%w", refusal{strings.TrimSuffix(cause, "."), wait})
}

// withoutAdvice words a failure for a search that another backend then answered.
func withoutAdvice(err error) string {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.cause
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSuffix(cause, ".")
}

func seconds(length time.Duration) int { return int((length + time.Second - 1) / time.Second) }

// refuse records a refusal that ends after wait, or 0 if nobody knows when.
func (t *traffic) refuse(wait time.Duration, now time.Time) {
	t.BlockedAt, t.WaitSeconds = now, seconds(min(wait, longestPause))
	t.DetourAt = time.Time{}
}

// waitLeft is how much is left of a refusal whose end is known.
func (t *traffic) waitLeft(now time.Time) time.Duration {
	return remaining(time.Duration(t.WaitSeconds)*time.Second, t.BlockedAt, now)
}

func (t *traffic) refusedLately(now time.Time) bool {
	if t.WaitSeconds > 0 {
		return t.waitLeft(now) > 0
	}
	return remaining(avoidTime, t.BlockedAt, now) > 0 && !t.ServedAt.After(t.BlockedAt)
}

func (h *history) refusedLately(ctx context.Context) bool {
	state := h.load(ctx)
	return state.refusedLately(time.Now())
}
