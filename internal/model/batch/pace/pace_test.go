package pace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/devinify/devinify/internal/model/llm"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

const ms = time.Millisecond

// world is a provider on the simulated clock.
type world struct {
	name string
	llmtest.Capacity
	uneven   bool          // latency varies from a fifth to nine fifths
	travel   time.Duration // each way
	refusing time.Duration // how long a refusal takes
	noise    float64       // the share refused at random
	hard     bool          // finding this limit takes a good part of so short a job
	seconds  float64       // the job's length at full capacity; 20 by default
}

func (w world) capacity() float64 {
	if w.AtOnce > 0 {
		return float64(w.AtOnce) / w.Latency.Seconds()
	}
	return w.PerSecond
}

type result struct {
	took                time.Duration
	rows, refused, most int
	err                 error
}

var errRefused = errors.New("refused")

// event is a step of the simulation.
type event struct {
	at time.Time
	do func()
}

// simulation runs one event at a time, so that a seed gives one result.
type simulation struct {
	world
	result
	pacer   *Pacer
	limiter func() *llmtest.Limiter
	random  *rand.Rand
	events  []event // the next is last
	waiting []int   // how often each row at the gate has been refused
	unread  int
	queued  []func() // at the provider
	serving int
}

func (s *simulation) after(wait time.Duration, do func()) {
	at := time.Now().Add(wait)
	i, _ := slices.BinarySearchFunc(s.events, at, func(e event, at time.Time) int { return at.Compare(e.at) })
	s.events = slices.Insert(s.events, i, event{at, do})
}

// simulate sends rows as a job does: each takes its turn, and a refused one waits as the client would.
func simulate(w world, rows, most int, seed uint64, meanwhile func(elapsed time.Duration) *llmtest.Limiter) result {
	start, capacity := time.Now(), w.Capacity
	if w.Queue {
		capacity.AtOnce = 0
	}
	limiter := llmtest.NewLimiter(capacity)
	s := &simulation{
		world: w, pacer: New(most, rows, func(string) {}), random: rand.New(rand.NewPCG(seed, 1)),
		waiting: []int{0}, unread: rows - 1, result: result{rows: rows},
	}
	s.limiter = func() *llmtest.Limiter {
		if meanwhile == nil {
			return limiter
		}
		return cmp.Or(meanwhile(time.Since(start)), limiter)
	}
	for s.err == nil {
		wait, last := s.sendWhatMayGo(), len(s.events)-1
		switch {
		case last >= 0 && (wait == 0 || time.Until(s.events[last].at) <= wait):
			next := s.events[last]
			s.events = s.events[:last]
			time.Sleep(time.Until(next.at))
			next.do()
		case wait > 0:
			time.Sleep(wait)
		default:
			s.took = time.Since(start)
			return s.result
		}
	}
	s.took = time.Since(start)
	return s.result
}

// sendWhatMayGo returns how long the next row must wait, or 0 if that depends on an event.
func (s *simulation) sendWhatMayGo() time.Duration {
	for len(s.waiting) > 0 {
		t, wait, err := s.pacer.try(time.Now())
		if t.number == 0 {
			s.err = err
			return wait
		}
		tries := s.waiting[0]
		s.waiting, s.most = s.waiting[1:], max(s.most, t.others+1)
		if tries == 0 && s.unread > 0 {
			s.waiting, s.unread = append(s.waiting, 0), s.unread-1
		}
		s.attempt(t, tries)
	}
	return 0
}

func (s *simulation) attempt(t ticket, tries int) {
	latency, travel, unlucky := s.Latency, cmp.Or(s.travel, ms/2), s.random.Float64() < s.noise
	travel += time.Duration(s.random.Int64N(int64(travel))) / 2
	if s.uneven {
		latency = time.Duration(float64(latency) * (0.2 + 1.6*s.random.Float64()))
	}
	s.after(travel, func() {
		limiter, verdict := s.limiter(), llmtest.Verdict{}
		if !unlucky {
			verdict = limiter.Admit(context.Background())
		}
		outcome := llm.Outcome{Served: verdict.Admitted, RetryAfter: verdict.RetryAfter}
		outcome.Requests = llm.Allowance{Limit: verdict.Limit, Remaining: verdict.Remaining, Reset: verdict.Reset}
		if verdict.Admitted {
			s.serve(latency, func() {
				limiter.Release()
				s.after(travel, func() { s.pacer.leave(t, outcome, time.Now()) })
			})
			return
		}
		s.refused++
		outcome.Refusal = errRefused
		s.after(travel+s.refusing, func() {
			s.pacer.leave(t, outcome, time.Now())
			s.after(cmp.Or(outcome.RetryAfter, time.Duration(tries)*100*ms), func() { s.waiting = append(s.waiting, tries+1) })
		})
	})
}

