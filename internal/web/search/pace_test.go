package search

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/testkit"
)

// Nobody knows whether DuckDuckGo counts in a window or drains a bucket, so the pace must suit both.
func TestPaceStaysUnderTheObservedLimits(t *testing.T) {
	const allowed, interval = 8, 2300 * time.Millisecond
	random := rand.New(rand.NewPCG(7, 8))
	var state traffic
	var sent []time.Time
	now, tokens := time.Now(), float64(allowed)
	for len(sent) < 2000 {
		wait, err := state.take(now)
		testkit.Must(t, err)
		if wait == 0 {
			sent, tokens = append(sent, now), tokens-1
			if n := len(sent); tokens < 0 || n > allowed && now.Sub(sent[n-allowed-1]) < allowed*interval {
				t.Fatalf("request %d would be blocked", n)
			}
			wait = time.Duration(random.IntN(2)*random.IntN(8000)) * time.Millisecond
		} else if len(sent) < burst {
			t.Fatalf("request %d of a burst had to wait", len(sent)+1)
		}
		now, tokens = now.Add(wait), min(allowed, tokens+float64(wait)/float64(interval))
	}
}

func TestASlowRequestCountsFromItsEnd(t *testing.T) {
	const delay = 2 * time.Second
	sent := time.Now().Add(-delay)
	pace := history{traffic: traffic{Sent: []time.Time{sent}}}
	pace.endTurn(sent)
	if recorded := pace.traffic.Sent; len(recorded) != 1 || recorded[0].Sub(sent) < delay {
		t.Errorf("requests sent at %s are recorded at %s", sent, recorded)
	}
}

func TestCoolDownEnds(t *testing.T) {
	start := time.Now()
	for after, want := range map[time.Duration]int{time.Minute: fault.CodeRefused, coolDownTime: 0, -time.Hour: 0} {
		state := traffic{BlockedAt: start}
		if _, err := state.take(start.Add(after)); fault.Code(err) != want {
			t.Errorf("after %s: %v", after, err)
		}
	}
}

func TestWaitingIsAdvisedOnlyWhereItHelps(t *testing.T) {
	start := time.Now()
	state := traffic{ServedAt: start}
	state.block(0, start.Add(time.Second))
	if err := state.blocked(start.Add(time.Second)); !strings.Contains(err.Error(), "Wait 120 seconds") {
		t.Errorf("after a served search: %v", err)
	}
	later := start.Add(coolDownTime + time.Second)
	if state.refusedLately(later) {
		t.Error("a block for the rate outlasted its cool-down")
	}
	state.block(0, later)
	if err := state.blocked(later); strings.Contains(err.Error(), "Wait") {
		t.Errorf("after waiting in vain: %v", err)
	}
	if !state.refusedLately(later.Add(time.Hour)) || state.refusedLately(later.Add(avoidTime)) {
		t.Error("a lasting block is not remembered for its time")
	}
	state.ServedAt = later.Add(time.Minute)
	if state.refusedLately(later.Add(time.Hour)) {
		t.Error("a served search did not end the block")
	}
}

func TestCacheIsBoundedAndExpires(t *testing.T) {
	dir := t.TempDir()
	var last cacheEntry
	for i := range 2 * cacheEntries {
		last = cacheEntry(filepath.Join(dir, fmt.Sprint(i)))
		last.store([]Result{{URL: "https://a.example/"}}, 10)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > cacheEntries || len(last.load(10)) != 1 {
		t.Errorf("%d entries are left, and the last holds %v", len(entries), last.load(10))
	}
	old := time.Now().Add(-cacheLifetime)
	testkit.Must(t, os.Chtimes(string(last), old, old))
	if got := last.load(1); got != nil {
		t.Errorf("a stale entry gave %v", got)
	}
}
