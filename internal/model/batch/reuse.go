package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/model/batch/rows"
)

// reuse gives each row the answer that an earlier run got for its prompt, wherever the
// row stood then. An answer whose row has left the input is set aside, not lost.
func (r *run) reuse(ctx context.Context) error {
	s := r.store
	var spare journal
	var spares index
	defer spares.close()
	if s.work != nil && !s.replacing {
		file, err := os.Open(s.work.path(spareFile))
		if err == nil {
			defer file.Close()
			spare.file = file
			if err := r.indexSpares(&spare, &spares); err != nil {
				return fmt.Errorf("%s: %w", file.Name(), err)
			}
		}
	}
	// With a temperature, equal prompts are meant to get different answers.
	if temperature := r.Request.Temperature; temperature == nil || *temperature == 0 {
		r.originals.size = 2 * (r.summary.Rows + s.earlier.added + spares.added)
	}
	if s.earlier.added+spares.added == 0 {
		return nil
	}

	// Rows past the limit count too, or trying a few rows would shorten a finished output.
	err := r.each(ctx, 0, func(number int, row rows.Row) error {
		fresh := r.newRecord(number, row)
		if at, found := r.takeFor(&s.earlier, row, fresh.Key); found {
			return r.adopt(fresh, &s.journal, at)
		}
		if at, found := r.takeFor(&spares, row, fresh.Key); found {
			return r.adopt(fresh, &spare, at)
		}
		return nil
	})
	if err := errors.Join(err, s.earlier.err(), spares.err()); err != nil {
		return err
	}
	left := s.earlier.added - s.earlier.taken
	if left > 1 && s.earlier.taken+spares.taken == 0 {
		return s.notOurs("it holds answers for other rows")
	}
	if left > 0 {
		r.Notify(fmt.Sprintf("%s of %s no longer in the input: set aside in %s", plain.Count(left, "row"), s.name, s.work.path(spareFile)))
	}
	return s.setAside(&s.journal, &s.earlier)
}

func (r *run) indexSpares(spare *journal, spares *index) error {
	_, err := spare.scan(func(old record, at span) error {
		if r.id.made(old) {
			spares.add(r.currentKey(old), at)
		}
		return nil
	})
	return err
}

// adopt makes a stored answer a row's. It is written again unless its line in the output is right as it stands.
func (r *run) adopt(fresh record, from *journal, at span) error {
	if fresh.Row <= r.summary.Rows {
		r.summary.Reused++
	}
	if _, err := r.originals.find(fresh.Key, fresh.Row); err != nil {
		return err
	}
	line, err := from.bytes(at)
	if err != nil {
		return err
	}
	_, afterInput, _ := bytes.Cut(line, []byte(`,"input":`))
	if from == &r.store.journal && bytes.HasPrefix(afterInput, fresh.Input) && bytes.Contains(afterInput, []byte(fresh.Key)) {
		return r.store.setPlace(fresh.Row, at)
	}
	old, err := from.read(at)
	if err != nil {
		return err
	}
	fresh.Output, fresh.Usage = old.Output, old.Usage
	return r.store.put(fresh)
}

// setAside keeps the answers in from that no row has taken.
func (s *store) setAside(from *journal, x *index) error {
	if x.taken == x.added {
		return nil
	}
	file, err := s.work.open(spareFile)
	if err != nil {
		return err
	}
	defer file.Close()
	spare := journal{file: file}
	if err := spare.load(file, func(record, span) error { return nil }); err != nil {
		return err
	}
	err = x.eachLeft(func(at span) error {
		r, err := from.read(at)
		if err == nil && r.answered() {
			_, err = spare.append(r)
		}
		return err
	})
	if err != nil {
		return err
	}
	return file.Sync()
}
