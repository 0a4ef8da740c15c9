package warm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mxschmitt/playwright-go"
	"github.com/tidwall/gjson"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	// The browser drops a body when its page goes, so data of up to this size is read at once.
	eagerBodyBytes = 1 << 20
	keptBodyBytes  = 32 << 20 // in all
	bodyTimeout    = 2 * time.Second
	keptMessages   = 200    // of each WebSocket
	messageLength  = 16_000 // characters
)

func (p *profile) reportFailed(method, location, cause string) {
	// The journal's line must leave room for the cause, and a URL that is cut could end in half a credential.
	if len(location) > 300 {
		location, _, _ = strings.Cut(location, "?")
	}
	p.journal.add(true, fmt.Sprintf("request failed: %s %s: %s", method, location, cause))
}

func (p *profile) onRequestFailed(request playwright.Request) {
	cause := fmt.Sprint(cmp.Or(p.proxy.failure(request.URL()), request.Failure()))
	if cause != "net::ERR_ABORTED" {
		p.traffic.update(request, func(e *exchange) { e.failure = cause })
		p.reportFailed(request.Method(), request.URL(), cause)
	}
}

func (p *profile) onResponse(response playwright.Response) {
	if response.Status() < 400 || strings.HasSuffix(response.URL(), "/favicon.ico") {
		return
	}
	p.journal.later(func() {
		cause := "HTTP " + strconv.Itoa(response.Status())
		// The failure must be in the action's answer, with its body or without.
		if body := p.keepBody(response); len(body) > 0 && !isBinary(body) {
			cause += ": " + withoutMarkup(string(body))
		}
		p.reportFailed(response.Request().Method(), response.URL(), cause)
	})
}

// onRequestFinished keeps the body of a response that says OK, and reports GraphQL's errors, which come in one.
func (p *profile) onRequestFinished(request playwright.Request) {
	var response playwright.Response
	p.traffic.update(request, func(e *exchange) { response = e.response })
	if response == nil || !response.Ok() {
		return
	}
	p.journal.later(func() {
		if messages := graphQLErrors(p.keepBody(response)); messages != "" {
			p.traffic.update(request, func(e *exchange) { e.failure = "GraphQL errors" })
			p.reportFailed(request.Method(), request.URL(), fmt.Sprintf("HTTP %d with GraphQL errors: %s", response.Status(), messages))
		}
	})
}

// keepBody stores and returns the body of a small response to a script, if that comes in time.
func (p *profile) keepBody(response playwright.Response) []byte {
	size, _ := strconv.Atoi(response.Headers()["content-length"])
	if kind := response.Request().ResourceType(); kind != "fetch" && kind != "xhr" || size > eagerBodyBytes {
		return nil
	}
	ctx, cancel := context.WithTimeout(p.life, journalTimeout*8/10)
	defer cancel()
	body, _ := await(ctx, response.Body)
	p.traffic.update(response.Request(), func(own *exchange) {
		own.body = body
		room := keptBodyBytes
		for _, e := range slices.Backward(p.traffic.log) {
			if room -= len(e.body); room < 0 {
				e.body = nil
			}
		}
	})
	return body
}

// onWebSocket logs a socket with its latest messages.
func (p *profile) onWebSocket(socket playwright.WebSocket) {
	t, e := &p.traffic, &exchange{method: "GET", url: socket.URL(), kind: "websocket"}
	t.locked(func() { t.add(e) })
	keep := func(direction string) func([]byte) {
		return func(message []byte) {
			text := plain.Shorten(string(message), messageLength)
			if isBinary(message) {
				text = notText(message)
			}
			t.locked(func() { e.messages = append(e.messages[max(0, len(e.messages)+1-keptMessages):], direction+": "+text) })
		}
	}
	socket.OnFrameSent(keep("sent"))
	socket.OnFrameReceived(keep("received"))
	socket.OnClose(func(playwright.WebSocket) { t.locked(func() { e.failure = cmp.Or(e.failure, "closed") }) })
	socket.OnSocketError(func(cause string) {
		if unreached := p.proxy.failure(strings.Replace(e.url, "ws", "http", 1)); unreached != nil {
			cause = unreached.Error()
		}
		t.locked(func() { e.failure = cause })
		p.reportFailed(e.method, e.url, cause)
	})
}

func notText(data []byte) string { return "(" + plain.Count(len(data), "byte") + " that are not text)" }

// withoutMarkup leaves the words of an HTML error page, which begins with none.
func withoutMarkup(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return text
	}
	return html.UnescapeString(markup().ReplaceAllString(text, " "))
}

var markup = plain.Pattern(`(?is)<(style|script)\b.*?(</(style|script)>|$)|<[^>]*>`)

func isBinary(body []byte) bool { return !utf8.Valid(body) || slices.Contains(body, 0) }

// graphQLErrors returns the messages of a GraphQL response, or of a batch of them.
func graphQLErrors(body []byte) string {
	if !bytes.Contains(body, []byte(`"errors"`)) {
		return ""
	}
	var messages []string
	for _, response := range gjson.ParseBytes(body).Array() {
		for _, message := range response.Get("errors.#.message").Array() {
			messages = append(messages, message.String())
		}
	}
	return strings.Join(messages, "; ")
}
