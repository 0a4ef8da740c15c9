package warm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	keptRequests   = 1000
	listedRequests = 60
	// A list of more than this many leaves out the assets that loaded, of which a dev server sends hundreds.
	fewRequests = 20
	// The browser drops a body when its page goes, so data of up to this size is read at once.
	eagerBodyBytes = 1 << 20
	keptBodyBytes  = 32 << 20 // in all
	bodyExcerpt    = 300
	bodyTimeout    = 2 * time.Second
)

// requestLog is the requests that a page made since it was opened.
type requestLog struct {
	mu      sync.Mutex
	entries []*exchange
	count   int
}

// exchange is a request and what came of it. The log's lock guards it.
type exchange struct {
	number   int
	request  playwright.Request
	began    time.Time
	response playwright.Response // nil until it comes
	took     time.Duration
	body     []byte // the response's, if it was read at once
	failure  string // why no response came, or what is wrong with one that says OK
}

func (l *requestLog) reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries, l.count = nil, 0
}

func (l *requestLog) begin(request playwright.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.entries) == keptRequests {
		oldest := max(0, slices.IndexFunc(l.entries, (*exchange).isLoadedAsset))
		l.entries = slices.Delete(l.entries, oldest, oldest+1)
	}
	l.count++
	l.entries = append(l.entries, &exchange{number: l.count, request: request, began: time.Now()})
}

func (l *requestLog) update(request playwright.Request, change func(*exchange)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, entry := range slices.Backward(l.entries) {
		if entry.request == request {
			change(entry)
			return
		}
	}
}

// keepBody stores a response's body, and drops the oldest ones to make room.
func (l *requestLog) keepBody(request playwright.Request, body []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	room := keptBodyBytes
	for _, entry := range slices.Backward(l.entries) {
		if entry.request == request {
			entry.body = body
		}
		room -= len(entry.body)
		if room < 0 {
			entry.body = nil
		}
	}
}

func (l *requestLog) all() []exchange {
	l.mu.Lock()
	defer l.mu.Unlock()
	copies := make([]exchange, len(l.entries))
	for i, entry := range l.entries {
		copies[i] = *entry
	}
	return copies
}

func isSmallData(response playwright.Response) bool {
	kind := response.Request().ResourceType()
	size, _ := strconv.Atoi(response.Headers()["content-length"])
	return (kind == "fetch" || kind == "xhr") && size <= eagerBodyBytes
}

func (e *exchange) isLoadedAsset() bool {
	isAsset := slices.Contains([]string{"script", "stylesheet", "image", "font", "media", "manifest"}, e.request.ResourceType())
	return isAsset && e.response != nil && e.response.Status() < http.StatusBadRequest
}

// watchRequests logs the profile's requests, and puts those that fail in its journal.
func (p *profile) watchRequests() {
	p.context.OnRequest(func(request playwright.Request) {
		if request.URL() != signInURL {
			p.requests.begin(request)
		}
	})
	p.context.OnResponse(p.onResponse)
	p.context.OnRequestFinished(p.onFinished)
	p.context.OnRequestFailed(func(request playwright.Request) {
		cause := cmp.Or(p.proxy.failure(request.URL()), request.Failure())
		if cause == nil {
			return
		}
		p.requests.update(request, func(entry *exchange) { entry.failure = cause.Error() })
		if cause.Error() != "net::ERR_ABORTED" {
			p.reportFailed(request, cause.Error())
		}
	})
}

func (p *profile) reportFailed(request playwright.Request, cause string) {
	p.journal.add(true, "request failed: %s %s: %s", request.Method(), plain.Shorten(p.secrets.maskURL(request.URL()), 200), cause)
}

func (p *profile) onResponse(response playwright.Response) {
	request := response.Request()
	p.requests.update(request, func(entry *exchange) { entry.response, entry.took = response, time.Since(entry.began) })
	if response.Status() < http.StatusBadRequest || strings.HasSuffix(response.URL(), "/favicon.ico") {
		return
	}
	status := "HTTP " + strconv.Itoa(response.Status())
	if !isSmallData(response) {
		p.reportFailed(request, status)
		return
	}
	p.journal.later(func() {
		// The failure must be in the action's answer, with its body or without.
		body := p.readBody(response, journalTimeout*8/10)
		p.reportFailed(request, strings.TrimSuffix(status+": "+p.excerpt(body), ": "))
	})
}

// onFinished keeps the body of a response that says OK, and reports GraphQL's errors, which come in one.
func (p *profile) onFinished(request playwright.Request) {
	var response playwright.Response
	p.requests.update(request, func(entry *exchange) { response = entry.response })
	if response == nil || !response.Ok() || !isSmallData(response) {
		return
	}
	p.journal.later(func() {
		messages := graphQLErrors(p.readBody(response, bodyTimeout))
		if messages != "" {
			p.requests.update(request, func(entry *exchange) { entry.failure = "GraphQL errors" })
			p.reportFailed(request, fmt.Sprintf("HTTP %d with GraphQL errors: %s", response.Status(), p.excerpt([]byte(messages))))
		}
	})
}

// readBody returns nothing if the body does not come in time.
func (p *profile) readBody(response playwright.Response, timeout time.Duration) []byte {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	body, _ := await(ctx, response.Body)
	p.requests.keepBody(response.Request(), body)
	return body
}

func (p *profile) excerpt(body []byte) string {
	start := string(body[:min(len(body), 20*bodyExcerpt)])
	if isBinary(body) {
		return ""
	}
	return plain.Shorten(plain.OneLine(p.secrets.maskData(withoutMarkup(start))), bodyExcerpt)
}

// withoutMarkup leaves the words of an HTML error page, which begins with none.
func withoutMarkup(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return text
	}
	return html.UnescapeString(markup().ReplaceAllString(text, " "))
}

var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)<(style|script)\b.*?(</(style|script)>|$)|<[^>]*>`)
})

func isBinary(body []byte) bool { return !utf8.Valid(body) || slices.Contains(body, 0) }

// graphQLErrors returns the messages of a GraphQL response, or of a batch of them.
func graphQLErrors(body []byte) string {
	if !bytes.Contains(body, []byte(`"errors"`)) {
		return ""
	}
	type response struct{ Errors []struct{ Message string } }
	var batch []response
	if json.Unmarshal(body, &batch) != nil {
		batch = make([]response, 1)
		_ = json.Unmarshal(body, &batch[0])
	}
	var messages []string
	for _, each := range batch {
		for _, failure := range each.Errors {
			if failure.Message != "" {
				messages = append(messages, failure.Message)
			}
		}
	}
	return strings.Join(messages, "; ")
}
