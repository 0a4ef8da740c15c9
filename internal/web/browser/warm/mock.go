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
	mocks := j.rules.Load().mocks
	if rule.URL == "" && !rule.Clear {
		var lines []string
		for _, each := range mocks {
			lines = append(lines, each.String())
		}
		return cmp.Or(strings.Join(lines, "\n"), "Nothing is mocked."), nil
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
	return did, j.changeRules(func(r *rules) { r.mocks = kept })
}

func (m mockRule) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s with HTTP %d", m.Method, m.URL, cmp.Or(m.Status, http.StatusOK)))
}

// A browser asks with this header whether it may send a request to another origin.
const preflightHeader = "Access-Control-Request-Method"

// matches compares the pattern with the whole URL, or with its end from any slash on. The query counts only if the pattern has one.
func (m mockRule) matches(paused pausedRequest) bool {
	withoutQuery, _, _ := strings.Cut(paused.Request.URL, "?")
	fits := func(location string) bool {
		return plain.Wildcard(m.URL, location) || plain.Wildcard("*/"+strings.TrimPrefix(m.URL, "/"), location)
	}
	method := cmp.Or(paused.header().Get(preflightHeader), paused.Request.Method)
	return (m.Method == "" || m.Method == method) && (fits(paused.Request.URL) || fits(withoutQuery))
}

func (m mockRule) answer(paused pausedRequest) {
	asked, status, body := paused.header(), cmp.Or(m.Status, http.StatusOK), []byte(m.Body)
	header := http.Header{
		mockHeader: {"1"}, "Cache-Control": {"no-store"}, "Content-Type": {http.DetectContentType(body)},
		// An API on another port is another origin.
		"Access-Control-Allow-Origin":      asked["Origin"],
		"Access-Control-Allow-Credentials": {"true"},
		"Access-Control-Allow-Methods":     asked[preflightHeader],
		"Access-Control-Allow-Headers":     asked["Access-Control-Request-Headers"],
	}
	if json.Valid(body) {
		header.Set("Content-Type", "application/json")
	}
	if asked[preflightHeader] != nil {
		status = http.StatusOK
	}
	paused.fulfill(status, header, body)
}
