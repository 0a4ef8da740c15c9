package netx

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
)

// IsCutOff reports whether the other side ended a connection early.
func IsCutOff(err error) bool {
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
	case IsCutOff(err):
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