func (s *simulation) serve(latency time.Duration, done func()) {
	if s.Queue && s.serving == s.AtOnce {
		s.queued = append(s.queued, func() { s.serve(latency, done) })
		return
	}
	s.serving++
	s.after(latency, func() {
		s.serving--
		done()
		if len(s.queued) > 0 {
			next := s.queued[0]
			s.queued = s.queued[1:]
			next()
		}
	})
}

func (w world) run(t *testing.T, seed uint64) (used, refused float64) {
	var r result
	seconds := cmp.Or(w.seconds, 20)
	synctest.Test(t, func(*testing.T) { r = simulate(w, int(w.capacity()*seconds), 0, seed, nil) })
	if r.err != nil {
		t.Errorf("%s: %v", w.name, r.err)
	}
	return seconds / r.took.Seconds(), float64(r.refused) / float64(r.rows+r.refused)
}

// worlds is each kind of limit, enforced and announced in each way.
func worlds() (all []world) {
	for _, w := range []world{
		{name: "5 a second", Capacity: llmtest.Capacity{PerSecond: 5, Latency: 200 * ms}},
		{name: "5 a second, instant", Capacity: llmtest.Capacity{PerSecond: 5}},
		{name: "20 a second, far and uneven", Capacity: llmtest.Capacity{PerSecond: 20, Latency: 500 * ms}, uneven: true, travel: 30 * ms, hard: true},
		{name: "60 a second", Capacity: llmtest.Capacity{PerSecond: 60, Latency: 500 * ms}},
		{name: "500 a second", Capacity: llmtest.Capacity{PerSecond: 500, Latency: 100 * ms}},
		{name: "500 a second at 0.5 s", Capacity: llmtest.Capacity{PerSecond: 500, Latency: 500 * ms}},
	} {
		vary := func(name string, change func(*world)) {
			varied := w
			varied.name += ", " + name
			change(&varied)
			all = append(all, varied)
		}
		vary("silent", func(*world) {})
		vary("Retry-After", func(w *world) { w.RetryAfter = true })
		vary("rate headers", func(w *world) { w.RateHeaders = true })
		vary("windows", func(w *world) { w.Window = time.Second })
		vary("windows and all headers", func(w *world) { w.Window, w.RetryAfter, w.RateHeaders = time.Second, true, true })
		vary("sliding window", func(w *world) { w.Window, w.Sliding, w.hard = time.Second, true, w.hard || w.PerSecond > 100 })
		vary("small burst", func(w *world) { w.Burst, w.hard = max(2, int(w.PerSecond/10)), true })
		vary("long burst", func(w *world) { w.Burst, w.seconds = int(w.PerSecond*10), 30 })
	}
	four := llmtest.Capacity{AtOnce: 4, Latency: 200 * ms}
	return append(all,
		world{name: "4 at once", Capacity: four},
		world{name: "4 at once, uneven", Capacity: four, uneven: true, seconds: 60},
		world{name: "4 at once, slow", Capacity: llmtest.Capacity{AtOnce: 4, Latency: 1000 * ms}, seconds: 30},
		world{name: "4 at once, quick", Capacity: llmtest.Capacity{AtOnce: 4, Latency: 50 * ms}},
		world{name: "4 at once, Retry-After", Capacity: llmtest.Capacity{AtOnce: 4, Latency: 500 * ms, RetryAfter: true}},
		world{name: "4 at once, queued", Capacity: llmtest.Capacity{AtOnce: 4, Latency: 200 * ms, Queue: true}},
		world{name: "1 at once", Capacity: llmtest.Capacity{AtOnce: 1, Latency: 200 * ms}},
		world{name: "200 at once, far and uneven", Capacity: llmtest.Capacity{AtOnce: 200, Latency: 3000 * ms}, uneven: true, travel: 30 * ms, seconds: 90, hard: true},
		world{name: "500 a second at 2 s", Capacity: llmtest.Capacity{PerSecond: 500, Latency: 2000 * ms}, seconds: 60, hard: true},
		world{name: "15 a minute", Capacity: llmtest.Capacity{PerSecond: 0.25, Window: time.Minute, Latency: 2000 * ms, RetryAfter: true}, seconds: 1200},
		world{name: "600 a minute, silent", Capacity: llmtest.Capacity{PerSecond: 10, Window: time.Minute, Latency: 1000 * ms}, seconds: 600},
		world{name: "500 a minute, refilled", Capacity: llmtest.Capacity{PerSecond: 8.3, Burst: 500, Latency: 2000 * ms, RateHeaders: true}, uneven: true, travel: 30 * ms, seconds: 600},
	)
}

