package warm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/fetch"
	"github.com/devinify/devinify/internal/plain"
)

// A page is ready when no work is pending that could bring content: no request
// and no timer, other than those that have repeated without adding text. Some
// such work never ends, and nothing tells a slow answer from a long poll, so
// the more a page already shows, the less patience it gets.

// stage is how finished a page looks.
type stage int

const (
	empty       stage = iota // nothing but menus and loading signs
	placeholder              // little text, and a loading sign
	unfinished               // little text and room for more, or much text and a loading sign
	thin                     // little text, and no sign of more
	roomy                    // much text, and room for more
	full
)

// Text outside the menus from which a page has much, in letters.
const fullLetters = 400

// patience is how long a page at one stage is waited for.
type patience struct {
	request time.Duration // while a request is pending
	timer   time.Duration // for a timer that will fire within this time
	alive   time.Duration // while it polls, animates or holds a socket
	idle    time.Duration // with nothing to be seen going on, as while a worker or a database is busy
}

var patienceAt = [...]patience{
	empty:       {request: time.Hour, timer: 15 * time.Second, alive: 8 * time.Second, idle: time.Second},
	placeholder: {request: 15 * time.Second, timer: 10 * time.Second, alive: 2 * time.Second, idle: 500 * time.Millisecond},
	unfinished:  {request: 5 * time.Second, timer: 3 * time.Second},
	thin:        {request: 2500 * time.Millisecond, timer: 3 * time.Second},
	roomy:       {request: 3 * time.Second, timer: 1200 * time.Millisecond},
	full:        {request: 1500 * time.Millisecond, timer: 1200 * time.Millisecond},
}

// afterAction is the patience for what a click or a key set going. The caller can always wait for more.
var afterAction = patience{request: 3 * time.Second, timer: 600 * time.Millisecond}

// expectation is what to wait for. With neither selector nor text, it is readiness.
type expectation struct {
	selector, text string
	gone           bool
	since          time.Time // if set, an action began then, and older work is of no interest
	html           bool      // the page's HTML is wanted
	shownOnly      bool      // without its hidden parts
}

func (e expectation) explicit() bool { return e.selector != "" || e.text != "" }

// reading is what page.js reports of a page.
type reading struct {
	URL, Title, ContentType string
	Born                    float64 // when its document began, in Unix milliseconds
	Parsing                 bool
	Letters                 int      // outside menus and loading signs
	Vacant                  bool     // it has an empty container, or only headings and controls
	Pictorial               bool     // it shows an image, a canvas or a control
	Loading                 bool     // it shows a loading sign
	Grew                    bool     // it has more text than ever before
	Timer                   *float64 // milliseconds until the next timer that may bring content
	Alive                   bool     // it has a timer or a socket of any kind
	Found                   bool     // the expectation's selector or text is there
	BadCSS                  bool
	HTML                    string

	note string // why waiting ended before the work did
}

func (r reading) stage() stage {
	switch {
	case r.Letters == 0 && (r.Loading || !r.Pictorial):
		return empty
	case r.Letters < fullLetters && r.Loading:
		return placeholder
	case r.Letters < fullLetters && r.Vacant || r.Loading:
		return unfinished
	case r.Letters < fullLetters:
		return thin
	case r.Vacant:
		return roomy
	}
	return full
}

// settle waits until the page meets the expectation. If readiness does not come
// in time, a page that shows something is returned all the same, with a note.
func (t *tab) settle(ctx context.Context, want expectation) (reading, error) {
	deadline, _ := ctx.Deadline()
	began := time.Now()
	// Some time is kept back to read the page in.
	lastCall := deadline.Add(-min(deadline.Sub(began)/10, time.Second))
	var clock stageClock
	for round := 0; ; round++ {
		before := t.traffic.look(want.since)
		page, err := t.probe(ctx, want, want.html && before.awaited == "")
		if err != nil && (ctx.Err() != nil || !isNavigation(err)) {
			return page, t.unreadable(err, want)
		}
		if page.Grew {
			t.traffic.textGrew()
		}
		now := t.traffic.look(want.since)
		if err == nil {
			// A request that ended during the probe has yet to show its effect.
			if now.awaited == "" && now.events != before.events {
				now.awaited = before.awaited
				now.stream = true
			}
			pending := clock.pending(&page, now, want)
			late := time.Now().After(lastCall)
			switch {
			case page.BadCSS:
				return page, fault.Usage("%q is not a valid CSS selector", want.selector)
			case strings.HasPrefix(page.URL, "chrome-error:") && !now.leaving:
				return page, t.loadFailure("the browser shows an error page")
			case pending && late && (want.explicit() || want.since.IsZero() && page.stage() == empty):
				return page, t.unreadable(context.DeadlineExceeded, want)
			case pending && late:
				page.note = "The page was still loading when time ran out, so it may be incomplete"
				fallthrough
			case !pending:
				return t.withHTML(ctx, page, want)
			}
		}
		select {
		case <-ctx.Done():
		case <-t.traffic.changed:
		case <-time.After(min(time.Duration(round+1)*4*time.Millisecond, 60*time.Millisecond)):
		}
	}
}

