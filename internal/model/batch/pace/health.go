package pace

import (
	"slices"
	"time"

	"github.com/devinify/devinify/internal/model/llm"
)

// OutageRequests is how many requests must fail, while none that was sent later succeeds, for the fault not to be theirs.
const OutageRequests = 3

const (
	firstProbeWait, rarestProbeWait = 250 * time.Millisecond, 5 * time.Second
	longestOutage                   = 10 * time.Minute
)

// health tells a provider that is down from requests that break it.
type health struct {
	lastServed   time.Time
	latestServed int   // the highest ticket
	unexplained  []int // the first attempts after that which failed
	streak       int   // of their failures, since the last answer

	probeWait time.Duration
	nextProbe time.Time
	reported  bool
}

func (h *health) isDown() bool {
	return h.streak >= OutageRequests && len(h.unexplained) >= OutageRequests
}

// isSolid reports whether the latest failures are of requests that were sent one after another.
func (h *health) isSolid() bool {
	const run = 8
	latest := h.unexplained[max(0, len(h.unexplained)-run):]
	return len(latest) == run && slices.Max(latest)-slices.Min(latest) <= run
}

func (h *health) served(t ticket, now time.Time) {
	// An answer that was on its way when the provider went down does not show that it is back.
	if h.isSolid() && t.number < h.unexplained[0] {
		h.lastServed, h.latestServed = now, max(h.latestServed, t.number)
		return
	}
	later := slices.DeleteFunc(h.unexplained, func(number int) bool { return number < t.number })
	*h = health{lastServed: now, latestServed: max(h.latestServed, t.number), unexplained: later}
}

// failed reports whether the failure is put down to the provider. Only one that counts can pause the job.
func (h *health) failed(t ticket, counts bool, now time.Time) (excused bool) {
	// The provider has served a later request, so this one may be at fault.
	if t.first < h.latestServed {
		return h.isDown()
	}
	if t.first == t.number {
		h.unexplained = append(h.unexplained, t.number)
	}
	if counts {
		h.streak++
	}
	if h.isDown() && h.probeWait == 0 {
		h.probeWait, h.nextProbe = firstProbeWait, now.Add(firstProbeWait)
	}
	return len(h.unexplained) >= OutageRequests
}

func (h *health) untilProbe(now time.Time) time.Duration {
	if !h.isDown() {
		return 0
	}
	return h.nextProbe.Sub(now)
}

func (h *health) sent(now time.Time) {
	if h.isDown() {
		h.probeWait = min(2*h.probeWait, rarestProbeWait)
		h.nextProbe = now.Add(h.probeWait)
	}
}

// shouldReport holds once in an outage, when it has lasted.
func (h *health) shouldReport() bool {
	report := !h.reported && h.probeWait >= time.Second
	h.reported = h.reported || report
	return report
}

// longestOutage is shorter for a provider that has never worked, where the request is as likely at fault.
func (h *health) longestOutage() time.Duration {
	if h.latestServed == 0 {
		return llm.MaxLimitWait
	}
	return longestOutage
}
