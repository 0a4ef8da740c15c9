package search

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/fetch"
	"github.com/devinify/devinify/internal/safefile"
)

// DuckDuckGo has been seen to serve eight requests at once, and one every 2.3
// seconds for long, and to lift a block after two minutes of silence. Seven
// requests in any 19 seconds stays under both rates.
const (
	burst        = 7
	burstWindow  = 19 * time.Second
	coolDownTime = 2 * time.Minute
	longestWait  = 2 * time.Minute
	// How long to go straight to the route that worked after a challenge.
	detourTime = 10 * time.Minute
)

// traffic is what all of a user's processes know of one backend address.
type traffic struct {
	Sent      []time.Time `json:"sent"`
	BlockedAt time.Time   `json:"blocked_at,omitzero"`
	Detour    route       `json:"detour,omitzero"`
	DetourAt  time.Time   `json:"detour_at,omitzero"`
}

// remaining is how much of a period that began at start is left. A start in
// the future means that the clock was set back, and counts for nothing.
func remaining(period time.Duration, start, now time.Time) time.Duration {
	if start.After(now) || now.Sub(start) >= period {
		return 0
	}
	return period - now.Sub(start)
}

// take records a request, or says how long until one may be sent.
func (t *traffic) take(now time.Time) (wait time.Duration, err error) {
	if left := remaining(coolDownTime, t.BlockedAt, now); left > 0 {
		return 0, blocked(left)
	}
	t.Sent = slices.DeleteFunc(t.Sent, func(sent time.Time) bool { return remaining(burstWindow, sent, now) == 0 })
	if len(t.Sent) >= burst {
		return remaining(burstWindow, t.Sent[0], now), nil
	}
	t.Sent = append(t.Sent, now)
	return 0, nil
}

func seconds(length time.Duration) int { return int((length + time.Second - 1) / time.Second) }

func blocked(left time.Duration) error {
	return fault.Refused("DuckDuckGo has blocked searches from here with a bot challenge. Wait %d seconds before the next search.", seconds(left))
}

// pacer keeps one address's traffic in a locked file, or in memory where no file can be written.
type pacer struct {
	engine *Engine
	path   string

	mu      sync.Mutex
	traffic traffic
}

func (e *Engine) pacerFor(s *service) *pacer {
	path, _ := config.CachePath("search", "pace-"+digest(s.base.String())+".json")
	known, _ := e.pacers.LoadOrStore(s.base.String(), &pacer{engine: e, path: path})
	return known.(*pacer)
}

// update lets change see and alter the traffic while no other process can.
func (p *pacer) update(ctx context.Context, change func(*traffic)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.path == "" {
		change(&p.traffic)
		return
	}
	const patience = 5 * time.Second
	unlock, err := safefile.Lock(ctx, p.path+".lock", patience)
	if err != nil {
		change(&p.traffic)
		return
	}
	defer unlock()
	p.load()
	change(&p.traffic)
	// No atomic write: it would sync, and a torn file only forgets a few seconds.
	if data, _ := json.Marshal(p.traffic); os.WriteFile(p.path, data, 0o600) != nil {
		p.path = ""
	}
}

func (p *pacer) load() {
	var stored traffic
	if data, err := os.ReadFile(p.path); err == nil && json.Unmarshal(data, &stored) == nil {
		p.traffic = stored
	}
}

// wait returns when a request may be sent. A waiting process reserves nothing,
// so one that is killed costs the others nothing.
func (p *pacer) wait(ctx context.Context) error {
	for started, noted := time.Now(), false; ; {
		var wait time.Duration
		var err error
		p.update(ctx, func(t *traffic) { wait, err = t.take(time.Now()) })
		if wait == 0 {
			return err
		}
		if time.Since(started)+wait > longestWait {
			return fault.Refused("too many searches are waiting for DuckDuckGo, which allows %d in %d seconds. Wait a minute before the next search.", burst, seconds(burstWindow))
		}
		if !noted && wait > time.Second {
			noted = true
			p.engine.notef("Waiting %d seconds, so that DuckDuckGo does not block us.", seconds(wait))
		}
		// Look again soon: another process may meet a block meanwhile.
		if err := fetch.Sleep(ctx, min(wait, time.Second)); err != nil {
			return err
		}
	}
}

// coolDown silences every process for a while, and returns the error that says so.
func (p *pacer) coolDown(ctx context.Context) error {
	p.update(ctx, func(t *traffic) { t.BlockedAt, t.DetourAt = time.Now(), time.Time{} })
	return blocked(coolDownTime)
}

func (p *pacer) preferRoute(ctx context.Context, way route) {
	p.update(ctx, func(t *traffic) { t.Detour, t.DetourAt = way, time.Now() })
}

// openRoute is the route to try first. It is only a hint, so it takes no lock on the file.
func (p *pacer) openRoute() route {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.load()
	if t := p.traffic; t.Detour > htmlPage && t.Detour < routes && remaining(detourTime, t.DetourAt, time.Now()) > 0 {
		return t.Detour
	}
	return htmlPage
}
