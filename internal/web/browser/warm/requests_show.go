package warm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/passage"
)

func (j *job) listRequests(ctx context.Context, s *session) (string, error) {
	// A round trip brings in the requests that have been made so far.
	if _, err := s.probe(ctx, expectation{}, false); err != nil {
		return "", err
	}
	s.journal.wait()
	all, filter := s.requests.all(), strings.ToLower(j.Action.Text)
	foldAssets := !j.Action.All && filter == "" && len(all) > fewRequests
	var lines []string
	assets := 0
	for _, entry := range all {
		line := s.summary(entry)
		if foldAssets && entry.isLoadedAsset() {
			assets++
		} else if strings.Contains(strings.ToLower(line), filter) {
			lines = append(lines, line)
		}
	}
	if earlier := len(lines) - listedRequests; earlier > 0 && !j.Action.All {
		lines = append([]string{fmt.Sprintf("(%s%s)", plain.Count(earlier, "earlier request"), option.Hint(ctx, "; %s lists them", option.Name("all")))}, lines[earlier:]...)
	}
	if assets > 0 {
		lines = append(lines, fmt.Sprintf("(%d scripts, styles, images and fonts loaded%s)", assets, option.Hint(ctx, "; %s lists them", option.Name("all"))))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No request matches."), nil
}

// summary is an exchange in one line.
func (p *profile) summary(entry exchange) string {
	outcome := cmp.Or(entry.failure, "pending")
	if entry.response != nil {
		outcome = fmt.Sprintf("%d, %d ms", entry.response.Status(), entry.took.Milliseconds())
		if entry.failure != "" && entry.failure != "net::ERR_ABORTED" {
			outcome += ", " + entry.failure
		}
		if entry.response.Headers()[mockHeader] != "" {
			outcome += ", mocked"
		}
	}
	location := plain.Shorten(p.secrets.maskURL(entry.request.URL()), 200)
	return fmt.Sprintf("%d. %s %s (%s): %s", entry.number, entry.request.Method(), location, entry.request.ResourceType(), outcome)
}

func (j *job) showRequest(ctx context.Context, s *session) (string, error) {
	number, _ := strconv.Atoi(j.Action.Text)
	all := s.requests.all()
	at := slices.IndexFunc(all, func(entry exchange) bool { return entry.number == number })
	if at < 0 {
		return "", fmt.Errorf("there is no request %d; `requests` lists them", number)
	}
	entry := all[at]
	ctx, cancel := context.WithTimeout(ctx, bodyTimeout)
	defer cancel()

	// The headers that were really sent are known only once there is a response.
	sent := headerList(entry.request.Headers())
	var received []playwright.NameValue
	if entry.response != nil {
		if actual, err := await(ctx, entry.request.HeadersArray); err == nil {
			sent = actual
		}
		received, _ = await(ctx, entry.response.HeadersArray)
	}
	head := s.summary(entry) + "\n\nRequest headers:\n" + s.showHeaders(sent)
	if entry.response != nil {
		head += "\nResponse headers:\n" + s.showHeaders(received)
	}
	budget := cmp.Or(j.Action.MaxChars, passage.DefaultBudget) - utf8.RuneCountInString(head) - 300

	var bodies string
	if body, _ := entry.request.PostDataBuffer(); len(body) > 0 {
		bodies = "\nRequest body:\n" + s.showBody(ctx, body, budget/2) + "\n"
	}
	if entry.response == nil {
		return head + bodies, nil
	}
	body := entry.body
	if body == nil {
		body, _ = await(ctx, entry.response.Body)
	}
	if body == nil {
		return head + bodies + "\nThe response has no body to show: it is a redirect, it is still arriving, or the browser has dropped it.", nil
	}
	return head + bodies + "\nResponse body:\n" + s.showBody(ctx, body, budget-utf8.RuneCountInString(bodies)), nil
}

func headerList(headers map[string]string) []playwright.NameValue {
	var list []playwright.NameValue
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		list = append(list, playwright.NameValue{Name: name, Value: headers[name]})
	}
	return list
}

func (p *profile) showHeaders(headers []playwright.NameValue) string {
	var text strings.Builder
	for _, header := range headers {
		// These are our proxy's, or the same on every request.
		name := strings.ToLower(header.Name)
		if !strings.HasPrefix(name, "proxy-") && !strings.HasPrefix(name, "sec-ch-") && !strings.HasPrefix(name, ":") {
			fmt.Fprintf(&text, "  %s: %s\n", header.Name, plain.Shorten(p.secrets.maskHeader(name, header.Value), 300))
		}
	}
	return text.String()
}

// A body is shown up to this many characters however small the budget is.
const minBodyLength = 200

func (p *profile) showBody(ctx context.Context, body []byte, budget int) string {
	budget = max(budget, minBodyLength)
	switch {
	case len(body) == 0:
		return "(empty)"
	case isBinary(body):
		return fmt.Sprintf("(%s that are not text)", plain.Count(len(body), "byte"))
	}
	// More is masked than is shown, so that no credential is cut in two first.
	masked := p.secrets.maskData(string(body[:min(len(body), 4*budget+4096)]))
	if utf8.RuneCountInString(masked) <= budget && len(body) <= 4*budget+4096 {
		return masked
	}
	return fmt.Sprintf("%s\n(Cut: it has %d bytes. A larger %s shows more.)", plain.Shorten(masked, budget), len(body), option.Spell(ctx, "max-chars"))
}
