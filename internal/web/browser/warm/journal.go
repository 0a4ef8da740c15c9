package warm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	journalLength = 200 // entries kept
	newsLength    = 10  // entries told without being asked
	entryLength   = 500 // characters
	// How long an answer waits for the entries that are still being written.
	journalTimeout = time.Second
)

// journal is what a page reported: console messages, exceptions and failed requests.
type journal struct {
	secrets *secrets

	mu       sync.Mutex
	entries  []entry
	dropped  int
	notes    []string // what we ourselves have to tell
	uncaught string   // the first exception since takeUncaught
	pending  []chan struct{}
}

type entry struct {
	text    string
	count   int
	problem bool
	told    bool
}

func (j *journal) watch(context playwright.BrowserContext) {
	context.OnConsole(func(message playwright.ConsoleMessage) {
		// Failed requests are recorded by watchRequests, with their URLs.
		if text := message.Text(); !strings.HasPrefix(text, "Failed to load resource") {
			j.add(message.Type() == "error" || message.Type() == "assert", "console.%s: %s", message.Type(), text)
		}
	})
	context.OnWebError(func(failure playwright.WebError) {
		text := j.add(true, "exception: %s", describeException(failure.Error()))
		j.mu.Lock()
		defer j.mu.Unlock()
		j.uncaught = cmp.Or(j.uncaught, text)
	})
}

func (j *journal) takeUncaught() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	first := j.uncaught
	j.uncaught = ""
	return first
}

// later does work that may add an entry but must first ask the browser, which an event's handler cannot.
func (j *journal) later(work func()) {
	done := make(chan struct{})
	j.mu.Lock()
	j.pending = append(j.pending, done)
	j.mu.Unlock()
	go func() {
		work()
		close(done)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.pending = slices.DeleteFunc(j.pending, func(other chan struct{}) bool { return other == done })
	}()
}

// wait gives such work a moment to end.
func (j *journal) wait() {
	j.mu.Lock()
	pending := j.pending
	j.pending = nil
	j.mu.Unlock()
	timeout := time.After(journalTimeout)
	for _, done := range pending {
		select {
		case <-done:
		case <-timeout:
			return
		}
	}
}

// describeException gives an exception's message, and the place in the page's code that threw it.
func describeException(err error) string {
	exception, ok := errors.AsType[*playwright.Error](err)
	if !ok {
		return err.Error()
	}
	text := strings.TrimPrefix(exception.Name+": "+exception.Message, ": ")
	for _, frame := range strings.Split(exception.Stack, "\n    at ")[1:] {
		// Our own wrappers, and the browser's built-ins, are in no file.
		if place := firstLine(frame); !strings.Contains(place, "(<anonymous>") {
			return text + ", at " + place
		}
	}
	return text
}

// add returns the entry's text.
func (j *journal) add(problem bool, format string, args ...any) string {
	// More is masked than is kept, so that no credential is cut in two first.
	text := j.secrets.maskData(plain.Shorten(fmt.Sprintf(format, args...), 10*entryLength))
	text = plain.Shorten(plain.OneLine(text), entryLength)
	j.mu.Lock()
	defer j.mu.Unlock()
	if last := len(j.entries) - 1; last >= 0 && j.entries[last].text == text {
		j.entries[last].count++
		j.entries[last].told = false
		return text
	}
	if len(j.entries) == journalLength {
		// Chatter goes before a problem does.
		oldest := max(0, slices.IndexFunc(j.entries, func(e entry) bool { return !e.problem }))
		j.entries = slices.Delete(j.entries, oldest, oldest+1)
		j.dropped++
	}
	j.entries = append(j.entries, entry{text: text, count: 1, problem: problem})
	return text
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
	j.wait()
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
	j.wait()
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
