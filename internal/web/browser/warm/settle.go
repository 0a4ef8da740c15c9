package warm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

// A page is ready when no work is pending that could bring content: no request
// and no timer, other than those that have repeated without adding text. Some
// such work never ends, and nothing tells a slow answer from a long poll, so
// the more a page already shows, the shorter it is waited for. An empty
// container, or only headings and controls, is room for more. A stream, or
// a request that is named as a long poll, is awaited only briefly.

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

// waitLimits is how long a page at one stage is waited for.
type waitLimits struct {
	request time.Duration // while a request is pending
	timer   time.Duration // for a timer that will fire within this time
	alive   time.Duration // while it polls, animates or holds a socket
	idle    time.Duration // with nothing to be seen going on, as while a worker or a database is busy
}

var limitsAt = [...]waitLimits{
	empty:       {request: time.Hour, timer: 15 * time.Second, alive: 8 * time.Second, idle: time.Second},
	placeholder: {request: 15 * time.Second, timer: 10 * time.Second, alive: 2 * time.Second, idle: 500 * time.Millisecond},
	unfinished:  {request: 5 * time.Second, timer: 3 * time.Second},
	thin:        {request: 2500 * time.Millisecond, timer: 3 * time.Second},
	roomy:       {request: 3 * time.Second, timer: 1200 * time.Millisecond},
	full:        {request: 1500 * time.Millisecond, timer: 1200 * time.Millisecond},
}

// afterAction limits the wait for what a click or a key set going. The caller can always wait for more.
var afterAction = waitLimits{request: 3 * time.Second, timer: 600 * time.Millisecond}

// expectation is what to wait for. With neither selector nor text, it is readiness.
type expectation struct {
	selector, text string
	gone           bool
	since          time.Time // if set, an action began then, and older work is of no interest
	html           bool      // the page's HTML is wanted
	eager          bool      // and may come with the next probe, which saves a round trip
}

func (e expectation) explicit() bool { return e.selector != "" || e.text != "" }

// pageState is what page.js reports of a page.
type pageState struct {
	URL, Title, ContentType string
	TimeOrigin              float64 // when its document began, in Unix milliseconds
	Parsing                 bool
	Letters                 int      // outside menus and loading signs
	Vacant                  bool     // it has an empty container, or only headings and controls
	Pictorial               bool     // it shows an image, a canvas or a control
	Loading                 bool     // it shows a loading sign
	SaysLoading             bool     // that sign is a word. A class such as "spinner" may stay on a box that has been filled
	Grew                    bool     // it has more text than ever before
	Timer                   *float64 // milliseconds until the next timer that may bring content
	Alive                   bool     // it has a timer or a socket of any kind
	Found                   bool     // the expectation's selector or text is there
	Near                    string   // what resembles that text, in another case or within a word
	NoBody                  bool     // it is not HTML, but SVG for one
	Passwords               []string // the text of its password fields
	InPassword              bool     // one of them has the focus
	SharedWorkers           []string // the URLs of their scripts
	Fades                   []string // lines for what has come into sight or gone out of it, which a snapshot does not tell
	BadCSS                  bool
	HTML                    string

	note string // why waiting ended before the work did
}

