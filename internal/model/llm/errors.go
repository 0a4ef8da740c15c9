package llm

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
)

// Kind sorts failures by what a caller can do about them.
type Kind int

// The kinds of failure. KindOf gives 0 for an error that is not the provider's.
const (
	Rejected     Kind = iota + 1 // this request is at fault
	TooLong                      // it does not fit the model's context
	Cut                          // the reply hit the token limit
	Declined                     // the model or a filter refused to answer
	OffSchema                    // the reply never fitted the schema
	Transient                    // the server or the connection failed
	Overloaded                   // the server has more work than it can take
	Loading                      // the server is not ready yet
	RateLimited                  // we are sending too fast
	QueueFull                    // the Batch API holds as many of the user's tokens as it will
	Unreachable                  // no connection could be made
	UnknownModel                 // the provider has no such model
	BadKey                       // the key is wrong, or lacks a permission
	QuotaSpent                   // the money or the day's allowance is gone
)

// Error is a failure of the provider's, worded for the user.
type Error struct {
	Kind Kind

	message       string
	status        int
	header        http.Header
	said          string        // the provider's own words, in lower case
	retryAfter    time.Duration // 0 if the provider did not say
	contextTokens int           // how much the model reads; 0 if the provider did not say
	final         bool          // trying again will not help, whatever the kind
	cause         error
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.cause }

func (e *Error) says(phrases ...string) bool { return plain.ContainsAny(e.said, phrases...) }

// isAbsent reports whether the server lacks the endpoint.
func (e *Error) isAbsent() bool {
	return e.status == http.StatusNotFound || e.status == http.StatusMethodNotAllowed || e.status == http.StatusNotImplemented
}

// failureIn returns the provider's failure inside err, or the zero Error.
func failureIn(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	return &Error{}
}

// KindOf returns the kind of the provider's failure inside err, or 0.
func KindOf(err error) Kind { return failureIn(err).Kind }

func failf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, message: fmt.Sprintf(format, args...)}
}

// explain turns the error of a request into an *Error, unless the caller gave up.
func (c *Client) explain(ctx context.Context, err error) error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	switch {
	case err == nil, errors.Is(err, errOllama):
		return err
	case errors.Is(err, errSilent):
		silent := failf(Transient, "%s stayed silent for more than %s%s",
			c.Host(), c.options.Timeout, option.Hint(ctx, "; %s sets the limit", optionTimeout))
		silent.cause = errSilent
		return silent
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errTooLarge):
		return failf(Rejected, "%s: %s", c.Host(), err)
	case errors.As(err, new(*json.SyntaxError)), errors.As(err, new(*json.UnmarshalTypeError)):
		return c.statusError(ctx, http.StatusOK, nil, []byte(brokenReply))
	}
	// The URL may hold a password.
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	op, _ := errors.AsType[*net.OpError](err)
	unconnected := op != nil && (op.Op == "dial" || op.Op == "proxyconnect")
	hopeless := errors.As(err, new(*tls.CertificateVerificationError)) ||
		errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, errNotLoopback)
	if !unconnected && !hopeless {
		return failf(Transient, "the answer from %s broke off: %s", c.Host(), err)
	}
	// A network that was there a moment ago is lost, and not denied by a sandbox.
	if !c.hasAnswered() {
		err = netx.Explain(err)
	}
	unreachable := failf(Unreachable, "cannot reach %s: %s", c.Host(), err)
	unreachable.cause, unreachable.final = err, hopeless || errors.Is(err, fault.ErrNoNetwork)
	return unreachable
}

// excerpt makes a provider's words fit to show: one short line, with no key in it.
func (c *Client) excerpt(text string) string {
	const longest = 400
	for _, secret := range c.sentSecrets() {
		text = secret.RedactIn(text)
	}
	return plain.Shorten(plain.OneLine(text[:min(len(text), 16*longest)]), longest)
}
