package pace

import (
	"cmp"
	"time"
)

const (
	firstWindow, leastWindow, widestWindow = 64, 32, 1024
	// A provider's burst can end with no warning, and then all that is on its way is refused.
	// So at most one in this many of a job's rows runs at once.
	rowsPerRisk = 12
	// Requests a second that one process can hope for. More connections than that needs only cost memory.
	fastest = 4000
	// Requests served before the window tries one more than the limit.
	firstProbe, rarestProbe = 2, 200
)

// window is how many requests may run at once.
type window struct {
	most    int // the cap
	risked  int // as many as the job can afford to have refused
	vouched int // as many as the rate headers show room for

	// A server that queues never refuses. It only answers more slowly, so size follows the latency.
	size         float64
	latency      float64 // seconds, smoothed
	unloaded     float64 // the same at its lowest
	answers      int
	slowAtBottom int

	limit   int // set by a refusal; 0 if there is none
	peak    int // the most that the provider has served at once
	probeIn int // answers until the limit is raised
	spacing int
	step    int
}

func newWindow(most, rows int) window {
	return window{most: cmp.Or(most, widestWindow), risked: cmp.Or(most, max(rows/rowsPerRisk, firstWindow)), size: firstWindow}
}

func (w *window) admits(running int) bool {
	return running < min(w.most, max(w.risked, w.vouched), int(w.size), cmp.Or(w.limit, w.most))
}

func (w *window) shrink(running int) { w.size = max(min(w.size, float64(running)), leastWindow) }

// gap keeps a probe apart from the request before it. Sent together, the two
// would be refused by a limit on the rate as well, and the window would keep the blame.
func (w *window) gap(running int) time.Duration {
	if w.limit == 0 || w.step == 0 || w.peak == 0 || running < w.peak {
		return 0
	}
	return time.Duration(w.latency / float64(w.peak) * 2 / 3 * float64(time.Second))
}

// limitBelow answers a refusal that came while this many others ran.
func (w *window) limitBelow(others int) {
	if w.step > 0 || w.limit == 0 {
		w.spacing = min(max(4*w.spacing, firstProbe), rarestProbe)
	}
	w.limit = max(others, 1)
	w.peak = w.limit
	w.probeIn, w.step = max(w.spacing, 2*w.limit), 0
}

// thinOut answers a server that ran out of room while this many others ran.
// Unless a probe was the cause, there is no telling how many would fit.
func (w *window) thinOut(others int) {
	if w.step > 0 {
		w.limitBelow(w.limit - w.step)
	} else {
		w.limitBelow((others + 1) / 2)
	}
}

// release lifts a limit that has proved not to be the cause of refusals.
func (w *window) release() {
	w.limit, w.spacing = 0, 0
	// The provider may serve fewer at once than it did. If not, the next answers restore the peak.
	w.peak = w.peak * 3 / 4
}

func (w *window) served(t ticket, took time.Duration, running int, current bool) {
	if current {
		w.peak = max(w.peak, t.others+1)
	}
	w.probeIn--
	if w.limit > 0 && w.probeIn <= 0 {
		// Each probe that passes is followed by a bolder one.
		w.step = max(1, 2*w.step, w.limit/25)
		w.limit = min(w.limit+w.step, w.most)
		w.step, w.probeIn = min(w.step, w.limit), 2*w.limit
	}
	w.follow(took.Seconds(), running)
}

func (w *window) follow(latency float64, running int) {
	const smoothing = 32
	w.answers++
	w.latency += (latency - w.latency) / float64(min(w.answers, smoothing))
	// The first answers are the quick ones, and say little of the rest.
	if w.answers <= firstWindow || w.latency < w.unloaded {
		w.unloaded = w.latency
	}
	switch {
	case w.latency < 2*w.unloaded && w.size < 4*float64(running):
		w.size = min(w.size+3, max(w.unloaded*fastest, firstWindow))
	case w.latency < 4*w.unloaded:
	case w.size > leastWindow:
		w.size -= 0.5
	default:
		// Slow even with few running: the rows have become harder, and that is no queue.
		w.slowAtBottom++
		if w.slowAtBottom > 2*leastWindow {
			w.unloaded, w.slowAtBottom = w.latency, 0
		}
	}
}