// stageClock times a page from when it last got further than before.
type stageClock struct {
	born    float64
	reached stage
	since   time.Time
}

// pending reports whether the page is worth waiting for any longer.
func (c *stageClock) pending(page *reading, network outlook, want expectation) bool {
	if want.explicit() {
		return page.Found == want.gone || page.Parsing && want.gone
	}
	stage := page.stage()
	if page.Born != c.born || stage > c.reached || page.Parsing && stage == empty {
		*c = stageClock{page.Born, stage, time.Now()}
	}
	waited, limit := time.Since(c.since), patienceAt[stage]
	if !want.since.IsZero() && page.Born < float64(want.since.UnixMilli()) {
		limit = afterAction
		if page.Loading {
			limit.timer = limit.request
		}
	}
	if stage == placeholder && want.since.IsZero() {
		page.note = "The page still shows a loading sign, so it may be incomplete"
	}
	if network.leaving || page.Parsing && stage < roomy {
		return true
	}
	if network.longPolls && stage >= thin {
		network.awaited = ""
	}
	if network.awaited != "" || network.stream || page.Parsing {
		if waited < limit.request {
			return true
		}
		if network.awaited != "" {
			page.note = fmt.Sprintf("%s had not answered after %s, so the page may be incomplete", plain.Shorten(network.awaited, 100), limit.request)
		}
	}
	if page.Timer != nil && waited+time.Duration(*page.Timer)*time.Millisecond < limit.timer {
		return true
	}
	return waited < limit.idle || waited < limit.alive && (page.Alive || network.alive)
}

func (t *tab) withHTML(ctx context.Context, page reading, want expectation) (reading, error) {
	if want.html && page.HTML == "" {
		if err := t.call(ctx, &page.HTML, "html", want.shownOnly); err != nil {
			return page, t.unreadable(err, want)
		}
	}
	if len(page.HTML) > fetch.MaxBodyBytes {
		return reading{}, fetch.ErrTooLarge
	}
	return page, nil
}

// probe reads the page's state, and with eager its HTML too if it looks ready, which saves a round trip.
func (t *tab) probe(ctx context.Context, want expectation, eager bool) (page reading, err error) {
	var since int64
	if !want.since.IsZero() {
		since = want.since.UnixMilli()
	}
	err = t.call(ctx, &page, "probe", object{"selector": want.selector, "text": want.text, "since": since, "eager": eager})
	return page, err
}

// call runs one of the functions of page.js.
func (t *tab) call(ctx context.Context, into any, function string, args ...any) error {
	encoded, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return err
	}
	w := t.window
	evaluate := func(prelude string) (evaluation, error) {
		expression := fmt.Sprintf("%s;window[Symbol.for('devinify')]?.%s(...%s)", prelude, function, encoded)
		return w.evaluate(ctx, "Runtime.evaluate", object{"expression": expression, "returnByValue": true})
	}
	result, err := evaluate("")
	if err == nil && result.Type == "undefined" {
		// Init scripts miss some documents, such as a new window's first.
		result, err = evaluate(pageScript)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(result.Value, into)
}

var errUnresponsive = errors.New("timed out: the page showed nothing in time, or a script on it never ends")

// unreadable words the failure to get what was expected of the page.
func (t *tab) unreadable(err error, want expectation) error {
	if !timedOut(err) {
		return err
	}
	if want.explicit() {
		change := "appear"
		if want.gone {
			change = "go away"
		}
		return fmt.Errorf("timed out waiting for %q to %s", want.selector+want.text, change)
	}
	if awaited := t.traffic.look(want.since).awaited; awaited != "" {
		return fmt.Errorf("timed out: the page was still waiting for %s", plain.Shorten(awaited, 200))
	}
	return errUnresponsive
}
