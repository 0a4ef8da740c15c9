package warm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

// mockHeader marks a response that no server sent.
const mockHeader = "x-devinify-mock"

// mockRule answers requests in place of their server. It is the Mock action that made it.
type mockRule browser.Action

func (j *job) mock() (string, error) {
	rule := mockRule(j.Action)
	rule.Method = strings.ToUpper(rule.Method)
	mocks := j.currentRules().mocks
	if rule.URL == "" && !rule.Clear {
		return listMocks(mocks), nil
	}
	kept := slices.DeleteFunc(slices.Clone(mocks), func(old mockRule) bool {
		sameMethod := old.Method == rule.Method || rule.Clear && rule.Method == ""
		return rule.URL == "" || old.URL == rule.URL && sameMethod
	})
	did := "Removed " + plain.Count(len(mocks)-len(kept), "mock") + "."
	if !rule.Clear {
		kept = append(kept, rule)
		did = "Mocking " + rule.String() + ", from the next request on."
	}
	return did, j.setMocks(kept)
}

func (p *profile) setMocks(mocks []mockRule) error {
	p.changeRules(func(r *rules) { r.mocks = mocks })
	for _, open := range p.tabs {
		if err := p.intercept(open); err != nil {
			return err
		}
	}
	return nil
}

func listMocks(mocks []mockRule) string {
	var lines []string
	for _, rule := range mocks {
		lines = append(lines, rule.String())
	}
	return cmp.Or(strings.Join(lines, "\n"), "Nothing is mocked.")
}

func (m mockRule) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s with HTTP %d", m.Method, m.URL, cmp.Or(m.Status, http.StatusOK)))
}

// matches compares the pattern with the whole URL, or with its end from any slash on. The query counts only if the pattern has one.
func (m mockRule) matches(method, location string) bool {
	if m.Method != "" && m.Method != method {
		return false
	}
	withoutQuery, _, _ := strings.Cut(location, "?")
	for _, pattern := range []string{m.URL, "*/" + strings.TrimPrefix(m.URL, "/")} {
		if plain.Wildcard(pattern, location) || plain.Wildcard(pattern, withoutQuery) {
			return true
		}
	}
	return false
}

// mockFor returns the newest mock that answers a request, or the check that a browser makes ahead of it.
func (r rules) mockFor(paused pausedRequest) (mockRule, bool) {
	method := cmp.Or(paused.header("Access-Control-Request-Method"), paused.Request.Method)
	for _, rule := range slices.Backward(r.mocks) {
		if rule.matches(method, paused.Request.URL) {
			return rule, true
		}
	}
	return mockRule{}, false
}

func (m mockRule) answer(conn devtools, paused pausedRequest) {
	status, body := cmp.Or(m.Status, http.StatusOK), []byte(m.Body)
	header := http.Header{mockHeader: {"1"}, "Cache-Control": {"no-store"}, "Content-Type": {http.DetectContentType(body)}}
	if json.Valid(body) {
		header.Set("Content-Type", "application/json")
	}
	// An API on another port is another origin.
	if origin := paused.header("Origin"); origin != "" {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Allow-Credentials", "true")
	}
	if method := paused.header("Access-Control-Request-Method"); method != "" {
		status, body = http.StatusNoContent, nil
		header.Set("Access-Control-Allow-Methods", method)
		header.Set("Access-Control-Allow-Headers", paused.header("Access-Control-Request-Headers"))
	}
	paused.fulfill(conn, status, header, body)
}
