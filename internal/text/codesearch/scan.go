package codesearch

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"unsafe"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/text/passage"
)

const (
	maxFileBytes = 4 << 20
	// A file is binary if a zero byte stands in its first sniffBytes, as git judges.
	sniffBytes = 8000
	firstRead  = 64 << 10
)

var (
	errBinary   = errors.New("not text")
	errTooLarge = errors.New("too large")
)

// reader reads files into one buffer. The text that it returns is good only until its next read.
type reader struct{ buffer []byte }

func (r *reader) read(root *os.Root, name string) (string, error) {
	// Not blocking guards against a file that has just become a pipe, and saves system calls.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if r.buffer == nil {
		r.buffer = make([]byte, maxFileBytes+1)
	}
	n, err := io.ReadFull(file, r.buffer[:firstRead])
	hasMark := n > 2 && (r.buffer[0] >= 0xFE || r.buffer[0] == 0xEF)
	if !hasMark && bytes.IndexByte(r.buffer[:min(n, sniffBytes)], 0) >= 0 {
		return "", errBinary
	}
	if err == nil {
		var more int
		more, err = io.ReadFull(file, r.buffer[n:])
		n += more
	}
	if err == nil {
		return "", errTooLarge
	} else if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return "", err
	}
	data := r.buffer[:n]
	if hasMark {
		data, _ = io.ReadAll(config.DecodeText(bytes.NewReader(data)))
		if bytes.IndexByte(data, 0) >= 0 {
			return "", errBinary
		}
	}
	// A copy of every file would cost as much as scanning it.
	return unsafe.String(unsafe.SliceData(data), len(data)), nil
}

// file is a file with at least one candidate.
type file struct {
	path      string
	size      int
	secondary bool
}

// candidate is a passage with at least one hit.
type candidate struct {
	file       *file
	start, end int
	tally      passage.Tally
	score      float64
}

// scanner is one core's share of a search.
type scanner struct {
	reader
	query *passage.Query
	hits  []passage.Hit

	candidates                     []*candidate
	files, skipped, unmatchedBytes int
}

func (s *scanner) scanFile(root *os.Root, name string) {
	text, err := s.read(root, name)
	if err != nil {
		if !errors.Is(err, errBinary) {
			s.skipped++
		}
		return
	}
	s.files++
	s.unmatchedBytes += len(text)
	s.hits = s.query.Find(s.hits[:0], text)
	inPath := s.query.Find(nil, name)
	// A file whose name alone matches is shown by its opening.
	nameMatches := len(inPath) > 0 && inPath[len(inPath)-1].Start > strings.LastIndexByte(name, '/')
	namedOnly := nameMatches && len(s.hits) == 0 && text != ""
	if len(s.hits) == 0 && !namedOnly {
		return
	}
	f := &file{name, len(text), isSecondary(name)}
	prose := isProse(name)
	for hits, end := s.hits, 0; len(hits) > 0 || namedOnly; namedOnly = false {
		at, start := 0, 0
		if !namedOnly {
			at = hits[0].Start
		}
		start, end = passageAround(text, end, at, prose)
		count := 0
		for count < len(hits) && hits[count].Start < end {
			count++
		}
		tally := s.query.Tally(hits[:count], end-start)
		tally.Title(inPath)
		for i, hit := range hits[:count] {
			if isDeclared(text[start:hit.Start], prose) {
				tally.Title(hits[i : i+1])
			}
		}
		s.candidates = append(s.candidates, &candidate{file: f, start: start, end: end, tally: tally})
		hits = hits[count:]
		s.unmatchedBytes -= end - start
	}
}
