package warm

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/web/fetch"
)

// Requests are intercepted over DevTools, because Playwright's Route misses
// redirects, carries added headers across them, and pauses every request.

// rules say what to do with a profile's requests.
type rules struct {
	textOnly bool // load no images, fonts or media
	files    bool // the user is browsing files, so one may lead to another
	scoped   fetch.Scoped
	mocks    []mockRule
	html     chan []byte // holds the next top-level page, if that is not to be requested
}

type pausedRequest struct {
	RequestID, RedirectedRequestID string
	FrameID, ResourceType          string
	Request                        struct {
		URL, Method string
		Headers     map[string]string
	}
	AuthChallenge struct{ Source string }

	conn devtools
}

func (d devtools) onPaused(handle func(pausedRequest)) {
	onEvent(d, "Fetch.requestPaused", func(paused pausedRequest) {
		paused.conn = d
		go handle(paused)
	})
}

func (p pausedRequest) proceed() {
	p.conn.post("Fetch.continueRequest", object{"requestId": p.RequestID})
}

func (p pausedRequest) refuse() {
	p.conn.post("Fetch.failRequest", object{"requestId": p.RequestID, "errorReason": "BlockedByClient"})
}

func (p pausedRequest) fulfill(status int, header http.Header, body []byte) {
	p.conn.post("Fetch.fulfillRequest", object{
		"requestId": p.RequestID, "responseCode": status, "responsePhrase": cmp.Or(http.StatusText(status), "Unknown"),
		"responseHeaders": headerList(header), "body": base64.StdEncoding.EncodeToString(body),
	})
}

func (p pausedRequest) header() http.Header {
	header := http.Header{}
	for name, value := range p.Request.Headers {
		header.Set(name, value)
	}
	return header
}

func headerList(header http.Header) (list []object) {
	for name, values := range header {
		// The browser refuses to let these be set.
		if values != nil && !slices.Contains([]string{"Host", "Connection", "Content-Length", "Cookie"}, name) {
			list = append(list, object{"name": name, "value": strings.Join(values, ", ")})
		}
	}
	return list
}

// interceptPages has the whole browser pause before it requests a page, so
// that a tab which has only just opened is not missed.
func (e *engine) interceptPages() error {
	e.onPaused(e.screenPage)
	onEvent(e.devtools, "Fetch.authRequired", e.answerChallenge)
	patterns := []object{{"resourceType": "Document"}}
	// The proxy cannot see which file is asked of a local server over TLS.
	for _, prefix := range []string{signInURL, "https://*localhost", "https://127.", "https://[::1]"} {
		patterns = append(patterns, object{"urlPattern": prefix + "*"})
	}
	return e.send(context.Background(), "Fetch.enable", object{"patterns": patterns, "handleAuthRequests": true}, nil)
}

// answerChallenge gives the password to our proxy, which is the only one that the browser talks to, and never to a server.
func (e *engine) answerChallenge(asked pausedRequest) {
	response := object{"response": "CancelAuth"}
	if asked.AuthChallenge.Source == "Proxy" {
		response = object{"response": "ProvideCredentials", "username": proxyUser, "password": e.password}
	}
	e.post("Fetch.continueWithAuth", object{"requestId": asked.RequestID, "authChallengeResponse": response})
}

func (e *engine) screenPage(paused pausedRequest) {
	if target, err := url.Parse(paused.Request.URL); err == nil && protect.CheckURL(target) != nil {
		paused.fulfill(http.StatusForbidden, http.Header{"Content-Type": {"text/plain"}}, []byte(secretRefused))
		return
	}
	p, target := e.profileOfPage(paused), parseLoosely(paused.Request.URL)
	if p == nil {
		paused.proceed()
		return
	}
	p.proxy.depart(paused.FrameID, target, paused.RedirectedRequestID != "")
	rules := p.rules.Load()
	switch html, _ := poll(rules.html); {
	case html != nil:
		paused.fulfill(http.StatusOK, http.Header{"Content-Type": {"text/html; charset=utf-8"}}, html)
	case target.Scheme == "file" && !rules.files:
		paused.refuse()
	default:
		paused.proceed()
	}
}

// profileOfPage returns nil unless the request is for a top-level page.
func (e *engine) profileOfPage(paused pausedRequest) *profile {
	if paused.ResourceType != "Document" {
		return nil
	}
	owner, known := e.profiles.Load(paused.FrameID)
	if !known {
		if id, _ := e.identify(object{"targetId": paused.FrameID}); id.Type == "page" {
			owner, _ = e.profiles.Load(id.BrowserContextID)
		}
	}
	p, _ := owner.(*profile)
	return p
}

var decorations = []string{"Image", "Font", "Media"}

// pauses lists the types of request that the rules care about. The empty one stands for all.
func (r *rules) pauses() []string {
	switch {
	case len(r.scoped.Header)+len(r.mocks) > 0:
		return []string{""}
	case r.textOnly:
		return decorations
	}
	return nil
}

// intercept has a tab pause those requests, and no others.
func (p *profile) intercept(t *tab) error {
	patterns := []object{}
	for _, kind := range p.rules.Load().pauses() {
		patterns = append(patterns, object{"resourceType": kind})
	}
	return t.send(p.life, "Fetch.enable", object{"patterns": patterns}, nil)
}

func (r *rules) screen(paused pausedRequest) {
	for _, mock := range slices.Backward(r.mocks) {
		if mock.matches(paused) {
			mock.answer(paused)
			return
		}
	}
	switch added := r.scoped.For(parseLoosely(paused.Request.URL)); {
	case r.textOnly && slices.Contains(decorations, paused.ResourceType):
		paused.refuse()
	case len(added) > 0:
		header := paused.header()
		maps.Copy(header, added)
		paused.conn.post("Fetch.continueRequest", object{"requestId": paused.RequestID, "headers": headerList(header)})
	default:
		paused.proceed()
	}
}

// parseLoosely returns the scheme and host of a URL from the browser, whose paths Go may find fault with.
func parseLoosely(target string) *url.URL {
	scheme, rest, _ := strings.Cut(target, "://")
	host, _, _ := strings.Cut(rest, "/")
	return &url.URL{Scheme: scheme, Host: host[strings.LastIndexByte(host, '@')+1:]}
}

func originOf(location string) string { return parseLoosely(location).String() }
