package search

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/base/netx"
)

// DuckDuckGo has been seen to serve eight requests at once, and one every 2.3
// seconds for long, and to lift a block after two minutes of silence. Seven
// requests in any 19 seconds stays under both rates.
const (
	burst        = 7
	burstWindow  = 19 * time.Second
	slack        = 500 * time.Millisecond // how late a request may arrive and still keep to those rates
	coolDownTime = 2 * time.Minute
	longestWait  = 2 * time.Minute
	// How long to go straight to the route that worked after a challenge.
	detourTime = 10 * time.Minute
)

// take records a request, or says how long until one may be sent.
func (t *traffic) take(now time.Time) (wait time.Duration, err error) {
	if remaining(coolDownTime, t.BlockedAt, now) > 0 || t.waitLeft(now) > 0 {
		return 0, t.blocked(now)
	}
	t.Sent = slices.DeleteFunc(t.Sent, func(sent time.Time) bool { return remaining(burstWindow, sent, now) == 0 })
	if len(t.Sent) >= burst {
		return remaining(burstWindow, t.Sent[0], now), nil
	}
	t.Sent = append(t.Sent, now)
	return 0, nil
}

// block starts a cool-down. asked is the pause that DuckDuckGo asked for, if any.
// A block that follows served searches is for their rate, and ends. One that comes
// out of the blue is for the client's IP address or TLS handshake, and does not.
func (t *traffic) block(asked time.Duration, now time.Time) {
	var wait time.Duration
	if asked > 0 || remaining(coolDownTime, t.ServedAt, now) > 0 {
		wait = max(asked, coolDownTime)
	}
	t.refuse(wait, now)
}

func (t *traffic) blocked(now time.Time) error {
	return refused("DuckDuckGo has blocked searches from here with a bot challenge", t.waitLeft(now))
}

// waitTurn returns when a request may be sent, with the time that was recorded for it.
// A waiting process reserves nothing, so one that is killed costs the others nothing.
func (b *backend) waitTurn(ctx context.Context) (turn time.Time, err error) {
	for started, noted := time.Now(), false; ; {
		var wait time.Duration
		b.history.update(func(t *traffic) {
			turn = time.Now()
			wait, err = t.take(turn)
		})
		if wait == 0 {
			return turn, err
		}
		if time.Since(started)+wait > longestWait {
			cause := fmt.Sprintf("too many searches are queued for DuckDuckGo, which allows %d in %d seconds", burst, seconds(burstWindow))
			return turn, refused(cause, time.Minute)
		}
		if !noted && wait > time.Second {
			noted = true
			b.notef("Waiting %d seconds, so that DuckDuckGo does not block us.", seconds(wait))
		}
		// Look again soon: another process may meet a block meanwhile.
		if err := netx.Sleep(ctx, min(wait, time.Second)); err != nil {
			return turn, err
		}
	}
}

// endTurn counts a slow request from its end. DuckDuckGo counts it from its
// arrival, which a slow connection or a browser's start may have delayed.
func (h *history) endTurn(turn time.Time) {
	if time.Since(turn) > slack {
		h.update(func(t *traffic) { t.Sent = append(slices.DeleteFunc(t.Sent, turn.Equal), time.Now()) })
	}
}

// coolDown silences every process for a while, and returns the error that says so.
func (h *history) coolDown(asked time.Duration) (err error) {
	h.update(func(t *traffic) {
		now := time.Now()
		t.block(asked, now)
		err = t.blocked(now)
	})
	return err
}
