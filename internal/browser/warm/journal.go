package warm

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/plain"
)

const (
	journalLength = 200 // entries kept
	newsLength    = 10  // entries told without being asked
	entryLength   = 500 // characters
)

// journal is what a page said and suffered: console messages, exceptions and failed requests.
type journal struct {
	mu      sync.Mutex
	entries []entry
	dropped int
	notes   []string // what we ourselves have to tell
}

type entry struct {
	text    string
	count   int
	problem bool
	told    bool
}

func (j *journal) watch(t *tab) {
	t.context.OnConsole(func(message playwright.ConsoleMessage) {
		// Failed requests are recorded below, with their addresses.
		if text := message.Text(); !strings.HasPrefix(text, "Failed to load resource") {
			j.add(message.Type() == "error" || message.Type() == "assert", "console.%s: %s", message.Type(), unstyled(text))
		}
	})
	t.context.OnWebError(func(failure playwright.WebError) { j.add(true, "exception: %s", describeException(failure.Error())) })
	t.context.OnResponse(func(response playwright.Response) {
		if response.Status() >= http.StatusBadRequest && !strings.HasSuffix(response.URL(), "/favicon.ico") {
			j.add(true, "request failed: %s %s: HTTP %d", response.Request().Method(), response.URL(), response.Status())
		}
	})
	t.context.OnRequestFailed(func(request playwright.Request) {
		cause := t.gate.failure(request.URL())
		if cause == nil {
			cause = request.Failure()
		}
		if cause != nil && cause.Error() != "net::ERR_ABORTED" {
			j.add(true, "request failed: %s %s: %s", request.Method(), request.URL(), cause)
		}
	})
}

// unstyled drops the marks with which a message asks the console for colours.
func unstyled(text string) string { return strings.ReplaceAll(text, "%c", "") }

// describeException gives an exception's message, and the place in the page's code that threw it.
func describeException(err error) string {
	exception, ok := errors.AsType[*playwright.Error](err)
	if !ok {
		return err.Error()
	}
	text := strings.TrimPrefix(exception.Name+": "+exception.Message, ": ")
	if _, place, found := strings.Cut(exception.Stack, "\n    at "); found {
		text += ", at " + firstLine(place)
	}
	return text
}

func (j *journal) add(problem bool, format string, args ...any) {
	text := plain.Shorten(strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "), entryLength)
	j.mu.Lock()
	defer j.mu.Unlock()
	if last := len(j.entries) - 1; last >= 0 && j.entries[last].text == text {
		j.entries[last].count++
		j.entries[last].told = false
		return
	}
	if len(j.entries) == journalLength {
		// Chatter goes before a problem does.
		oldest := max(0, slices.IndexFunc(j.entries, func(e entry) bool { return !e.problem }))
		j.entries = slices.Delete(j.entries, oldest, oldest+1)
		j.dropped++
	}
	j.entries = append(j.entries, entry{text: text, count: 1, problem: problem})
}

// note adds a remark, unless it is empty, to the next news.
func (j *journal) note(text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if text != "" && len(j.notes) < newsLength && !slices.Contains(j.notes, text) {
		j.notes = append(j.notes, text)
	}
}

func (e entry) String() string {
	if e.count > 1 {
		return fmt.Sprintf("%s (%d times)", e.text, e.count)
	}
	return e.text
}

// news returns the notes and problems that have not been told yet.
func (j *journal) news() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	var problems []string
	for i, e := range j.entries {
		if e.problem && !e.told {
			problems = append(problems, e.String())
			j.entries[i].told = true
		}
	}
	if more := len(problems) - newsLength; more > 0 {
		problems = append(problems[:newsLength], fmt.Sprintf("and %d more problems, which `browse console` lists", more))
	}
	news := append(j.notes, problems...) //nolint:gocritic // the notes are handed over
	j.notes = nil
	return news
}

// drain returns every entry, and starts afresh.
func (j *journal) drain() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	var lines []string
	if j.dropped > 0 {
		lines = append(lines, fmt.Sprintf("(%d older messages were dropped)", j.dropped))
	}
	for _, e := range j.entries {
		lines = append(lines, e.String())
	}
	j.entries, j.dropped = nil, 0
	return lines
}
