package pace

import "time"

// noise recognises refusals that come whatever the pace, as from a provider
// that is overloaded by others. Slowing down for each would bring a job to a halt.
type noise struct {
	share float64 // of recent requests that were refused

	tolerated float64 // the share that is put down to noise
	until     time.Time

	// Where the present run of cuts began.
	rate          float64
	sent, refused int
	cuts          int
}

func (n *noise) observe(refused bool) {
	const smoothing = 64
	if n.share -= n.share / smoothing; refused {
		n.share += 1.0 / smoothing
	}
}

// explains reports whether a refusal is best ignored. A real limit stops
// refusing once the rate is below it; noise goes on, cut after cut.
func (n *noise) explains(r *rate, sent, refused int, now time.Time) bool {
	if now.Before(n.until) {
		return n.share < n.tolerated
	}
	if n.rate == 0 || r.base == 0 || r.base >= n.rate {
		*n = noise{share: n.share, rate: r.base, sent: sent, refused: refused}
		return false
	}
	n.cuts++
	if n.cuts < 6 || r.base > n.rate/2 {
		return false
	}
	share := float64(refused-n.refused) / float64(sent-n.sent)
	recent := n.rate
	if n.rate = 0; share > 0.6 {
		return false
	}
	n.tolerated, n.until = 1.5*share+0.05, now.Add(20*time.Second)
	r.restart(recent)
	return true
}
