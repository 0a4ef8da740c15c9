package warm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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

// formRefused begins the console message by which inspect.js passes on the browser's own validation.
const formRefused = "The browser's validation stopped the form"

// journal is what a page reported: console messages, exceptions and failed requests.
type journal struct {
	pending  atomic.Int32           // entries that are still being written
	uncaught atomic.Pointer[string] // the first exception that no flow has failed for

	mu      sync.Mutex
	entries []entry
	dropped int
	notes   []string // what we ourselves have to tell
}

type entry struct {
	text    string // as it came, with its stack and credentials: see word
	repeats int
	news    bool // it is a problem that has not been told
	problem bool
}

func (l *journal) onConsole(message playwright.ConsoleMessage) {
	switch text, kind := message.Text(), message.Type(); {
	case strings.HasPrefix(text, formRefused):
		l.note(plain.Shorten(plain.OneLine(text), entryLength))
	case strings.HasPrefix(text, "Failed to load resource"), strings.HasPrefix(text, "WebSocket connection to"):
		// failures.go tells of these, with their URLs and true causes.
	default:
		l.add(kind == "error" || kind == "assert", "console."+kind+": "+text)
	}
}

func (l *journal) onException(failure playwright.WebError) {
	text := failure.Error().Error()
	if exception, ok := errors.AsType[*playwright.Error](failure.Error()); ok {
		text = strings.TrimPrefix(exception.Name+": "+exception.Message, ": ")
		if at := strings.Index(exception.Stack, "\n    at "); at >= 0 {
			text += exception.Stack[at:]
		}
	}
	// The browser words the exception of a file's script, or another origin's, by itself, and then counts from 0.
	if own, worded := strings.CutPrefix(text, "Uncaught "); worded {
		text = placeNumber().ReplaceAllStringFunc(own, countedFromOne)
	}
	l.add(true, "exception: "+text)
	l.uncaught.CompareAndSwap(nil, &text)
}

var placeNumber = plain.Pattern(`(?m):\d+:\d+\)$`)

func countedFromOne(place string) string {
	var line, column int
	_, _ = fmt.Sscanf(place, ":%d:%d", &line, &column)
	return fmt.Sprintf(":%d:%d)", line+1, column+1)
}

// later does work that may add an entry but must first ask the browser, which an event's handler cannot.
func (l *journal) later(work func()) {
	l.pending.Add(1)
	go func() {
		defer l.pending.Add(-1)
		work()
	}()
}

func (l *journal) add(problem bool, text string) {
	// Far more is kept than is shown, so that no credential is cut in two before it is masked.
	added := entry{text: plain.Shorten(text, 20*entryLength), news: problem, problem: problem}
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := len(l.entries) - 1; last >= 0 && l.entries[last].text == added.text {
		added.repeats = l.entries[last].repeats + 1
		l.entries = l.entries[:last]
	}
	if len(l.entries) == journalLength {
		// Chatter goes before a problem does.
		oldest := max(0, slices.IndexFunc(l.entries, func(e entry) bool { return !e.problem }))
		l.entries = slices.Delete(l.entries, oldest, oldest+1)
		l.dropped++
	}
	l.entries = append(l.entries, added)
}

// note adds a remark, unless it is empty, to the next news.
func (l *journal) note(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if text != "" && len(l.notes) < newsLength && !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
	}
}

// takeNews returns the notes and problems that have not been told yet.
func (l *journal) takeNews() (notes []string, problems []entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, e := range l.entries {
		if e.news {
			problems = append(problems, e)
			l.entries[i].news = false
		}
	}
	notes, l.notes = l.notes, nil
	return notes, problems
}

// drain returns every entry and the number of those that were dropped, and starts afresh.
func (l *journal) drain() (entries []entry, dropped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries, dropped = l.entries, l.dropped
	l.entries, l.dropped = nil, 0
	return entries, dropped
}

func (j *job) awaitJournal() {
	until(j.ctx, journalTimeout, func() bool { return j.journal.pending.Load() == 0 })
}

// news words the notes and problems that have not been told yet.
func (j *job) news() []string {
	j.awaitJournal()
	lines, problems := j.journal.takeNews()
	for i, problem := range problems {
		if i == newsLength {
			return append(lines, fmt.Sprintf("and %d more problems, which `browse console` lists", len(problems)-i))
		}
		lines = append(lines, j.word(problem))
	}
	return lines
}

// word makes one line of an entry, with a place in the source for each stack and with credentials masked.
func (j *job) word(e entry) string {
	line := j.secrets.maskData(strings.ReplaceAll(j.locate(e.text), "\n; caused by", "; caused by"))
	line = plain.Shorten(plain.OneLine(line), entryLength)
	if e.repeats > 0 {
		line += fmt.Sprintf(" (%d times)", e.repeats+1)
	}
	return line
}
