// Package pace finds a provider's limit and keeps a stream of requests at it.
//
// A provider may limit how many requests start each second, or how many run at
// once, and its refusals do not say which. So the Pacer has a control for each,
// a rate and a window, and asks of a refusal: were more requests running than
// the provider has ever served at once? If so the window is at fault, and
// otherwise the rate. Both keep probing upward, since limits change.
//
// Some refusals come whatever the pace, and slowing down for each would halt a
// job. So the Pacer first searches: it speeds up until refusals come too thickly
// to be chance. Only then does it heed each one, and if that drags it well below
// the limit that it found, it searches again.
//
// Failures are another matter. When several requests in a row fail, the
// provider is down, and only an occasional probe is sent until one succeeds.
package pace

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/model/llm"
)

const (
	// A busy machine wakes us late. Sending may catch up by this much, or high rates could not be kept.
	catchUp       = 250 * time.Millisecond
	shortestPause = 20 * time.Millisecond
	// Where refused requests count against a minute's allowance, only a minute's silence frees it.
	longestPause = 61 * time.Second
	// Retry-After counts in seconds, so a 1 means only "soon". The refused request obeys it; the rest go on.
	coarseWait = time.Second
	worthANote = 5 * time.Second
)

const (
	// While nothing is admitted, pauses start at this many intervals, and grow by this factor.
	firstPause  = 1.6
	pauseGrowth = 1.67
	// A refused request used none of the budget, so the next waits only this much of an interval.
	resendAfter = 0.48
	// A window that is too wide is refused again before this share of it has been admitted.
	windowEvidence = 0.48
)

// Pacer hands out the turns of many requests.
type Pacer struct {
	notify    func(string)
	turnstile chan struct{} // held by the request that goes next, so that all go in turn
	changed   chan struct{}

	mu      sync.Mutex
	rate    rate
	window  window
	alarm   alarm
	health  health
	running int
	last    time.Time // when the last request went
	due     time.Time // of the next request, by the rate
	paused  time.Time // until then
	held    bool      // the next request has waited for more than the rate

	sent, refused int
	reacted       int  // requests up to this one were sent before the last reaction
	crowded       bool // that reaction was the window's
	admitted      int  // by the last refusal
	streak        int  // refusals with nothing admitted between them
	gaveUp        error
}

// ticket is what was known when a request was sent.
type ticket struct {
	number int
	first  int // the number of the request's first attempt
	at     time.Time
	others int // running beside it
}

// New returns a pacer for so many rows. It runs at most most requests at once, and 0 leaves that to it.
// notify hears of long pauses.
func New(most, rows int, notify func(string)) *Pacer {
	now := time.Now()
	return &Pacer{
		notify: notify, turnstile: make(chan struct{}, 1), changed: make(chan struct{}, 1),
		rate: newRate(now), window: newWindow(most, rows), health: health{lastServed: now},
	}
}

// Gate returns the gate for one request's attempts. It fails once the provider has served nothing for too long.
func (p *Pacer) Gate() llm.Gate {
	first := 0
	return func(ctx context.Context) (llm.Leave, error) {
		t, err := p.awaitTurn(ctx)
		first = cmp.Or(first, t.number)
		t.first = first
		return func(outcome llm.Outcome) bool { return p.leave(t, outcome, time.Now()) }, err
	}
}

func (p *Pacer) awaitTurn(ctx context.Context) (ticket, error) {
	select {
	case p.turnstile <- struct{}{}:
		defer func() { <-p.turnstile }()
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		t, wait, err := p.try(time.Now())
		if err != nil || t.number > 0 {
			return t, err
		}
		var due <-chan time.Time
		if wait > 0 {
			due = time.After(wait)
		}
		select {
		case <-due:
		case <-p.changed:
		case <-ctx.Done():
		}
	}
	return ticket{}, context.Cause(ctx)
}

// try returns a ticket, or how long to wait for one; 0 is until another request leaves.
func (p *Pacer) try(now time.Time) (ticket, time.Duration, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gaveUp != nil {
		return ticket{}, 0, p.gaveUp
	}
	if !p.window.admits(p.running) {
		p.held = true
		return ticket{}, 0, nil
	}
	pause := max(p.paused.Sub(now), p.health.untilProbe(now))
	p.held = p.held || pause > 0
	wait := max(pause, p.due.Sub(now), p.last.Add(p.window.gap(p.running)).Sub(now))
	if wait > 0 {
		return ticket{}, wait, nil
	}
	// Time that we were told to wait is not made up for, nor time with nothing to send.
	if late := now.Sub(p.due); late > shortestPause && (p.held || p.running == 0) {
		p.due = now
	} else if late > catchUp {
		p.due = now.Add(-catchUp)
	}
	p.held, p.last = false, now
	p.rate.grow()
	p.health.sent(now)
	p.due = p.due.Add(p.rate.interval())
	p.sent++
	p.running++
	return ticket{number: p.sent, at: now, others: p.running - 1}, 0, nil
}

