package pace

// noise recognises refusals that come whatever the pace, as from a provider
// that others have overloaded. Slowing down for each would bring a job to a halt.
type noise struct {
	share     float64 // of recent requests that were refused
	tolerated float64 // the share that is put down to noise; 0 if none is
	doubt     int     // grows with each wrong guess
	needless  int     // refusals in a row that the rate cannot account for
}

func (n *noise) observe(refused bool) {
	const smoothing = 64
	if n.share -= n.share / smoothing; refused {
		n.share += 1.0 / smoothing
	}
}

// explains reports whether a refusal is best ignored. A real limit does not
// refuse a rate well below one that it has just sustained; noise does. If the
// guess is wrong, speeding up raises the share at once, and ends it.
func (n *noise) explains(r *rate, refusal mark, gained int) bool {
	if n.share < n.tolerated {
		return true
	}
	if n.tolerated > 0 {
		n.tolerated, n.doubt = 0, min(n.doubt+2, 8)
	}
	if gained <= 0 {
		return false
	}
	sustained, share := r.sustained(refusal)
	// Few providers are this slow without saying so in Retry-After.
	crawling := sustained > 0 && r.now < 1 && r.longestAsked <= coarseWait
	if n.needless++; r.now >= 0.9*sustained && !crawling {
		n.needless = 0
	}
	if n.needless < 2+n.doubt || share > 0.7 {
		return false
	}
	*n = noise{share: share, tolerated: share + 0.2, doubt: n.doubt}
	r.restart()
	return true
}
