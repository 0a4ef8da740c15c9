package pace

import "math"

const (
	// Chance may explain this share of refusals, plus a multiple of the share that has been usual, up to a limit.
	chanceShare   = 0.18
	usualFactor   = 1.6
	mostTolerated = 0.45
	usualMemory   = 180.0 // requests
	// The alarm rings at this many refusals beyond that share.
	alarmRefusals = 2.4
)

// alarm tells refusals that come too thickly to be chance, by their cumulative excess.
type alarm struct {
	excess float64
	latest int     // requests up to this one are counted
	usual  float64 // the share of recent requests that were refused
}

// rings counts the refusal of the request with this number.
func (a *alarm) rings(number int) bool {
	admitted := max(number-a.latest-1, 0)
	a.latest = max(a.latest+1, number)
	tolerated := min(chanceShare+usualFactor*a.usual, mostTolerated)
	a.excess = max(a.excess-tolerated*float64(admitted), 0) + 1 - tolerated
	a.usual = a.usual*math.Pow(1-1/usualMemory, float64(admitted+1)) + 1/usualMemory
	if a.excess < alarmRefusals {
		return false
	}
	a.excess = 0
	return true
}