func (p *Pacer) leave(t ticket, outcome llm.Outcome, now time.Time) (excused bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running--
	p.rate.readHeaders(outcome)
	p.window.vouched = outcome.Requests.Remaining / 2
	select {
	case p.changed <- struct{}{}:
	default:
	}
	switch {
	case outcome.Served:
		p.health.served(t, now)
		p.window.served(t, now.Sub(t.at), p.running, t.number > p.reacted)
		return false
	case outcome.Crowded && p.thinOut(t):
		return true
	case outcome.Refusal != nil:
		p.refusal(t, outcome, now)
	}
	return outcome.Failure != nil && p.failure(t, outcome, now)
}

// thinOut answers a request that failed for want of room. It reports false if the request was alone.
func (p *Pacer) thinOut(t ticket) bool {
	if t.number <= p.reacted && p.crowded {
		return true
	}
	if p.running == 0 {
		return false
	}
	p.reacted, p.crowded = p.sent, true
	p.window.thinOut(p.running)
	return true
}

func (p *Pacer) failure(t ticket, outcome llm.Outcome, now time.Time) (excused bool) {
	// A refusal has its own pause.
	excused = p.health.failed(t, outcome.Refusal == nil, now)
	down := now.Sub(p.health.lastServed)
	if p.health.shouldReport() {
		p.notify(fmt.Sprintf("the job is paused until the provider is back: %s", outcome.Failure))
	}
	if p.health.isDown() && down > p.health.longestOutage() {
		p.gaveUp = fmt.Errorf("%w\nThe provider has answered nothing for %s", outcome.Failure, down.Round(time.Second))
	}
	return excused
}

func (p *Pacer) refusal(t ticket, outcome llm.Outcome, now time.Time) {
	p.refused++
	if t.number > p.reacted {
		p.react(t, now)
	} else {
		// It was on its way already. Its place is not filled again, so an overshoot is not repeated.
		p.window.shrink(p.running)
		p.weigh(t)
	}

	pause := p.pauseFor(outcome.RetryAfter)
	until := now.Add(pause)
	starved := p.running == 0 && now.Sub(p.health.lastServed) > llm.MaxLimitWait
	switch {
	case !until.After(p.paused):
		return
	case starved || pause > llm.MaxLimitWait:
		p.gaveUp = fmt.Errorf("%w\nThe provider takes nothing for more than %s", outcome.Refusal, llm.MaxLimitWait)
	case pause >= worthANote && until.Sub(p.paused) >= worthANote:
		p.notify(fmt.Sprintf("the provider refuses requests: pausing for %s", pause.Round(time.Second)))
	}
	p.paused = until
}

// weigh ends the search if a refusal is no chance: it is one of many, or the headers say that the budget is low.
func (p *Pacer) weigh(t ticket) {
	if p.alarm.rings(t.number) || p.rate.stated > 0 {
		p.rate.endSearch()
	}
}

// pauseFor is how long everyone waits after a refusal.
func (p *Pacer) pauseFor(asked time.Duration) time.Duration {
	if asked != 0 && asked != coarseWait {
		return max(asked, time.Duration(p.streak)*shortestPause/2)
	}
	if p.streak == 0 {
		return 0
	}
	intervals := firstPause * math.Pow(pauseGrowth, float64(min(p.streak, 30)-1))
	return min(time.Duration(float64(max(p.rate.interval(), shortestPause))*intervals), cmp.Or(asked, longestPause))
}

// react answers the refusal of a request that was sent under the present settings.
func (p *Pacer) react(t ticket, now time.Time) {
	refusal := mark{admitted: t.number - p.refused, at: t.at}
	gained := max(refusal.admitted-p.admitted, 0)
	p.admitted += gained
	measured := p.rate.measure(refusal)
	if gained > 0 {
		p.rate.remember(refusal)
	}
	p.streak++
	if gained > 0 || p.rate.searching {
		p.streak = 0
	}
	p.weigh(t)
	if p.rate.searching {
		return
	}

	others := max(t.others, p.running)
	blamedWindow, atPeak := p.crowded, others > 0 && others >= p.window.peak
	p.reacted, p.crowded = p.sent, false
	// Until answers come no place in a window is freed, so an admission between two refusals clears it.
	soonAgain := p.window.answers > others && float64(gained) <= windowEvidence*float64(others)
	recurs := blamedWindow || gained == 0 || soonAgain
	switch {
	case p.admitted == 0, p.streak > 0 && p.rate.cuts > 0 && !blamedWindow:
		// A closed door says nothing of either limit. It is met with a pause.
		p.window.release()
	case p.streak == 0 && atPeak && recurs:
		p.crowded = true
		p.window.limitBelow(others)
	default:
		p.window.release()
		p.rate.cut(measured, gained)
		p.due = now.Add(time.Duration(resendAfter * float64(p.rate.interval())))
	}
}
