//go:build linux || darwin

package sandbox

import (
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// A relay passes a command's output on unchanged, and keeps its end, in which to look for the cause of a failure.
// A terminal is given to the command directly, so that it behaves as it does outside.
type relay struct {
	withhold func() bool // whether the output may now hold a secret

	streams []*stream
	copying sync.WaitGroup
}

type stream struct {
	from, input, to *os.File
	tail            []byte
}

const (
	keptOutput  = 16 << 10
	largestPipe = 1 << 20
	// A process that the command left behind can hold a pipe open.
	drainTimeout = 100 * time.Millisecond
)

// openAll returns the command's standard input, output and error.
func (r *relay) openAll() ([3]*os.File, error) {
	stdout, err := r.open(os.Stdout)
	// One pipe for both keeps their order.
	stderr := stdout
	if err == nil && !isSameFile(os.Stdout, os.Stderr) {
		stderr, err = r.open(os.Stderr)
	}
	return [3]*os.File{os.Stdin, stdout, stderr}, err
}

func isSameFile(a, b *os.File) bool {
	first, errFirst := a.Stat()
	second, errSecond := b.Stat()
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (r *relay) open(to *os.File) (*os.File, error) {
	if isTerminal(to) {
		return to, nil
	}
	from, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &stream{from: from, input: input, to: to}
	r.streams = append(r.streams, s)
	r.copying.Go(func() { r.copy(s) })
	return input, nil
}

func (r *relay) copy(s *stream) {
	// If our reader has gone, this gives the command the broken pipe that it would have had.
	defer s.from.Close()
	buffer := make([]byte, largestPipe)
	for isLast := false; !isLast; {
		n, err := s.from.Read(buffer)
		// The command has ended, so one more read takes all that it wrote.
		if isLast = os.IsTimeout(err); isLast {
			_ = s.from.SetReadDeadline(time.Now().Add(drainTimeout))
			n, err = s.from.Read(buffer)
		}
		if err != nil || r.withhold() {
			return
		}
		s.tail = append(s.tail, buffer[max(0, n-keptOutput):n]...)
		if len(s.tail) > 2*keptOutput {
			s.tail = append(s.tail[:0], s.tail[len(s.tail)-keptOutput:]...)
		}
		if _, err := s.to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// finish waits until all output has been passed on, and returns its end.
func (r *relay) finish() (tail string) {
	for _, s := range r.streams {
		_ = s.input.Close()
		_ = s.from.SetReadDeadline(time.Now())
	}
	r.copying.Wait()
	for _, s := range r.streams {
		tail += string(s.tail) + "\n"
	}
	return tail
}
