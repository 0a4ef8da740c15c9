package console

import (
	"fmt"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
)

// Status is a line at the foot of a terminal that says what a long job is doing,
// and for how long it has run. Without a terminal only its notes show. It is safe for concurrent use.
type Status struct {
	streams *Streams
	began   time.Time
	ticker  *time.Timer

	mu            sync.Mutex
	phase, action string
}

const (
	clearLine = "\r\x1b[K"
	// A line that wrapped could not be cleared, and only the terminal knows how wide its characters are.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// Status starts the line. The caller closes it.
func (s *Streams) Status() *Status {
	status := &Status{streams: s, began: time.Now()}
	status.change(func() { status.ticker = time.AfterFunc(time.Second, func() { status.change(func() {}) }) })
	return status
}

// Set changes what the line says.
func (s *Status) Set(phase, action string) { s.change(func() { s.phase, s.action = phase, action }) }

// Note prints a line that stays.
func (s *Status) Note(line string) { s.change(func() { s.streams.Notef("%s", line) }) }

// Close takes the line off the terminal.
func (s *Status) Close() { s.Set("", "") }

func (s *Status) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams.ErrTerminal && s.phase != "" {
		fmt.Fprint(s.streams.Err, clearLine)
	}
	change()
	if !s.streams.ErrTerminal || s.phase == "" {
		return
	}
	line := fmt.Sprintf("%s  %s  %s", s.phase, time.Since(s.began).Round(time.Second), plain.OneLine(s.action))
	fmt.Fprint(s.streams.Err, wrapOff+plain.Printable(line)+wrapOn)
	s.ticker.Reset(time.Second)
}
