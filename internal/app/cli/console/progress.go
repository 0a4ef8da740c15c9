package console

import (
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/devinify/devinify/internal/base/plain"
)

// Every line costs an agent tokens, so without a terminal progress is rare.
const plainProgressEvery = 10 * time.Second

// Progress shows how far a long job has come: a bar on a terminal, a rare
// plain line otherwise. It is safe for concurrent use.
type Progress struct {
	streams *Streams
	unit    string
	bar     *progressbar.ProgressBar

	mu       sync.Mutex
	lastLine time.Time
}

// Progress starts a display that counts units, such as "rows".
func (s *Streams) Progress(unit string) *Progress {
	return &Progress{streams: s, unit: unit, lastLine: time.Now()}
}

// Set reports that done of total units are finished. A total of 0 is unknown.
func (p *Progress) Set(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.streams.ErrTerminal {
		p.draw(done, total)
	} else if time.Since(p.lastLine) >= plainProgressEvery {
		p.lastLine = time.Now()
		p.streams.Notef("%s %s", plain.OutOf(done, total), p.unit)
	}
}

func (p *Progress) draw(done, total int) {
	if total <= 0 {
		total = -1
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.streams.Err),
			progressbar.OptionShowCount(),
			progressbar.OptionShowIts(),
			progressbar.OptionSetItsString(p.unit),
			progressbar.OptionSetPredictTime(true),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish())
	} else if total > 0 && total != p.bar.GetMax() {
		p.bar.ChangeMax(total)
	}
	_ = p.bar.Set(done)
}

// Clear takes the bar off the terminal, before other output or at the end.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