func (w world) require(t *testing.T, seed uint64, leastUsed, mostRefused float64) {
	t.Helper()
	used, refused := w.run(t, seed)
	t.Logf("%-52s %3.0f%% of capacity, %4.1f%% refused", w.name, 100*used, 100*refused)
	if used < leastUsed || refused >= mostRefused {
		t.Errorf("%s: want %.0f%% of capacity, with under %.0f%% refused", w.name, 100*leastUsed, 100*mostRefused)
	}
}

func TestFindsTheLimitAndStaysThere(t *testing.T) {
	for _, w := range worlds() {
		if w.hard {
			w.require(t, 1, 0.8, 0.2)
		} else {
			w.require(t, 1, 0.9, 0.1)
		}
	}
}

// The burst ends with no warning, and all that is sent until the first refusal arrives is refused too.
func TestALongBurstBeforeALowLimit(t *testing.T) {
	burst := llmtest.Capacity{PerSecond: 50, Burst: 1000, Latency: 300 * ms}
	for _, w := range []world{
		{name: "near", Capacity: burst},
		{name: "far and uneven", Capacity: burst, travel: 30 * ms, uneven: true},
		{name: "refusals as slow as answers", Capacity: burst, refusing: 300 * ms},
		{name: "all of the time is travel", Capacity: llmtest.Capacity{PerSecond: 50, Burst: 1000}, travel: 120 * ms},
	} {
		for _, w.seconds = range []float64{25, 30, 40, 60} {
			// What the burst does not cover goes at the limit.
			w.require(t, 1, 0.8*w.seconds/(w.seconds-19), 0.15)
		}
	}
}

func TestALimitWithNoBurst(t *testing.T) {
	for _, w := range []world{
		{Capacity: llmtest.Capacity{PerSecond: 2, Latency: 200 * ms}, seconds: 60},
		{Capacity: llmtest.Capacity{PerSecond: 5, Latency: 200 * ms}},
		{Capacity: llmtest.Capacity{PerSecond: 20, Latency: 100 * ms}},
		{Capacity: llmtest.Capacity{PerSecond: 60, Latency: 500 * ms}},
		{Capacity: llmtest.Capacity{PerSecond: 100, Latency: 100 * ms}},
	} {
		w.Burst, w.name = 1, fmt.Sprintf("%g a second at %s, %s away", w.PerSecond, w.Latency, w.travel)
		w.require(t, 1, 0.9, 0.15)
	}
	// Travel that varies by a twentieth of the interval takes that much from what can be had.
	far := world{name: "far", Capacity: llmtest.Capacity{PerSecond: 5, Burst: 1, Latency: 500 * ms}, travel: 20 * ms, seconds: 60}
	far.require(t, 1, 0.85, 0.15)
}

func TestOneRefusalInTwentyIsNoLimit(t *testing.T) {
	for _, capacity := range []llmtest.Capacity{
		{PerSecond: 5, Latency: 200 * ms}, {PerSecond: 20, Latency: 100 * ms}, {PerSecond: 60, Latency: 500 * ms, RetryAfter: true},
		{PerSecond: 500, Latency: 100 * ms}, {AtOnce: 4, Latency: 200 * ms}, {AtOnce: 16, Latency: 500 * ms},
	} {
		for seed := range uint64(2) {
			w := world{name: fmt.Sprintf("%g a second, %d at once", capacity.PerSecond, capacity.AtOnce), Capacity: capacity, noise: 0.05}
			w.require(t, seed, 0.85, 0.25)
		}
	}
}

