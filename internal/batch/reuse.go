package batch

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/devinify/devinify/internal/batch/rows"
	"github.com/devinify/devinify/internal/plain"
)

// reuse gives each row the answer that an earlier run got for it, wherever the
// row stood then. An answer whose row has left the input is set aside, not lost.
func (r *run) reuse(ctx context.Context, total int) error {
	s := r.store
	if s.work == nil {
		return nil
	}
	var spare journal
	var spares index
	defer spares.close()
	if file, err := os.Open(s.work.path(spareFile)); err == nil {
		defer file.Close()
		spare.file = file
		if _, err := spare.scan(func(old record, at span) error {
			if r.id.made(old) {
				spares.add(old.Key, at)
			}
			return nil
		}); err != nil {
			return fmt.Errorf("%s: %w", file.Name(), err)
		}
	}
	if s.earlier.added+spares.added == 0 {
		return nil
	}

	// Rows past the limit count too, or trying a few rows would shorten a finished output.
	err := r.each(ctx, 0, func(number int, row rows.Row) error {
		fresh := r.id.record(number, row)
		at, found := s.earlier.take(fresh.Key)
		if !found {
			if at, found = spares.take(fresh.Key); !found {
				return nil
			}
			old, err := spare.read(at)
			if err != nil {
				return err
			}
			fresh.Output, fresh.Usage = old.Output, old.Usage
			if at, err = s.journal.append(fresh); err != nil {
				return err
			}
		}
		if number <= total {
			r.summary.Reused++
		}
		return s.setPlace(number, at)
	})
	if err = cmp.Or(err, s.earlier.err(), spares.err()); err != nil {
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
	if err := mend(&spare, file, func(record, span) error { return nil }); err != nil {
		return err
	}
	err = x.eachLeft(func(at span) error {
		r, err := from.read(at)
		if err == nil && r.answered() {
			_, err = spare.append(r)
		}
		return err
	})
	return cmp.Or(err, file.Sync())
}
