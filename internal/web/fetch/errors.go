package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/netx"
)

// Err is nil for a status of success. A block or a rate limit is a fault.Refused.
func (r *Response) Err() error {
	if r == nil || r.Status >= 200 && r.Status < 300 {
		return nil
	}
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.Status, http.StatusText(r.Status)))
	if wait := r.RetryAfter(); wait > 0 {
		status += fmt.Sprintf("; try again in %s", wait.Round(time.Second))
	}
	switch r.Status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusUnavailableForLegalReasons:
		return fault.Refused("%s", status)
	}
	return errors.New(status)
}

type timeoutError struct {
	host  string
	after time.Duration
}

func (e *timeoutError) Error() string {
	return fmt.Sprintf("timed out after %s waiting for %s", e.after, e.host)
}

func (*timeoutError) Unwrap() error { return context.DeadlineExceeded }

// isTransient reports whether the same request could well succeed a moment later.
// A refused connection or a spent timeout would only fail again, more slowly.
func isTransient(err error) bool {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup.IsTimeout
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "read" || op.Op == "write"
	}
	return netx.IsCutOff(err)
}