func (r pageState) stage() stage {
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
// in time, a page that shows something is accepted all the same, with a note.
func (j *job) settle(want expectation) error {
	deadline, _ := j.ctx.Deadline()
	// Some time is kept back to read the page in.
	readBy := deadline.Add(-min(time.Until(deadline)/10, time.Second))
	var clock stageClock
	page := &j.seen
	for round := 0; ; round++ {
		before := j.traffic.state(want.since, page.SharedWorkers...)
		want.eager = want.html && before.awaited == ""
		err := j.probe(want)
		if err != nil && (j.ctx.Err() != nil || !isNavigation(err)) {
			return j.unreadable(err, want)
		}
		if err == nil {
			now := j.traffic.state(want.since, page.SharedWorkers...)
			// A request that ended during the probe has yet to show its effect.
			if now.awaited == "" && now.events != before.events {
				now.awaited = before.awaited
				now.stream = true
			}
			pending := clock.pending(page, now, want)
			late := time.Now().After(readBy)
			hasNothing := want.explicit() || want.since.IsZero() && page.stage() == empty
			switch {
			case page.BadCSS:
				return fault.Usage("%q is not a valid CSS selector", want.selector)
			case strings.HasPrefix(page.URL, "chrome-error:") && !now.leaving:
				return j.loadFailure("the browser shows an error page")
			case pending && late && hasNothing:
				return j.unreadable(context.DeadlineExceeded, want)
			case pending && late:
				page.note = "The page was still loading when time ran out, so it may be incomplete"
				fallthrough
			case !pending:
				if want.html {
					err = j.readHTML(false)
				}
				return j.unreadable(err, want)
			}
		}
		select {
		case <-j.ctx.Done():
		case <-j.traffic.changed:
		case <-time.After(min(time.Duration(round+1)*4*time.Millisecond, 60*time.Millisecond)):
		}
	}
}

// stageClock times a page from when it last got further than before.
type stageClock struct {
	timeOrigin float64
	reached    stage
	since      time.Time
}

// pending reports whether the page is worth waiting for any longer.
func (c *stageClock) pending(page *pageState, network trafficState, want expectation) bool {
	if want.explicit() {
		return page.Found == want.gone || page.Parsing && want.gone
	}
	stage := page.stage()
	progressed := page.TimeOrigin != c.timeOrigin || stage > c.reached
	if progressed || page.Parsing && stage == empty {
		*c = stageClock{page.TimeOrigin, stage, time.Now()}
	}
	looksUnfinished := stage == placeholder || stage != empty && page.SaysLoading
	if looksUnfinished && want.since.IsZero() {
		page.note = "The page still shows a loading sign, so it may be incomplete"
	}
	if network.leaving || page.Parsing && stage < roomy {
		return true
	}
	waited, limit := time.Since(c.since), want.limits(*page)
	receiving := network.awaited != "" || network.stream || page.Parsing
	if receiving && waited < limit.request {
		return true
	}
	if network.awaited != "" {
		page.note = fmt.Sprintf("%s had not answered after %s, so the page may be incomplete", plain.Shorten(network.awaited, 100), limit.request)
	}
	timerIsNear := page.Timer != nil && waited+time.Duration(*page.Timer)*time.Millisecond < limit.timer
	isActive := page.Alive || network.alive
	return timerIsNear || waited < limit.idle || isActive && waited < limit.alive
}

func (e expectation) limits(page pageState) waitLimits {
	actedOnThisPage := !e.since.IsZero() && page.TimeOrigin < float64(e.since.UnixMilli())
	if !actedOnThisPage {
		return limitsAt[page.stage()]
	}
	limits := afterAction
	if page.Loading {
		limits.timer = limits.request
	}
	return limits
}

// readHTML adds the page's HTML to what was seen, with or without its hidden parts, unless the probe brought it.
func (j *job) readHTML(shownOnly bool) (err error) {
	if j.seen.HTML == "" {
		err = j.evaluate(j.ctx, fmt.Sprintf("%s?.html(%t)", pageAPI, shownOnly), &j.seen.HTML)
	}
	if len(j.seen.HTML) > fetch.MaxBodyBytes {
		return fetch.ErrTooLarge
	}
	return err
}

// probe reads the page's state into seen.
func (j *job) probe(want expectation) error {
	asked := object{"selector": want.selector, "text": want.text, "since": max(want.since.UnixMilli(), 0), "eager": want.eager}
	if j.Job == browser.JobBrowse {
		asked["snapshots"] = j.tree.updates
	}
	request, _ := json.Marshal(asked)
	expression := fmt.Sprintf("%s?.probe(%s)", pageAPI, request)
	var page *pageState
	err := j.evaluate(j.ctx, expression, &page)
	if err == nil && page == nil {
		// Init scripts miss some documents, such as a new tab's first.
		page = new(pageState)
		err = j.evaluate(j.ctx, script("page")+expression, page)
	}
	if err != nil {
		return err
	}
	j.seen = *page
	if page.Grew {
		j.traffic.forgetPolls()
	}
	for _, password := range page.Passwords {
		j.secrets.add(password)
	}
	return nil
}

// unreadable words the failure, if any, to get what was expected of the page.
func (p *profile) unreadable(err error, want expectation) error {
	if !timedOut(err) {
		return err
	}
	switch awaited := p.traffic.state(want.since).awaited; {
	case want.gone:
		return fmt.Errorf("timed out waiting for %q to go away", want.selector+want.text)
	case want.text != "" && p.seen.Near != "":
		return fmt.Errorf("timed out waiting for %q to appear. The page has %q, but only whole words match, in their case", want.text, p.seen.Near)
	case want.explicit():
		return fmt.Errorf("timed out waiting for %q to appear", want.selector+want.text)
	case awaited != "":
		return fmt.Errorf("timed out: the page was still waiting for %s", plain.Shorten(awaited, 200))
	}
	return errors.New("timed out: the page showed nothing in time, or a script on it never ends")
}
