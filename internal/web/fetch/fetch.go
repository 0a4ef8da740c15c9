// Package fetch makes HTTP requests on behalf of someone who did not choose
// where they lead.
//
// Every request has a Reach, which is judged on resolved addresses when they
// are dialled, and which shrinks along redirects: what the user named may be
// local, but a public server cannot send us to a private one. Credentials go
// only to the server that they were given for, and no local server is asked for
// a secret file. Size, time and redirects are limited, transient failures are
// retried, and errors name their cause.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/version"
)

// The limits on one request.
const (
	MaxBodyBytes   = 64 << 20 // after decompression
	MaxRedirects   = 20
	DefaultTimeout = 30 * time.Second
)

// Agent is our name in a robots.txt.
const Agent = "devinify"

// UserAgent is what servers see. It tells a site's owner who we are.
func UserAgent() string {
	return "Mozilla/5.0 (compatible; " + Agent + "/" + version.Number + "; +https://github.com/devinify/devinify)"
}

// Client keeps connections, and remembers which servers asked for a pause.
// The zero value is ready, and safe for concurrent use.
type Client struct {
	Dialer
	Logf func(format string, args ...any) // if set, told of each exchange

	transports sync.Map // of *http.Transport
	loadRoots  sync.Once
	pauses     sync.Map // host -> time.Time
}

// Request is a GET, or a POST if it has a Body. Only URL is required.
type Request struct {
	URL    *url.URL
	Reach  Reach
	Body   []byte
	Header http.Header    // sent to every server on the way
	Scoped Scoped         // sent to one server only
	Jar    http.CookieJar // by default, cookies last for this request's redirects

	// Redirect, if set, is asked before each redirect is followed. Its error ends the request.
	Redirect func(to *url.URL, reach Reach) error

	Timeout time.Duration // for each attempt, redirects and body included; DefaultTimeout if zero
	Retries int           // further attempts after a transient failure; with any, Retry-After is obeyed
	MaxWait time.Duration // the longest Retry-After to wait for; Timeout if zero

	// Waiting, if set, is told of each Retry-After that will be waited for.
	Waiting func(time.Duration)
	// Again, if set, is asked just before each retry, with the last answer or nil. False makes that outcome final.
	Again func(last *Response) bool
}

// Response is a server's final answer, whatever its status.
type Response struct {
	URL    *url.URL // after redirects
	Status int
	Header http.Header
	Body   []byte
	Reach  Reach // how far this answer may lead us
}

// attempt follows one chain of redirects to its end.
func (c *Client) attempt(parent context.Context, request Request) (*Response, error) {
	ctx, cancel := context.WithTimeout(parent, request.Timeout)
	defer cancel()
	if request.Jar == nil {
		request.Jar, _ = cookiejar.New(nil)
	}
	for range MaxRedirects + 1 {
		response, err := c.exchange(ctx, request)
		if err != nil {
			if parent.Err() == nil && ctx.Err() != nil {
				err = &timeoutError{request.URL.Host, request.Timeout}
			}
			return nil, err
		}
		if response.location() == "" {
			return response, nil
		}
		if err := request.follow(response); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("gave up after %d redirects, the last to %s", MaxRedirects, request.URL.Redacted())
}

// location is where a redirect leads, or "" for any other answer.
func (r *Response) location() string {
	if r.Status/100 != 3 {
		return ""
	}
	return r.Header.Get("Location")
}

// follow turns r into the request that a redirect asks for.
func (r *Request) follow(redirect *Response) error {
	next, err := r.URL.Parse(redirect.location())
	if err != nil || !IsWeb(next) {
		return fmt.Errorf("not following a redirect to %q: only http and https are followed", redirect.location())
	}
	next.Fragment = cmp.Or(next.Fragment, r.URL.Fragment)
	if redirect.Status < http.StatusTemporaryRedirect {
		r.Body = nil
	}
	r.URL, r.Reach = next, redirect.Reach
	if r.Redirect == nil {
		return nil
	}
	return r.Redirect(next, r.Reach)
}

// exchange sends one request and reads its answer.
func (c *Client) exchange(ctx context.Context, request Request) (*Response, error) {
	outgoing, err := request.outgoing(ctx)
	if err := cmp.Or(err, protect.CheckURL(request.URL)); err != nil {
		return nil, err
	}
	started := time.Now()
	incoming, reach, err := c.RoundTrip(outgoing, request.Reach)
	if err != nil {
		return nil, err
	}
	defer incoming.Body.Close()
	if err := CheckSecret(request.URL, reach); err != nil {
		return nil, err
	}
	request.Jar.SetCookies(request.URL, incoming.Cookies())
	response := &Response{URL: request.URL, Status: incoming.StatusCode, Header: incoming.Header, Reach: reach}
	if response.location() == "" {
		response.Body, err = readBody(incoming)
	}
	c.logf("%s %s: %s, %s, %d bytes in %s", outgoing.Method, request.URL.Redacted(), incoming.Status,
		incoming.Header.Get("Content-Type"), len(response.Body), time.Since(started).Round(time.Millisecond))
	return response, err
}

func (r *Request) outgoing(ctx context.Context) (*http.Request, error) {
	method := http.MethodGet
	if r.Body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	// net/url escapes a path as browsers do, but sends a query as it was typed.
	request.URL.RawQuery = escapeQuery(r.URL.RawQuery)
	request.Header.Set("User-Agent", UserAgent())
	maps.Copy(request.Header, r.Header)
	maps.Copy(request.Header, r.Scoped.For(r.URL))
	// Headers copied from a browser ask for encodings that we cannot read.
	request.Header.Del("Accept-Encoding")
	request.Host = request.Header.Get("Host")
	for _, cookie := range r.Jar.Cookies(r.URL) {
		request.AddCookie(cookie)
	}
	return request, nil
}

func escapeQuery(query string) string {
	var escaped strings.Builder
	for _, b := range []byte(query) {
		if b <= ' ' || b >= 0x7f || b == '"' || b == '<' || b == '>' {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

func (c *Client) logf(format string, args ...any) {
	if c.Logf != nil {
		c.Logf(format, args...)
	}
}
