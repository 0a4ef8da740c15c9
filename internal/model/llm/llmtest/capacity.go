package llmtest

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Capacity is how much a provider takes on. The zero value is without limit, and instant.
type Capacity struct {
	PerSecond float64       // requests; any beyond get a 429
	Burst     int           // how many may come at once; 0 is one second's worth
	Window    time.Duration // count in fixed windows of this length, not with a token bucket
	Sliding   bool          // with Window: each request counts for that long after it came
	Strict    bool          // with Window: a refused request counts too
	AtOnce    int           // requests in progress; any beyond get a 429
	Queue     bool          // those beyond AtOnce wait their turn instead
	Latency   time.Duration

	RetryAfter  bool // a 429 says when to come back, in whole seconds
	RateHeaders bool // every answer has OpenAI's x-ratelimit headers
}

// Stats counts requests since the last SetCapacity.
type Stats struct{ Served, Refused, MostAtOnce int }

// SetCapacity limits the provider from now on.
func (p *Provider) SetCapacity(capacity Capacity) { p.meter.set(capacity) }

// Stats returns the counts so far.
func (p *Provider) Stats() Stats {
	p.meter.mu.Lock()
	defer p.meter.mu.Unlock()
	return p.meter.stats
}

// Limiter applies a Capacity with no server around it, for tests on a simulated clock.
type Limiter struct{ meter meter }

// NewLimiter returns a limiter whose budget is whole.
func NewLimiter(capacity Capacity) *Limiter {
	var l Limiter
	l.meter.set(capacity)
	return &l
}

// Verdict is a provider's decision on one request.
type Verdict struct {
	Admitted         bool
	RetryAfter       time.Duration
	Limit, Remaining int // 0 without RateHeaders
	Reset            time.Duration
}

// Admit decides on a request. An admitted one must be released.
func (l *Limiter) Admit(ctx context.Context) Verdict {
	verdict, _ := l.meter.decide(ctx)
	return verdict
}

// Release ends an admitted request.
func (l *Limiter) Release() { l.meter.release() }

type meter struct {
	mu       sync.Mutex
	capacity Capacity
	tokens   float64
	filled   time.Time
	counted  []time.Time // the requests in a sliding window
	running  int
	queue    []chan struct{}
	stats    Stats
}

func (m *meter) set(capacity Capacity) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if capacity.Window > 0 {
		capacity.Burst = int(capacity.PerSecond * capacity.Window.Seconds())
	} else if capacity.Burst == 0 {
		capacity.Burst = int(math.Ceil(capacity.PerSecond))
	}
	m.capacity, m.tokens, m.filled, m.stats = capacity, float64(capacity.Burst), time.Now(), Stats{}
	m.counted = nil
}

// admit decides on a request, and sends the refusal if there is one.
func (m *meter) admit(ctx context.Context, w http.ResponseWriter) (latency time.Duration, admitted bool) {
	verdict, latency := m.decide(ctx)
	if verdict.Limit > 0 {
		w.Header().Set("x-ratelimit-limit-requests", strconv.Itoa(verdict.Limit))
		w.Header().Set("x-ratelimit-remaining-requests", strconv.Itoa(verdict.Remaining))
		w.Header().Set("x-ratelimit-reset-requests", verdict.Reset.String())
	}
	if verdict.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(verdict.RetryAfter.Seconds())))
	}
	if !verdict.Admitted {
		send(w, failure("openai/rate-limit"))
	}
	return latency, verdict.Admitted
}

func (m *meter) decide(ctx context.Context) (Verdict, time.Duration) {
	m.mu.Lock()
	c := m.capacity
	m.refill()
	full := c.AtOnce > 0 && m.running >= c.AtOnce
	verdict := Verdict{Admitted: (c.PerSecond == 0 || m.tokens >= 1) && (!full || c.Queue)}
	if verdict.Admitted || c.Strict {
		m.tokens--
		if c.Sliding {
			m.counted = append(m.counted, time.Now())
		}
	}
	if verdict.Admitted {
		m.stats.Served++
	} else {
		m.stats.Refused++
		if c.RetryAfter {
			verdict.RetryAfter = max(m.until(1)+time.Second-1, time.Second).Truncate(time.Second)
		}
	}
	if c.RateHeaders && c.PerSecond > 0 {
		verdict.Limit, verdict.Remaining, verdict.Reset = c.Burst, int(m.tokens), m.until(float64(c.Burst)).Round(time.Millisecond)
	}
	if verdict.Admitted && full {
		turn := make(chan struct{})
		m.queue = append(m.queue, turn)
		m.mu.Unlock()
		<-turn
		if ctx.Err() != nil {
			m.release()
			return Verdict{}, 0
		}
		return verdict, c.Latency
	}
	if verdict.Admitted {
		m.running++
		m.stats.MostAtOnce = max(m.stats.MostAtOnce, m.running)
	}
	m.mu.Unlock()
	return verdict, c.Latency
}

func (m *meter) refill() {
	c, passed := m.capacity, time.Since(m.filled)
	switch {
	case c.Sliding:
		for ; len(m.counted) > 0 && time.Since(m.counted[0]) >= c.Window; m.counted = m.counted[1:] {
			m.tokens++
		}
	case c.Window == 0:
		m.tokens, m.filled = min(m.tokens+passed.Seconds()*c.PerSecond, float64(c.Burst)), m.filled.Add(passed)
	case passed >= c.Window:
		m.tokens, m.filled = float64(c.Burst), m.filled.Add(passed.Truncate(c.Window))
	}
}

// until is how long it takes the budget to hold this many requests.
func (m *meter) until(tokens float64) time.Duration {
	switch c := m.capacity; {
	case c.PerSecond == 0 || m.tokens >= tokens:
		return 0
	case c.Sliding:
		return c.Window - time.Since(m.counted[int(tokens-m.tokens)-1])
	case c.Window > 0:
		return c.Window - time.Since(m.filled)
	default:
		return time.Duration((tokens - m.tokens) / c.PerSecond * float64(time.Second))
	}
}

func (m *meter) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.queue) == 0 {
		m.running--
		return
	}
	close(m.queue[0])
	m.queue = m.queue[1:]
}
