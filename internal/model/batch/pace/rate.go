package pace

import (
	"cmp"
	"math"
	"time"

	"github.com/devinify/devinify/internal/model/llm"
)

// Rates are in requests a second. The factors were fitted to simulated providers like those in this package's tests.
const (
	firstRate, leastRate, unlimited = 30, 0.02, 1e6

	// A search adds this much with each request: at the start, which doubles the rate every 0.17 s, and later as a share of the rate.
	firstClimb = 4
	laterClimb = 0.1
	// It starts again if cuts have left the rate this far below the best that it has sustained.
	searchBelow = 0.87

	// What the provider's budget is taken to be worth at the start, in seconds.
	firstBudget = 0.83
	// Below this rate a measurement rests on so few requests that it may cut by no more than this factor.
	slowRate       = 3.3
	deepestSlowCut = 0.25

	// A cut goes to the measured rate, but by no less than this factor.
	slightestCut = 0.926
	// The sooner a refusal follows the last, the less slight the cut.
	quickRefusalCut = 0.11
	// A measurement is mostly too low, so the rate soon regains some of a large cut.
	mostRegain         = 1.4
	regainBelowRefused = 0.89
	regainSeconds      = 0.51
	// Each request adds this share, so that stray refusals cannot wear the rate down.
	creep = 0.0013
	// Other probing is slight for about this long after a cut, and then ever faster.
	calmSecondsPerCut   = 6.2
	openingCuts         = 3
	openingCalmRequests = 94.0
	leastCalmSeconds    = 1.7
	mostCalmSeconds     = 30

	marksKept           = 9
	shortSpan, longSpan = 45 * time.Millisecond, 3 * time.Second
)

// rate is how often a request may start. It climbs fast during a search.
// Otherwise it rests on a measurement: at any two refusals the provider's
// budget was empty, so what it admitted between them is its rate.
type rate struct {
	now     float64
	started time.Time
	marks   []mark // some of the latest refusals, oldest first

	searching bool    // refusals are ignored, unless they ring the alarm
	climb     float64 // added with each request, until the next cut
	best      float64 // the highest ceiling since the last alarm

	cuts    int
	base    float64 // what that left
	ceiling float64 // where recovery from it levels off
	seconds float64 // of sending since then; pauses do not count
	crept   float64 // since then

	stated float64 // by the rate headers while the budget is low; else 0
	tokens float64 // that a request uses, smoothed
}

// mark is how things stood at a refusal.
type mark struct {
	admitted int
	at       time.Time
}

func newRate(now time.Time) rate {
	return rate{now: firstRate, started: now, searching: true, climb: firstClimb}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (r *rate) interval() time.Duration { return seconds(1 / min(r.now, cmp.Or(r.stated, unlimited))) }

// grow counts a request.
func (r *rate) grow() {
	if r.climb > 0 {
		r.now = min(r.now+r.climb, unlimited)
		return
	}
	r.seconds += min(1/r.now, 2)
	r.crept += creep
	regained := (r.ceiling - r.base) * (1 - math.Exp(-r.seconds/regainSeconds))
	// Each cut makes the estimate surer, and the probing gentler.
	calm := min(calmSecondsPerCut*float64(r.cuts), mostCalmSeconds)
	// The first cuts are often far too deep, and at a high rate a probe costs little.
	if r.cuts <= openingCuts {
		calm = min(calm, max(openingCalmRequests/r.base, leastCalmSeconds))
	}
	probing := r.seconds / calm
	r.now = min((r.base+regained)*math.Exp(r.crept+probing*probing*probing), unlimited)
}

// measure returns the rate of admissions that led up to a refusal. A short span
// follows a change, but gives too little where a sliding window still holds a burst.
func (r *rate) measure(refusal mark) float64 {
	short := mark{at: r.started.Add(-seconds(firstBudget))}
	long := short
	// Refusals that go on show that the opening burst was worth more than firstBudget.
	if r.cuts >= 2 && len(r.marks) > 0 && refusal.at.Sub(r.marks[0].at) > seconds(firstBudget/2) {
		long = r.marks[0]
	}
	for _, m := range r.marks {
		span := refusal.at.Sub(m.at)
		if span < shortSpan || refusal.admitted <= m.admitted {
			continue
		}
		short = m
		if span >= longSpan {
			long = m
		}
	}
	return max(refusal.since(short), refusal.since(long))
}

// remember keeps marks far enough apart to reach back over a long span.
func (r *rate) remember(refusal mark) {
	if n := len(r.marks); n == 0 || refusal.at.Sub(r.marks[n-1].at) >= longSpan/6 {
		r.marks = append(r.marks[max(0, n+1-marksKept):], refusal)
	}
}

func (m mark) since(earlier mark) (perSecond float64) {
	return float64(m.admitted-earlier.admitted) / max(m.at.Sub(earlier.at), shortSpan).Seconds()
}

func (r *rate) endSearch() { r.searching, r.best = false, 0 }

// cut slows down after a refusal, which came this many admissions after the last.
func (r *rate) cut(measured float64, gained int) {
	slightest := slightestCut - quickRefusalCut/float64(1+max(gained, 1))
	deepest := min(r.now*deepestSlowCut, slowRate)
	r.base = max(min(measured, r.now*slightest), deepest, leastRate)
	r.ceiling = max(r.base, min(r.now*regainBelowRefused, r.base*mostRegain))
	r.now, r.climb, r.seconds, r.crept = r.base, 0, 0, 0
	r.cuts++

	if gained > 1 {
		r.best = max(r.best, min(measured, r.ceiling))
	}
	if gained > 0 && r.ceiling < r.best*searchBelow {
		r.now, r.climb, r.searching = r.best*searchBelow, r.best*laterClimb, true
	}
}

// readHeaders slows to the rate at which a budget refills, once that budget is nearly spent.
func (r *rate) readHeaders(outcome llm.Outcome) {
	if used := float64(outcome.Used); used > 0 && r.tokens == 0 {
		r.tokens = used
	} else if used > 0 {
		r.tokens += (used - r.tokens) / 16
	}
	if outcome.Requests.Limit == 0 && outcome.Tokens.Limit == 0 {
		return
	}
	r.stated = refill(outcome.Requests, 1)
	if byTokens := refill(outcome.Tokens, r.tokens); byTokens > 0 && (r.stated == 0 || byTokens < r.stated) {
		r.stated = byTokens
	}
}

func refill(budget llm.Allowance, cost float64) float64 {
	// A day's budget is not spread out: the job may well fit in what is left of it.
	if budget.Reset <= 0 || budget.Reset > llm.MaxLimitWait || cost == 0 || budget.Remaining > budget.Limit/4 {
		return 0
	}
	// This is a little over the true rate while some budget is left, so that none goes unused.
	return max(float64(budget.Limit)/budget.Reset.Seconds()/cost, leastRate)
}
