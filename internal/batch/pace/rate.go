package pace

import (
	"math"
	"time"

	"github.com/devinify/devinify/internal/llm"
)

// Rates are in requests a second.
const (
	firstRate = 25
	leastRate = 0.05
	unlimited = 1e6
)

// rate is how often a request may start. It climbs fast until the first
// refusal. From then on it rests on a measurement: at any two refusals the
// provider's budget was empty, so what it admitted between them is its rate.
type rate struct {
	now    float64
	stated float64 // by the rate headers while the budget is low; else 0
	tokens float64 // that a request uses, smoothed

	base    float64 // what the last cut left; 0 before the first
	ceiling float64 // the rate that was refused
	steps   float64 // of recovery since then

	marks []mark
}

// mark is the count of admitted requests at a refusal.
type mark struct {
	admitted int
	at       time.Time
}

func newRate() rate { return rate{now: firstRate, marks: []mark{{0, time.Now()}}} }

func (r *rate) interval() time.Duration {
	perSecond := r.now
	if r.stated > 0 {
		perSecond = min(perSecond, r.stated)
	}
	return time.Duration(float64(time.Second) / perSecond)
}

// send counts a request, and returns the time until the next.
func (r *rate) send() time.Duration {
	if r.base == 0 {
		r.now = min(r.now*1.12, unlimited)
		return r.interval()
	}
	// A step is a second, but at least a few requests, so that slow providers refuse no larger a share.
	r.steps += 1 / max(r.now, tune[0])
	// Back towards the rate that was refused, slowly past it, and then ever faster.
	regained := (r.ceiling - r.base) * (1 - math.Exp(-r.steps/tune[1]))
	r.now = min((r.base+regained)*math.Exp(math.Pow(r.steps/tune[2], 3)), unlimited)
	return r.interval()
}

func (r *rate) mark(admitted int, at time.Time) {
	const kept = 16
	r.marks = append(r.marks[max(0, len(r.marks)-kept):], mark{admitted, at})
}

// measured is the rate of admissions since the latest mark that is at least a second old.
func (r *rate) measured(admitted int, at time.Time) float64 {
	from := r.marks[0]
	for _, m := range r.marks {
		if at.Sub(m.at) >= time.Second && admitted > m.admitted {
			from = m
		}
	}
	span := at.Sub(from.at).Seconds()
	if from.admitted == 0 {
		// The start was no refusal: the budget was whole, and is most often a second's worth.
		span = max(span+tune[3], 1)
	}
	return float64(admitted-from.admitted) / max(span, 0.001)
}

// cut slows down after a refusal. streak counts the refusals before it with nothing admitted between.
func (r *rate) cut(admitted int, at time.Time, streak int) {
	defer r.mark(admitted, at)
	measured := r.measured(admitted, at)
	switch {
	case admitted <= 0 || streak > 0:
		// A closed door says nothing of the rate. The pacer pauses instead.
		return
	case r.base == 0:
		r.base, r.ceiling = measured, measured*tune[4]
	default:
		r.base = min(max(measured*tune[5], r.now*tune[6]), r.now*tune[7])
		r.ceiling = min(r.now*tune[8], r.base*tune[9])
	}
	r.base = max(r.base, leastRate)
	r.now, r.ceiling, r.steps = r.base, max(r.ceiling, r.base), 0
}

var tune = []float64{8, 2, 12, 0.5, 1.2, 1, 0.5, 0.95, 1, 1.2}

// restart forgets the cuts, and climbs as at the start.
func (r *rate) restart(from float64) { r.now, r.base = from, 0 }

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
	if budget.Reset <= 0 || cost == 0 || budget.Remaining > budget.Limit/4 {
		return 0
	}
	// What is left is spent along the way, so that nothing goes unused.
	return max(float64(budget.Limit)/budget.Reset.Seconds()/cost, leastRate)
}
