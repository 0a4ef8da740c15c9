package batch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/model/batch/rows"
	"github.com/devinify/devinify/internal/model/batch/spill"
)

// pool is stored results that wait for their rows.
type pool struct {
	*journal
	*index
}

func (r *run) newPool(space *spill.Space) pool {
	return pool{&journal{file: space.File()}, newIndex(space, r.summary.Rows)}
}

// reuse gives each row the answer that an earlier run got for its prompt, wherever the
// row stood then. An answer whose row has left the input is set aside, not lost.
func (r *run) reuse(ctx context.Context) error {
	s := r.store
	if s.file == nil {
		return nil
	}
	earlier, spares := r.newPool(&r.space), r.newPool(&r.space)
	earlier.journal = &s.journal
	if err := r.loadEarlier(earlier); err != nil {
		return err
	}
	if file, err := os.OpenFile(s.work.path(spareFile), os.O_RDWR, 0); err == nil {
		defer file.Close()
		err := spares.load(file, func(old record, at span) error {
			if r.id.made(old) {
				spares.add(r.currentKey(old), at)
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name(), err)
		}
	}
	if earlier.added+spares.added == 0 {
		return nil
	}

	// Rows past the limit count too, or trying a few rows would shorten a finished output.
	err := r.each(ctx, 0, func(number int, row rows.Row) error {
		fresh := r.newRecord(number, row)
		for _, from := range []pool{earlier, spares} {
			if at, found := r.takeFor(from.index, row, fresh.Key); found {
				return r.adopt(fresh, from.journal, at)
			}
		}
		return nil
	})
	if err := cmp.Or(err, r.space.Err); err != nil || earlier.left() == 0 {
		return err
	}
	if earlier.left() > 1 && earlier.taken+spares.taken == 0 {
		return s.notOurs("it holds answers for other rows")
	}
	r.Notify(fmt.Sprintf("%s of %s no longer in the input: set aside in %s",
		plain.Count(earlier.left(), "row"), s.name, s.work.path(spareFile)))
	return s.setAside(earlier)
}

// loadEarlier indexes the answers that the journal holds at the start.
func (r *run) loadEarlier(earlier pool) error {
	err := earlier.load(r.store.file, func(old record, at span) error {
		switch {
		case old.answered() && !r.id.made(old):
			return r.store.notOurs("it holds answers to another prompt, schema or model")
		case old.answered():
			earlier.add(r.currentKey(old), at)
		case r.id.made(old):
			r.failedBefore++
		}
		return nil
	})
	if foreign, ok := errors.AsType[foreignLine](err); ok {
		return r.store.notOurs(foreign.Error())
	}
	return err
}

// adopt makes a stored answer a row's. It is written again unless its line in the output is right as it stands.
func (r *run) adopt(fresh record, from *journal, at span) error {
	if fresh.Row <= r.summary.Rows {
		r.summary.Reused++
	}
	r.original(fresh)
	line, err := from.bytes(at)
	if err != nil {
		return err
	}
	_, afterInput, _ := bytes.Cut(line, []byte(`,"input":`))
	if from == &r.store.journal && bytes.HasPrefix(afterInput, fresh.Input) && bytes.Contains(afterInput, []byte(fresh.Key)) {
		r.store.setPlace(fresh.Row, at)
		return nil
	}
	old, err := from.read(at)
	if err != nil {
		return err
	}
	fresh.Output, fresh.Usage = old.Output, old.Usage
	return r.store.put(fresh)
}

// setAside keeps the answers that no row has taken.
func (s *store) setAside(from pool) error {
	if from.left() == 0 {
		return nil
	}
	file, err := s.work.open(spareFile)
	if err != nil {
		return err
	}
	defer file.Close()
	var spare journal
	if err := spare.load(file, func(record, span) error { return nil }); err != nil {
		return err
	}
	for entry := range from.added {
		at := from.spanAt(from.address(entry))
		if at.length == 0 {
			continue
		}
		r, err := from.read(at)
		if err == nil && r.answered() {
			_, err = spare.append(r)
		}
		if err != nil {
			return err
		}
	}
	return file.Sync()
}
