package main

import (
	"fmt"
	"time"
)

// compare prints our time beside another. atMost is the goal for their ratio, or 0 for none.
func compare(what string, ours time.Duration, other string, theirs time.Duration, atMost float64) {
	ratio(what, milliseconds(ours), other+": "+milliseconds(theirs), float64(ours)/float64(theirs), atMost)
}

// ratio is compare for amounts that are not times.
func ratio(what, ours, beside string, value, atMost float64) {
	aim := ""
	if atMost > 0 {
		aim = goal(fmt.Sprintf("≤ %.3g", atMost), value <= atMost)
	}
	fmt.Printf("| %s | %s | %s | %.3g | %s |\n", what, ours, beside, value, aim)
}

// figure prints a measurement that stands beside nothing. aim is empty or comes from goal.
func figure(what, value, aim string) { fmt.Printf("| %s | %s | | | %s |\n", what, value, aim) }

func goal(text string, met bool) string {
	if met {
		return text + ": met"
	}
	return text + ": **missed**"
}

func milliseconds(d time.Duration) string {
	if d >= 100*time.Millisecond {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}
