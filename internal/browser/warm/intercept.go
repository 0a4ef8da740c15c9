package warm

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/fetch"
)

// Requests are intercepted over DevTools, because Playwright's Route misses
// redirects, carries added headers across them, and pauses every request.

// rules say what to do with a tab's requests.
type rules struct {
	textOnly bool // load no images, fonts or media
	files    bool // the user is browsing files, so one may lead to another
	scoped   fetch.Scoped
	html     []byte // the next top-level page, in place of a request for it
}

type pausedRequest struct {
	RequestID, RedirectedRequestID string
	FrameID, ResourceType          string
	Request                        struct {
		URL     string
		Headers map[string]string
	}
}

func (p pausedRequest) proceed(line devtools) {
	_ = line.send("Fetch.continueRequest", object{"requestId": p.RequestID}, nil)
}

func (p pausedRequest) refuse(line devtools) {
	_ = line.send("Fetch.failRequest", object{"requestId": p.RequestID, "errorReason": "BlockedByClient"}, nil)
}

// interceptPages has the whole browser pause before it requests a page, so
// that a window which has only just opened is not missed.
func (e *engine) interceptPages() error {
	onEvent(e.devtools, "Fetch.requestPaused", func(paused pausedRequest) { go e.screenPage(paused) })
	return e.send("Fetch.enable", object{"patterns": []object{{"resourceType": "Document"}}}, nil)
}

func (e *engine) screenPage(paused pausedRequest) {
	owner, topLevel := e.tabs.Load(paused.FrameID)
	if !topLevel {
		if id, err := e.identify(object{"targetId": paused.FrameID}); err == nil && id.Type == "page" {
			owner, topLevel = e.tabs.Load(id.BrowserContextID)
		}
	}
	if !topLevel {
		paused.proceed(e.devtools)
		return
	}
	t, address := owner.(*tab), parseLoosely(paused.Request.URL)
	t.mu.Lock()
	rules := t.rules
	t.rules.html = nil
	t.mu.Unlock()
	if address.Scheme == "file" && !rules.files && rules.html == nil {
		paused.refuse(e.devtools)
		return
	}
	t.gate.depart(paused.FrameID, address, paused.RedirectedRequestID != "")
	if rules.html == nil {
		paused.proceed(e.devtools)
		return
	}
	_ = e.send("Fetch.fulfillRequest", object{
		"requestId": paused.RequestID, "responseCode": http.StatusOK, "body": base64.StdEncoding.EncodeToString(rules.html),
		"responseHeaders": []object{{"name": "Content-Type", "value": "text/html; charset=utf-8"}},
	}, nil)
}

var decorations = []string{"Image", "Font", "Media"}

// intercept has a window pause the requests that the rules care about, and no others.
func (t *tab) intercept(line devtools) error {
	t.mu.Lock()
	rules := t.rules
	t.mu.Unlock()
	var patterns []object
	switch {
	case len(rules.scoped.Header) > 0:
		patterns = []object{{"urlPattern": "*"}}
	case rules.textOnly:
		for _, kind := range decorations {
			patterns = append(patterns, object{"resourceType": kind})
		}
	default:
		return line.send("Fetch.disable", nil, nil)
	}
	return line.send("Fetch.enable", object{"patterns": patterns}, nil)
}

func (t *tab) screenRequest(line devtools, paused pausedRequest) {
	t.mu.Lock()
	rules := t.rules
	t.mu.Unlock()
	switch added := rules.scoped.For(parseLoosely(paused.Request.URL)); {
	case rules.textOnly && slices.Contains(decorations, paused.ResourceType):
		paused.refuse(line)
	case len(added) > 0:
		_ = line.send("Fetch.continueRequest", object{"requestId": paused.RequestID, "headers": mergeHeaders(paused.Request.Headers, added)}, nil)
	default:
		paused.proceed(line)
	}
}

// parseLoosely returns the scheme and host of an address from the browser, whose paths Go may find fault with.
func parseLoosely(address string) *url.URL {
	scheme, rest, _ := strings.Cut(address, "://")
	host, _, _ := strings.Cut(rest, "/")
	return &url.URL{Scheme: scheme, Host: host[strings.LastIndexByte(host, '@')+1:]}
}

func mergeHeaders(own map[string]string, added http.Header) []object {
	var merged []object
	for name, value := range own {
		if added.Get(name) == "" {
			merged = append(merged, object{"name": name, "value": value})
		}
	}
	for name, values := range added {
		// The browser refuses to let these be set.
		if name != "Host" && name != "Connection" && name != "Content-Length" && name != "Cookie" {
			merged = append(merged, object{"name": name, "value": strings.Join(values, ", ")})
		}
	}
	return merged
}
