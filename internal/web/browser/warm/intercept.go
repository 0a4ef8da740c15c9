package warm

import (
	"cmp"
	"context"
	"encoding/base64"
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
	html     []byte // the next top-level page, in place of a request for it
}

type pausedRequest struct {
	RequestID, RedirectedRequestID string
	FrameID, ResourceType          string
	Request                        struct {
		URL, Method string
		Headers     map[string]string
	}
}

func (p pausedRequest) proceed(conn devtools) {
	conn.post("Fetch.continueRequest", object{"requestId": p.RequestID})
}

func (p pausedRequest) header(name string) string {
	for given, value := range p.Request.Headers {
		if strings.EqualFold(given, name) {
			return value
		}
	}
	return ""
}

func (p pausedRequest) fulfill(conn devtools, status int, header http.Header, body []byte) {
	conn.post("Fetch.fulfillRequest", object{
		"requestId": p.RequestID, "responseCode": status, "responsePhrase": cmp.Or(http.StatusText(status), "Unknown"),
		"responseHeaders": mergeHeaders(nil, header), "body": base64.StdEncoding.EncodeToString(body),
	})
}

func (p pausedRequest) refuse(conn devtools) {
	conn.post("Fetch.failRequest", object{"requestId": p.RequestID, "errorReason": "BlockedByClient"})
}

// interceptPages has the whole browser pause before it requests a page, so
// that a tab which has only just opened is not missed.
func (e *engine) interceptPages() error {
	onEvent(e.devtools, "Fetch.requestPaused", func(paused pausedRequest) { go e.screenPage(paused) })
	onEvent(e.devtools, "Fetch.authRequired", e.answerChallenge)
	patterns := []object{{"resourceType": "Document"}, {"urlPattern": signInURL}}
	// The proxy cannot see which file is asked of a local server over TLS.
	for _, local := range []string{"localhost", "127.", "[::1]"} {
		patterns = append(patterns, object{"urlPattern": "https://" + local + "*"})
	}
	return e.send(context.Background(), "Fetch.enable", object{"patterns": patterns, "handleAuthRequests": true}, nil)
}

// challenge is a request for a password.
type challenge struct {
	RequestID     string
	AuthChallenge struct{ Source string }
}

// answerChallenge gives the password to our proxy, which is the only one that the browser talks to, and never to a server.
func (e *engine) answerChallenge(asked challenge) {
	response := object{"response": "CancelAuth"}
	if asked.AuthChallenge.Source == "Proxy" {
		response = object{"response": "ProvideCredentials", "username": proxyUser, "password": e.password}
	}
	e.post("Fetch.continueWithAuth", object{"requestId": asked.RequestID, "authChallengeResponse": response})
}

func (e *engine) screenPage(paused pausedRequest) {
	if target, err := url.Parse(paused.Request.URL); err == nil && protect.CheckURL(target) != nil {
		paused.fulfill(e.devtools, http.StatusForbidden, http.Header{"Content-Type": {"text/plain"}}, []byte(secretRefused))
		return
	}
	if paused.ResourceType != "Document" {
		paused.proceed(e.devtools)
		return
	}
	owner, topLevel := e.profiles.Load(paused.FrameID)
	if !topLevel {
		if id, err := e.identify(object{"targetId": paused.FrameID}); err == nil && id.Type == "page" {
			owner, topLevel = e.profiles.Load(id.BrowserContextID)
		}
	}
	if !topLevel {
		paused.proceed(e.devtools)
		return
	}
	p, target := owner.(*profile), parseLoosely(paused.Request.URL)
	p.mu.Lock()
	rules := p.rules
	p.rules.html = nil
	p.mu.Unlock()
	if target.Scheme == "file" && !rules.files && rules.html == nil {
		paused.refuse(e.devtools)
		return
	}
	p.proxy.depart(paused.FrameID, target, paused.RedirectedRequestID != "")
	if rules.html == nil {
		paused.proceed(e.devtools)
		return
	}
	paused.fulfill(e.devtools, http.StatusOK, http.Header{"Content-Type": {"text/html; charset=utf-8"}}, rules.html)
}

var decorations = []string{"Image", "Font", "Media"}

// intercept has a tab pause the requests that the rules care about, and no others.
func (p *profile) intercept(t *tab) error {
	rules := p.currentRules()
	var patterns []object
	switch {
	case len(rules.scoped.Header) > 0 || len(rules.mocks) > 0:
		patterns = []object{{"urlPattern": "*"}}
	case rules.textOnly:
		for _, kind := range decorations {
			patterns = append(patterns, object{"resourceType": kind})
		}
	default:
		return t.send(p.life, "Fetch.disable", nil, nil)
	}
	return t.send(p.life, "Fetch.enable", object{"patterns": patterns}, nil)
}

func (p *profile) screenRequest(conn devtools, paused pausedRequest) {
	rules := p.currentRules()
	if rule, mocked := rules.mockFor(paused); mocked {
		rule.answer(conn, paused)
		return
	}
	switch added := rules.scoped.For(parseLoosely(paused.Request.URL)); {
	case rules.textOnly && slices.Contains(decorations, paused.ResourceType):
		paused.refuse(conn)
	case len(added) > 0:
		conn.post("Fetch.continueRequest", object{"requestId": paused.RequestID, "headers": mergeHeaders(paused.Request.Headers, added)})
	default:
		paused.proceed(conn)
	}
}

// parseLoosely returns the scheme and host of a URL from the browser, whose paths Go may find fault with.
func parseLoosely(target string) *url.URL {
	scheme, rest, _ := strings.Cut(target, "://")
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