func TestFiveAMinute(t *testing.T) {
	const perSecond = 5.001 / 60
	for name, capacity := range map[string]llmtest.Capacity{
		"no burst":       {Burst: 1},
		"windows":        {Window: time.Minute},
		"sliding":        {Window: time.Minute, Sliding: true},
		"Retry-After":    {Window: time.Minute, Sliding: true, RetryAfter: true},
		"refusals count": {Window: time.Minute, Sliding: true, Strict: true},
	} {
		capacity.PerSecond, capacity.Latency = perSecond, time.Second
		world{name: name, Capacity: capacity, seconds: 600}.require(t, 1, 0.4, 0.75)
	}
}

func TestRandomRefusalsDoNotHaltAJob(t *testing.T) {
	for _, noise := range []float64{0.01, 0.05, 0.2, 0.33} {
		for seed := range uint64(3) {
			synctest.Test(t, func(t *testing.T) {
				r := simulate(world{Capacity: llmtest.Capacity{Latency: 100 * ms}, noise: noise}, 2000, 0, seed, nil)
				if r.err != nil || r.took > 15*time.Minute {
					t.Errorf("with %.0f%% refused at random, 2,000 rows took %s: %v", 100*noise, r.took, r.err)
				}
			})
		}
	}
}

func TestFollowsALimitThatChanges(t *testing.T) {
	for _, c := range []struct {
		before, after llmtest.Capacity
		rows          int // 30 seconds' worth before, and 120 after
	}{
		{llmtest.Capacity{PerSecond: 50}, llmtest.Capacity{PerSecond: 10}, 2700},
		{llmtest.Capacity{PerSecond: 10}, llmtest.Capacity{PerSecond: 50}, 6300},
		{llmtest.Capacity{AtOnce: 16}, llmtest.Capacity{AtOnce: 4}, 4800},
		{llmtest.Capacity{AtOnce: 4}, llmtest.Capacity{AtOnce: 16}, 10200},
	} {
		synctest.Test(t, func(t *testing.T) {
			c.before.Latency = 200 * ms
			after := llmtest.NewLimiter(c.after)
			r := simulate(world{Capacity: c.before, uneven: true}, c.rows, 0, 1, func(elapsed time.Duration) *llmtest.Limiter {
				if elapsed < 30*time.Second {
					return nil
				}
				return after
			})
			if r.took > 185*time.Second || r.refused > r.rows/10 {
				t.Errorf("%+v: 150 seconds' work took %s, with %d refused", c, r.took, r.refused)
			}
		})
	}
}

func TestKeepsToTheCapAndDoesNotFloodAQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if r := simulate(world{Capacity: llmtest.Capacity{Latency: time.Second}}, 100, 3, 1, nil); r.most != 3 {
			t.Errorf("capped at 3, it ran %d at once", r.most)
		}
		if r := simulate(world{Capacity: llmtest.Capacity{Latency: time.Second, AtOnce: 2, Queue: true}}, 2000, 0, 1, nil); r.most > widestWindow/2 {
			t.Errorf("%d requests stood in a queue that serves 2", r.most)
		}
	})
}

func TestGivesUpOnAProviderThatTakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := simulate(world{noise: 1}, 1000, 0, 1, nil)
		if !errors.Is(r.err, errRefused) || r.took < llm.MaxLimitWait || r.refused > 40 {
			t.Errorf("after %s and %d refusals: %v", r.took, r.refused, r.err)
		}
	})
}

func TestObeysRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var notes []string
		pacer := New(0, 1, func(note string) { notes = append(notes, note) })
		leave, _ := pacer.Gate()(t.Context())
		leave(llm.Outcome{Refusal: errRefused, RetryAfter: 30 * time.Second})
		start := time.Now()
		leave, _ = pacer.Gate()(t.Context())
		if time.Since(start) != 30*time.Second || len(notes) != 1 {
			t.Errorf("waited %s, saying %q", time.Since(start), notes)
		}
		leave(llm.Outcome{Refusal: errRefused, RetryAfter: time.Hour})
		if _, err := pacer.Gate()(t.Context()); !errors.Is(err, errRefused) {
			t.Errorf("asked to wait an hour: %v", err)
		}
	})
}

func TestRateHeadersLetAShortJobGoAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ample := llmtest.Capacity{PerSecond: 200, Burst: 10_000, Latency: 2 * time.Second, RateHeaders: true}
		if r := simulate(world{Capacity: ample}, 1000, 0, 1, nil); r.took > 5*ample.Latency || r.refused > 0 {
			t.Errorf("%+v", r)
		}
	})
}
