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

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/passage"
)

const (
	listedRequests = 60
	// A list of more than this many leaves out the assets that loaded, of which a dev server sends hundreds.
	fewRequests = 20
	// A body is shown up to this many characters however small the budget is.
	minBodyLength = 200
)

func (j *job) listRequests() (string, error) {
	err := j.catchUp()
	all, filter := j.traffic.all(), strings.ToLower(j.Action.Text)
	foldAssets := !j.Action.All && filter == "" && len(all) > fewRequests
	var lines []string
	assets := 0
	for _, e := range all {
		if foldAssets && e.isLoadedAsset() {
			assets++
		} else if line := j.summary(e); strings.Contains(strings.ToLower(line), filter) {
			lines = append(lines, line)
		}
	}
	hint := option.Hint(j.ctx, "; %s lists them", option.Name("all"))
	if earlier := len(lines) - listedRequests; earlier > 0 && !j.Action.All {
		lines = slices.Replace(lines, 0, earlier, "("+plain.Count(earlier, "earlier request")+hint+")")
	}
	if assets > 0 {
		lines = append(lines, fmt.Sprintf("(%d scripts, styles, images and fonts loaded%s)", assets, hint))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No request matches."), err
}

// summary is an exchange in one line.
func (j *job) summary(e exchange) string {
	outcome := cmp.Or(e.failure, "pending")
	switch {
	case e.request == nil:
		outcome = cmp.Or(e.failure, "open") + ", " + plain.Count(len(e.messages), "message")
	case e.response != nil:
		outcome = fmt.Sprintf("%d, %d ms", e.status, e.took.Milliseconds())
		if e.failure != "" && e.failure != "net::ERR_ABORTED" {
			outcome += ", " + e.failure
		}
		if e.response.Headers()[mockHeader] != "" {
			outcome += ", mocked"
		}
	}
	return fmt.Sprintf("%d. %s %s (%s): %s", e.number, e.method, plain.Shorten(j.secrets.maskURL(e.url), 200), e.kind, outcome)
}

func (j *job) showRequest() (string, error) {
	number, _ := strconv.Atoi(j.Action.Text)
	all := j.traffic.all()
	at := slices.IndexFunc(all, func(e exchange) bool { return e.number == number })
	if at < 0 {
		return "", fmt.Errorf("there is no request %d; `requests` lists them", number)
	}
	e := all[at]
	text := j.summary(e) + "\n"
	room := func() int {
		return cmp.Or(j.Action.MaxChars, passage.DefaultBudget) - utf8.RuneCountInString(text) - 300
	}
	if e.request == nil {
		return text + j.showMessages(e.messages, room()), nil
	}
	ctx, cancel := context.WithTimeout(j.ctx, bodyTimeout)
	defer cancel()
	sent, received := e.request.Headers(), ""
	if e.response != nil {
		// The headers that were really sent are known only once there is a response.
		if actual, err := await(ctx, e.request.AllHeaders); err == nil {
			sent = actual
		}
		headers, _ := await(ctx, e.response.AllHeaders)
		received = "\nResponse headers:\n" + j.showHeaders(headers)
	}
	text += "\nRequest headers:\n" + j.showHeaders(sent) + received
	if body, _ := e.request.PostDataBuffer(); len(body) > 0 {
		text += "\nRequest body:\n" + j.showBody(body, room()/2) + "\n"
	}
	if e.response == nil {
		return text, nil
	}
	if e.body == nil {
		e.body, _ = await(ctx, e.response.Body)
	}
	if e.body == nil {
		return text + "\nThe response has no body to show: it is a redirect, it is still arriving, or the browser has dropped it.", nil
	}
	return text + "\nResponse body:\n" + j.showBody(e.body, room()), nil
}

func (j *job) showHeaders(headers map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		// These are our proxy's, or the same on every request.
		if strings.HasPrefix(name, "proxy-") || strings.HasPrefix(name, "sec-ch-") || strings.HasPrefix(name, ":") {
			continue
		}
		// Playwright gives each Set-Cookie a line.
		for value := range strings.SplitSeq(headers[name], "\n") {
			fmt.Fprintf(&text, "  %s: %s\n", name, plain.Shorten(j.secrets.maskHeader(name, value), 300))
		}
	}
	return text.String()
}

// showMessages gives the latest of a WebSocket's messages that fit.
func (j *job) showMessages(messages []string, budget int) string {
	var text string
	for i, message := range slices.Backward(messages) {
		if text != "" && utf8.RuneCountInString(message+text) > budget {
			return fmt.Sprintf("(%s. A larger %s shows more.)\n%s", plain.Count(i+1, "earlier message"), option.Spell(j.ctx, "max-chars"), text)
		}
		text = j.showBody([]byte(message), budget) + "\n" + text
	}
	return text
}

func (j *job) showBody(body []byte, budget int) string {
	budget = max(budget, minBodyLength)
	if isBinary(body) {
		return notText(body)
	}
	// More is masked than is shown, so that no credential is cut in two first.
	start := body[:min(len(body), 4*budget+4096)]
	masked := j.secrets.maskData(string(start))
	if utf8.RuneCountInString(masked) <= budget && len(start) == len(body) {
		return cmp.Or(masked, "(empty)")
	}
	return fmt.Sprintf("%s\n(Cut: it has %d bytes. A larger %s shows more.)", plain.Shorten(masked, budget), len(body), option.Spell(j.ctx, "max-chars"))
}
