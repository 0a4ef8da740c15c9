package console

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/devinify/devinify/internal/base/plain"
)

// Streams are a command's standard streams. Out carries the result and nothing
// else; a failed write to it fails the command, so callers need not check each one.
type Streams struct {
	In       io.Reader // a blocked read returns when the command is interrupted
	Out, Err io.Writer

	InTerminal, OutTerminal, ErrTerminal bool

	out   *watchedWriter
	lines *bufio.Reader
}

func systemStreams(ctx context.Context) *Streams {
	out := &watchedWriter{to: os.Stdout}
	return &Streams{
		In: &interruptibleReader{ctx: ctx, from: os.Stdin}, Out: out, Err: os.Stderr, out: out,
		InTerminal: isTerminal(os.Stdin), OutTerminal: isTerminal(os.Stdout), ErrTerminal: isTerminal(os.Stderr),
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Notef prints a line of progress or advice on stderr.
func (s *Streams) Notef(format string, args ...any) {
	fmt.Fprintln(s.Err, plain.Printable(fmt.Sprintf(format, args...)))
}

// JSONLine prints value as one line of JSON Lines.
func (s *Streams) JSONLine(value any) error {
	return plain.JSONEncoder(s.Out).Encode(value)
}

// ReadLine shows a prompt on stderr and returns what the person types. Call it only when InTerminal.
func (s *Streams) ReadLine(prompt string) (string, error) {
	if s.lines == nil {
		s.lines = bufio.NewReader(s.In)
	}
	fmt.Fprint(s.Err, plain.Printable(prompt))
	line, err := s.lines.ReadString('\n')
	return strings.TrimSpace(line), err
}

// Confirm asks a yes-or-no question. Without a terminal the answer is no.
func (s *Streams) Confirm(question string) bool {
	if !s.InTerminal {
		return false
	}
	answer, _ := s.ReadLine(question + " [y/N] ")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// watchedWriter remembers its first failure.
type watchedWriter struct {
	to  io.Writer
	mu  sync.Mutex
	err error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return 0, w.err
	}
	var n int
	n, w.err = w.to.Write(p)
	return n, w.err
}

func (w *watchedWriter) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// interruptibleReader reads in the background, because nothing can cancel a read of stdin itself.
type interruptibleReader struct {
	ctx  context.Context
	from io.Reader
	once sync.Once
	pipe *io.PipeReader
}

func (r *interruptibleReader) Read(p []byte) (int, error) {
	r.once.Do(func() {
		var writer *io.PipeWriter
		r.pipe, writer = io.Pipe()
		context.AfterFunc(r.ctx, func() { writer.CloseWithError(r.ctx.Err()) })
		go func() {
			_, err := io.Copy(writer, r.from)
			writer.CloseWithError(err)
		}()
	})
	return r.pipe.Read(p)
}
