package batch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"

	"github.com/devinify/devinify/internal/batch/spill"
	"github.com/devinify/devinify/internal/safefile"
)

// store takes results in any order and gives them out in the input's.
//
// With an output of JSON Lines, the journal is that file itself, so a killed
// run leaves every answer in plain sight. A table has its journal in the work
// folder, and standard output has a temporary one.
type store struct {
	name    string // as the user gave it
	path    string
	heading func(field string) string // for a table's columns
	work    *workFolder               // nil for standard output
	journal journal
	places  spill.Array // each row's span in the journal
	last    int         // the highest row that has one

	earlier index // the answers that the journal held at the start
	closers []func()

	stdout  io.Writer
	printed int
}

func openStore(ctx context.Context, job Job, id jobID, heading func(string) string) (*store, error) {
	s := &store{name: job.Output, heading: heading, stdout: job.Stdout}
	s.closers = append(s.closers, s.places.Close, s.earlier.close)
	if job.Output == "" {
		scratch := &spill.File{}
		s.journal.file, s.closers = scratch, append(s.closers, scratch.Close)
		return s, nil
	}
	if err := s.open(ctx, job, id); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *store) open(ctx context.Context, job Job, id jobID) (err error) {
	if err := job.CheckPath(job.outputPath(), true); err != nil {
		return err
	}
	if s.path, err = safefile.Resolve(job.outputPath()); err != nil {
		return err
	}
	info, err := os.Stat(s.path)
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("--output must be a regular file, and %s is not", s.name)
	}
	missing := errors.Is(err, fs.ErrNotExist)
	if s.work, err = openWorkFolder(ctx, s.path); errors.Is(err, safefile.ErrLocked) {
		return fmt.Errorf("another run is writing %s: wait for it, or choose another --output", s.name)
	} else if err != nil {
		return fmt.Errorf("cannot write %s: %w", s.name, err)
	}
	if len(s.work.state.Batches) > 0 && !job.Overwrite && (!job.Offline || s.work.state.Job != id) {
		return fmt.Errorf("%s waits for answers from the provider's Batch API: collect them with the --offline command that sent them, "+
			"or abandon them with --overwrite", s.name)
	}
	// Deleting the output is a way to start again.
	if job.Overwrite || missing {
		if err := s.work.reset(job.Overwrite); err != nil {
			return err
		}
	}
	flags := os.O_RDWR | os.O_CREATE
	if job.Overwrite {
		flags |= os.O_TRUNC
	}
	output, err := os.OpenFile(s.path, flags, 0o666)
	if err != nil {
		return err
	}
	if s.delimiter() != 0 {
		if err := errors.Join(s.checkTable(output), output.Close()); err != nil {
			return err
		}
		if output, err = s.work.open(answersFile); err != nil {
			return err
		}
	}
	s.journal.file, s.closers = output, append(s.closers, func() { _ = output.Close() })
	return s.load(output, id)
}

func (s *store) notOurs(why string) error {
	return fmt.Errorf("%s was not written by this job: %s. Choose another --output, or replace it with --overwrite", s.name, why)
}

// load indexes the answers of earlier runs.
func (s *store) load(file *os.File, id jobID) error {
	err := mend(&s.journal, file, func(r record, at span) error {
		if !r.answered() {
			return nil
		}
		if !id.made(r) {
			return s.notOurs("it holds answers to another prompt, schema or model")
		}
		s.earlier.add(r.Key, at)
		return nil
	})
	if foreign, ok := errors.AsType[foreignLine](err); ok {
		return s.notOurs(foreign.Error())
	}
	return err
}

// mend scans a journal and, if all of it is ours, makes it end with a whole line.
func mend(j *journal, file *os.File, visit func(record, span) error) error {
	torn, err := j.scan(visit)
	if err != nil {
		return err
	}
	if torn {
		return file.Truncate(j.size)
	}
	if j.size == 0 {
		return nil
	}
	if end, err := j.bytes(span{j.size - 1, 1}); err != nil || end[0] == '\n' {
		return err
	}
	_, err = file.WriteAt([]byte("\n"), j.size)
	j.size++
	return err
}

func (s *store) place(row int) span { return span{s.places.Get(2 * row), s.places.Get(2*row + 1)} }

func (s *store) setPlace(row int, at span) error {
	s.places.Set(2*row, at.offset)
	s.places.Set(2*row+1, at.length)
	s.last = max(s.last, row)
	return s.places.Err()
}

// has reports whether the row has its result.
func (s *store) has(row int) bool { return row <= s.printed || s.place(row).length > 0 }

func (s *store) put(r record) error {
	if s.work == nil && r.Row == s.printed+1 {
		return s.print(r)
	}
	at, err := s.journal.append(r)
	if err != nil {
		return fmt.Errorf("cannot keep the answers: %w", err)
	}
	return s.setPlace(r.Row, at)
}

// print writes the next row to standard output, and the rows that were waiting for it.
func (s *store) print(r record) error {
	line, err := r.line()
	if err == nil {
		_, err = s.stdout.Write(line)
	}
	for s.printed++; err == nil && s.has(s.printed+1); s.printed++ {
		err = s.copyLine(s.stdout, s.printed+1)
	}
	if err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

// copyLine writes a row's line, if it has one, under the number that the row has now.
func (s *store) copyLine(w io.Writer, row int) error {
	at := s.place(row)
	if at.length == 0 {
		return s.places.Err()
	}
	line, err := s.journal.bytes(at)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(line, []byte(`{"row":`+strconv.Itoa(row)+",")) || !bytes.HasSuffix(line, []byte("}\n")) {
		r, err := s.journal.read(at)
		if err != nil {
			return err
		}
		r.Row = row
		if line, err = r.line(); err != nil {
			return err
		}
	}
	_, err = w.Write(line)
	return err
}

func (s *store) copyLines(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	for row := s.printed + 1; row <= s.last; row++ {
		if err := s.copyLine(buffered, row); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// finish puts out all that there is, in order. If it fails, the journal is as it was.
func (s *store) finish() error {
	if s.work == nil {
		return s.copyLines(s.stdout)
	}
	if s.delimiter() != 0 {
		if err := s.writeTable(); err != nil {
			return err
		}
	}
	file := s.journal.file.(*os.File)
	ordered, err := safefile.Stage(file.Name(), 0o666, s.copyLines)
	if err != nil {
		return err
	}
	// Windows cannot replace a file that is open.
	if err := file.Close(); err != nil {
		ordered.Discard()
		return err
	}
	return ordered.Commit()
}

func (s *store) close() {
	for _, closer := range s.closers {
		closer()
	}
	if s.work != nil {
		s.work.close()
	}
}
