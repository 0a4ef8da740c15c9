package search

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
)

// traffic is what all of a user's processes know of one backend.
type traffic struct {
	Sent        []time.Time `json:"sent"`
	ServedAt    time.Time   `json:"served_at,omitzero"`
	BlockedAt   time.Time   `json:"blocked_at,omitzero"`
	WaitSeconds int         `json:"wait_seconds,omitzero"` // how long that block lasts, if that is known
	Detour      route       `json:"detour,omitzero"`
	DetourAt    time.Time   `json:"detour_at,omitzero"`
}

const (
	// A refusal with no known end puts its backend last for this long.
	avoidTime = 3 * time.Hour
	// Whatever a server asks for, it is tried again after this long.
	longestPause = 24 * time.Hour
)

// refuse records a refusal that ends after wait, or 0 if nobody knows when.
func (t *traffic) refuse(wait time.Duration, now time.Time) {
	t.BlockedAt, t.WaitSeconds = now, seconds(min(wait, longestPause))
	t.DetourAt = time.Time{}
}

// waitLeft is how much is left of a refusal whose end is known.
func (t *traffic) waitLeft(now time.Time) time.Duration {
	return remaining(time.Duration(t.WaitSeconds)*time.Second, t.BlockedAt, now)
}

func (t *traffic) refusedLately(now time.Time) bool {
	if t.WaitSeconds > 0 {
		return t.waitLeft(now) > 0
	}
	return remaining(avoidTime, t.BlockedAt, now) > 0 && !t.ServedAt.After(t.BlockedAt)
}

func seconds(length time.Duration) int { return int((length + time.Second - 1) / time.Second) }

// remaining is how much of a period that began at start is left. A start in
// the future means that the clock was set back, and counts for nothing.
func remaining(period time.Duration, start, now time.Time) time.Duration {
	if start.After(now) || now.Sub(start) >= period {
		return 0
	}
	return period - now.Sub(start)
}

// history keeps one backend's traffic in a locked file, or in memory where no file can be written.
type history struct {
	mu      sync.Mutex
	paths   []string // where the file may be, best first
	traffic traffic
}

func openHistory(name string) *history {
	// A host's sandbox often allows writing only to the project and the temporary folder.
	paths := []string{filepath.Join(os.TempDir(), fmt.Sprint("devinify-search-", os.Getuid()), name)}
	if path, err := config.CachePath("search", "pace", name); err == nil {
		paths = slices.Insert(paths, 0, path)
	}
	return &history{paths: paths}
}

func (h *history) load() (current *traffic) {
	h.update(func(t *traffic) { current = new(*t) })
	return current
}

func (h *history) served() {
	h.update(func(t *traffic) { t.ServedAt = time.Now() })
}

// update lets change see and alter the traffic while no other process can.
func (h *history) update(change func(*traffic)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, path := range h.paths {
		if updateFile(path, change) == nil {
			return
		}
	}
	change(&h.traffic)
}

func updateFile(path string, change func(*traffic)) error {
	if err := safefile.PrivateDir(filepath.Dir(path)); err != nil {
		return err
	}
	const lockTimeout = 5 * time.Second
	unlock, err := safefile.Lock(context.Background(), path+".lock", lockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	var stored traffic
	old, _ := os.ReadFile(path)
	if err := json.Unmarshal(old, &stored); err != nil {
		stored = traffic{}
	}
	change(&stored)
	data, _ := json.Marshal(stored)
	if bytes.Equal(data, old) {
		return nil
	}
	// No atomic write: it would sync, and a torn file costs at most one refused request.
	return os.WriteFile(path, data, 0o600)
}
