package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/fault"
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

// isPassing reports whether the same request could well succeed a moment later.
// A refused connection or a spent time-out would only fail again, more slowly.
func isPassing(err error) bool {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup.IsTimeout
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "read" || op.Op == "write"
	}
	return isCutOff(err)
}

func isCutOff(err error) bool {
	// net/http exports no types for the ways in which an HTTP/2 stream is dropped.
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		strings.HasPrefix(err.Error(), "stream error") || strings.Contains(err.Error(), "GOAWAY")
}

// Explain words a failure for someone who must decide what to do next.
func Explain(err error) error {
	if denied := fault.Network(err); errors.Is(denied, fault.ErrNoNetwork) {
		return denied
	}
	op, failed := errors.AsType[*net.OpError](err)
	if failed && op.Op == "proxyconnect" {
		return fmt.Errorf("cannot reach the proxy that HTTPS_PROXY or HTTP_PROXY names: %w", op.Err)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return fmt.Errorf("no such host: %s", lookup.Name)
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the TLS certificate is not trusted: %w\nTo trust an authority of your own, add it to the system's store, or on Linux set SSL_CERT_FILE", untrusted.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return errors.New("the server does not speak TLS; try http:// in place of https://")
	}
	switch {
	case failed && op.Op == "dial" && op.Addr != nil:
		return fmt.Errorf("cannot connect to %s: %w", op.Addr, cause(op))
	case isCutOff(err):
		return fmt.Errorf("the server hung up before its answer was complete: %w", err)
	}
	return err
}

func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
