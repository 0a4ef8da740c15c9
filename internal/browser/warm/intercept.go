package warm

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/fetch"
)

// Requests are intercepted over DevTools, because Playwright's Route misses
// redirects, carries added headers across them, and pauses every request.

// rules say what to do with a tab's requests.
type rules struct {
	textOnly  bool // load no images, fonts or media
	files     bool // the user named a file, so it may load others
	fileLinks bool // and lead to others, whose text would then be read
	scoped    fetch.Scoped
	html      []byte // the next top-level page, in place of a request for it
}

type pausedRequest struct {
	RequestID, FrameID, ResourceType string
	Request                          struct {
		URL     string
		Headers map[string]string
	}
}

func isDecoration(resourceType string) bool {
	return resourceType == "Image" || resourceType == "Font" || resourceType == "Media"
}

// intercept has the browser pause the requests that the rules care about, and no others.
func (t *tab) intercept(w window) error {
	t.mu.Lock()
	rules := t.rules
	t.mu.Unlock()
	patterns := []object{{"resourceType": "Document"}}
	if rules.textOnly {
		patterns = append(patterns, object{"resourceType": "Image"}, object{"resourceType": "Font"}, object{"resourceType": "Media"})
	}
	if len(rules.scoped.Header) > 0 {
		patterns = []object{{"urlPattern": "*"}}
	}
	return w.send("Fetch.enable", object{"patterns": patterns}, nil)
}

func (t *tab) decide(w window, paused pausedRequest, inTopFrame bool) {
	topPage := inTopFrame && paused.ResourceType == "Document"
	t.mu.Lock()
	rules := t.rules
	if topPage {
		t.rules.html = nil
	}
	t.mu.Unlock()

	method, params := "Fetch.continueRequest", object{"requestId": paused.RequestID}
	address := parseLoosely(paused.Request.URL)
	switch {
	case topPage && rules.html != nil:
		method, params["responseCode"] = "Fetch.fulfillRequest", http.StatusOK
		params["responseHeaders"] = []object{{"name": "Content-Type", "value": "text/html; charset=utf-8"}}
		params["body"] = base64.StdEncoding.EncodeToString(rules.html)
	case rules.textOnly && isDecoration(paused.ResourceType), address.Scheme == "file" && !rules.fileLinks && (!rules.files || paused.ResourceType == "Document"):
		method, params["errorReason"] = "Fetch.failRequest", "BlockedByClient"
	default:
		if topPage {
			t.gate.show(address)
		}
		if added := rules.scoped.For(address); len(added) > 0 {
			params["headers"] = mergeHeaders(paused.Request.Headers, added)
		}
	}
	_ = w.send(method, params, nil)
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
