package netx

import (
	"context"
	"net/http"
	"time"
)

// ParseWait reads a value such as Retry-After's: seconds, a duration such as 6m0s, or a date. Anything else is 0.
func ParseWait(text string) time.Duration {
	if text == "" {
		return 0
	}
	for _, unit := range []string{"", "s"} {
		if wait, err := time.ParseDuration(text + unit); err == nil {
			return max(wait, 0)
		}
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// Sleep waits. If ctx ends first, it returns the cause.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
