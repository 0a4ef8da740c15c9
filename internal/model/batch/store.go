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

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/model/batch/spill"
)

// store takes results in any order and gives them out in the input's.
//
// With an output of JSON Lines, the journal is that file itself, so a killed
// run leaves every answer in plain sight. A table has its journal in the work
// folder, and standard output has a temporary one. So has an output that is to
// be overwritten, until the first new answer comes.
type store struct {
	name    string // as the user gave it
	path    string
	isTable bool
	work    *workFolder // nil for standard output
	advice  string      // on an output that is in the way

	journal   journal
	file      *os.File // the journal's, unless that is temporary
	replacing bool     // the output still holds the old answers
	space     *spill.Space
	places    *spill.Array // each row's span in the journal
	last      int          // the highest row that has one

	stdout  io.Writer
	printed int
}

func (r *run) openStore(ctx context.Context) error {
	s := &store{name: r.Output, stdout: r.Stdout, isTable: r.tableFormat() != "", space: &r.space, places: r.space.Array()}
	s.journal.file = r.space.File()
	s.advice = "Choose another " + option.Spell(ctx, optionOutput) + option.Hint(ctx, ", or replace it with %s", optionOverwrite)
	r.store = s
	if r.Output == "" {
		return nil
	}
	if err := r.CheckPath(r.outputPath(), true); err != nil {
		return err
	}
	exists, err := s.lock(ctx, r.outputPath())
	if err != nil {
		return err
	}
	if err := r.checkOutstanding(ctx); err != nil {
		return err
	}
	s.replacing = exists && (r.Overwrite || s.work.state.Replacing)
	if s.replacing {
		return nil
	}
	// Deleting the output is a way to start again.
	if !exists {
		if err := s.work.forgetAnswers(); err != nil {
			return err
		}
	}
	return s.openJournal()
}

func (s *store) lock(ctx context.Context, output string) (exists bool, err error) {
	s.path, err = safefile.Resolve(output)
	if err != nil {
		return false, err
	}
	info, err := os.Stat(s.path)
	if err == nil && !info.Mode().IsRegular() {
		return false, fmt.Errorf("%s must be a regular file, and %s is not", option.Spell(ctx, optionOutput), s.name)
	}
	exists = !errors.Is(err, fs.ErrNotExist)
	s.work, err = openWorkFolder(ctx, s.path)
	if errors.Is(err, safefile.ErrLocked) {
		return false, fmt.Errorf("another run is writing %s: wait for it, or choose another %s",
			s.name, option.Spell(ctx, optionOutput))
	}
	if err != nil {
		return false, fmt.Errorf("cannot write %s: %w", s.name, err)
	}
	return exists, nil
}

// checkOutstanding keeps rows that the Batch API is working on from being bought again.
func (r *run) checkOutstanding(ctx context.Context) error {
	work := r.store.work
	collects := r.Offline && work.state.Job == r.id
	switch outstanding := len(work.state.Batches) > 0; {
	case outstanding && collects && (!r.Overwrite || work.state.Overwrote):
	case !outstanding, r.Overwrite:
		// This counts only once it is saved, so a run that gets nowhere loses nothing.
		work.state = state{Tables: work.state.Tables}
	default:
		return fmt.Errorf("%s waits for answers from the provider's Batch API: collect them with the %s command that sent them. %s",
			r.Output, option.Spell(ctx, optionOffline), r.store.advice)
	}
	return nil
}

func (s *store) openJournal() (err error) {
	s.file, err = os.OpenFile(s.path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if s.isTable {
		err = s.checkTable(s.file)
		if err := errors.Join(err, s.file.Close()); err != nil {
			return err
		}
		s.file, err = s.work.open(answersFile)
	}
	return err
}

// replaceOutput discards the old answers, and moves the journal to where they were.
func (s *store) replaceOutput() error {
	if err := os.Truncate(s.path, 0); err != nil {
		return err
	}
	if err := s.work.forgetAnswers(); err != nil {
		return err
	}
	if err := s.openJournal(); err != nil {
		return err
	}
	_, err := io.Copy(io.NewOffsetWriter(s.file, 0), io.NewSectionReader(s.journal.file, 0, s.journal.size))
	s.journal.file, s.replacing = s.file, false
	return err
}

func (s *store) notOurs(why string) error {
	return fmt.Errorf("%s was not written by this job: %s. %s", s.name, why, s.advice)
}

func (s *store) place(row int) span {
	i := 2 * int64(row)
	return span{s.places.Get(i), s.places.Get(i + 1)}
}

func (s *store) setPlace(row int, at span) {
	i := 2 * int64(row)
	s.places.Set(i, at.offset)
	s.places.Set(i+1, at.length)
	s.last = max(s.last, row)
}

// has reports whether the row has its result.
func (s *store) has(row int) bool { return s.place(row).length > 0 }

func (s *store) put(r record) error {
	if s.replacing && r.answered() {
		if err := s.replaceOutput(); err != nil {
			return fmt.Errorf("cannot write %s: %w", s.name, err)
		}
	}
	at, err := s.journal.append(r)
	if err != nil {
		return fmt.Errorf("cannot keep the answers: %w", err)
	}
	s.setPlace(r.Row, at)
	for s.work == nil && s.has(s.printed+1) {
		s.printed++
		if err := s.copyLine(s.stdout, s.printed); err != nil {
			return fmt.Errorf("cannot write the output: %w", err)
		}
	}
	return s.space.Err
}

// copyLine writes a row's line, if it has one, under the number that the row has now.
func (s *store) copyLine(w io.Writer, row int) error {
	at := s.place(row)
	if at.length == 0 || s.space.Err != nil {
		return s.space.Err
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
		line, err = r.line()
		if err != nil {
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
func (r *run) finish(ctx context.Context) error {
	s := r.store
	if s.work == nil {
		return s.copyLines(s.stdout)
	}
	if s.replacing {
		return nil
	}
	if s.isTable {
		if err := r.writeTable(ctx); err != nil {
			return err
		}
	}
	ordered, err := safefile.Stage(s.file.Name(), 0o666, s.copyLines)
	if err != nil {
		return err
	}
	// Windows cannot replace a file that is open.
	if err := s.file.Close(); err != nil {
		ordered.Discard()
		return err
	}
	return ordered.Commit()
}

func (s *store) close() {
	_ = s.file.Close()
	if s.work != nil {
		s.work.close()
	}
}
