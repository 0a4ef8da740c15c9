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
	paths   []string // where the file may be, best first; one that fails is dropped
	traffic traffic
}

// historyOf goes by the key too, so that a new key does not inherit a spent quota.
func (e *Engine) historyOf(s *service) *history {
	name := digest(s.name, s.base.String(), s.key) + ".json"
	// A host's sandbox often allows writing only to the project and the temporary folder.
	h := &history{paths: []string{filepath.Join(os.TempDir(), fmt.Sprint("devinify-search-", os.Getuid()), name)}}
	if path, err := config.CachePath("search", "pace", name); err == nil {
		h.paths = slices.Insert(h.paths, 0, path)
	}
	known, _ := e.histories.LoadOrStore(name, h)
	return known.(*history)
}

func (h *history) load(ctx context.Context) (current traffic) {
	h.update(ctx, func(t *traffic) { current = *t })
	return current
}

// update lets change see and alter the traffic while no other process can.
func (h *history) update(ctx context.Context, change func(*traffic)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for len(h.paths) > 0 && ctx.Err() == nil {
		if err := updateFile(ctx, h.paths[0], change); err == nil {
			return
		}
		h.paths = h.paths[1:]
	}
	change(&h.traffic)
}

func updateFile(ctx context.Context, path string, change func(*traffic)) error {
	if err := safefile.PrivateDir(filepath.Dir(path)); err != nil {
		return err
	}
	// One caller's cancellation must not pass for a folder that does not work.
	const lockTimeout = 5 * time.Second
	unlock, err := safefile.Lock(context.WithoutCancel(ctx), path+".lock", lockTimeout)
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
