// Package headless runs a coding agent's command-line program with no terminal, and reads its events.
//
// No shell stands between. However the program ends, its process group ends too.
package headless

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/proc"
)

const (
	maxLine = 64 << 20 // an event can hold a whole file
	// Some programs do not exit after their last event.
	exitGrace = time.Second
)

// ErrIdle means that the program was silent for longer than Process.Idle.
var ErrIdle = errors.New("it was silent for too long")

var errFinished = errors.New("it did not exit after its last event")

// Process is one run of an agent's program.
type Process struct {
	Argv   []string
	Dir    string
	Env    []string // nil for this process's own
	Stdin  string
	Stderr io.Writer
	Idle   time.Duration // 0 for no limit

	// Line gets each line of stdout, which it must not keep, and reports whether the last event has come.
	Line func(line []byte) (finished bool)
}

// Run returns the cause of ctx if that ended the program.
func (p Process) Run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &lines{Process: p}
	out.idle = time.AfterFunc(math.MaxInt64, func() { stop(ErrIdle) })
	defer out.idle.Stop()
	out.grace = time.AfterFunc(math.MaxInt64, func() { stop(errFinished) })
	defer out.grace.Stop()
	out.restartTimers()

	cmd := proc.Command(ctx, p.Argv[0], p.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.Dir, p.Env, out, p.Stderr
	if p.Stdin != "" {
		cmd.Stdin = strings.NewReader(p.Stdin)
	}
	err := proc.Run(cmd)
	out.endLine()
	switch cause := context.Cause(ctx); {
	case err == nil || cause == nil:
		return err
	case errors.Is(cause, errFinished):
		return nil
	default:
		return cause
	}
}

// lines is the program's stdout.
type lines struct {
	Process
	line        []byte
	finished    bool
	idle, grace *time.Timer
}

func (l *lines) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		l.line = append(l.line, part...)
		if bytes.HasSuffix(part, []byte("\n")) || len(l.line) > maxLine {
			l.endLine()
		}
	}
	l.restartTimers()
	return len(data), nil
}

func (l *lines) endLine() {
	if len(l.line) > 0 {
		l.finished = l.Line(l.line)
	}
	l.line = l.line[:0]
}

func (l *lines) restartTimers() {
	if l.Idle > 0 {
		l.idle.Reset(l.Idle)
	}
	if l.finished {
		l.grace.Reset(exitGrace)
	} else {
		l.grace.Stop()
	}
}
