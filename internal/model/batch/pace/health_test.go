package pace

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/devinify/devinify/internal/model/llm"
)

var errDown = errors.New("down")

// sendAll gives each row three retries for failures that are not excused, as the client does.
func sendAll(rows int, attempt func(row int) llm.Outcome) (lost int, err error) {
	pacer := New(0, rows, func(string) {})
	var failed atomic.Int32
	var all sync.WaitGroup
	for row := range rows {
		gate := pacer.Gate()
		leave, err := gate(context.Background())
		if err != nil {
			all.Wait()
			return int(failed.Load()), err
		}
		all.Go(func() {
			for retries := 0; err == nil; leave, err = gate(context.Background()) {
				outcome := attempt(row)
				excused := leave(outcome)
				if outcome.Served {
					return
				}
				if !excused {
					retries++
				}
				if retries > 3 {
					failed.Add(1)
					return
				}
				time.Sleep(200 * ms << retries)
			}
		})
	}
	all.Wait()
	return int(failed.Load()), nil
}

func TestAMinuteOfOutageLosesNoRow(t *testing.T) {
	for _, failure := range []llm.Outcome{{Failure: errDown}, {Failure: errDown, Refusal: errDown}} {
		for _, begins := range []time.Duration{0, time.Second} {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				var probes atomic.Int32
				lost, err := sendAll(3000, func(int) llm.Outcome {
					if since := time.Since(start) - begins; since >= 0 && since < time.Minute {
						probes.Add(1)
						time.Sleep(5 * ms)
						return failure
					}
					time.Sleep(300 * ms)
					return llm.Outcome{Served: true}
				})
				t.Logf("%d requests in the outage; the job took %s", probes.Load(), time.Since(start))
				if lost > 0 || err != nil || probes.Load() > 200 || time.Since(start) > 2*time.Minute {
					t.Errorf("%+v at %s: %d rows lost: %v", failure, begins, lost, err)
				}
			})
		}
	}
}

func TestRowsThatBreakTheServerAreNoOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		lost, err := sendAll(500, func(row int) llm.Outcome {
			if row%10 == 9 {
				return llm.Outcome{Failure: errDown}
			}
			time.Sleep(300 * ms)
			return llm.Outcome{Served: true}
		})
		if lost != 50 || err != nil || time.Since(start) > 20*time.Second {
			t.Errorf("%d rows failed in %s: %v", lost, time.Since(start), err)
		}
	})
}

func TestGivesUpOnAProviderThatStaysDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if lost, err := sendAll(1000, func(int) llm.Outcome { return llm.Outcome{Failure: errDown} }); lost > 0 || !errors.Is(err, errDown) {
			t.Errorf("%d rows lost: %v", lost, err)
		}
	})
}

// Such a server fails every request that was running while too many were.
func TestFindsHowManyShareOneContext(t *testing.T) {
	for _, room := range []int32{1, 3} {
		synctest.Test(t, func(t *testing.T) {
			var running, overflows atomic.Int32
			start := time.Now()
			lost, err := sendAll(200, func(int) llm.Outcome {
				before := overflows.Load()
				if running.Add(1) > room {
					overflows.Add(1)
				}
				time.Sleep(time.Second)
				running.Add(-1)
				if overflows.Load() != before {
					return llm.Outcome{Failure: errDown, Crowded: true}
				}
				return llm.Outcome{Served: true}
			})
			used := 200 / float64(room) / time.Since(start).Seconds()
			t.Logf("room for %d: %.0f%% of capacity", room, 100*used)
			if lost > 0 || err != nil || used < 0.7 {
				t.Errorf("%d rows lost: %v", lost, err)
			}
		})
	}
}
