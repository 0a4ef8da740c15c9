package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/batch/rows"
	"github.com/devinify/devinify/internal/batch/spill"
	"github.com/devinify/devinify/internal/llm"
	"github.com/devinify/devinify/internal/plain"
)

func (r *run) collectEnded(ctx context.Context) error {
	uncollected := 0
	for _, batch := range slices.Clone(r.store.work.state.Batches) {
		state, err := r.client.CheckBatch(ctx, batch.ID)
		if err != nil {
			return fmt.Errorf("cannot look up %s: %w", batch.ID, err)
		}
		if !state.Ended {
			uncollected += state.Done
		} else if err := r.collect(ctx, batch, state); err != nil {
			return err
		}
	}
	total := r.summary.Rows - r.summary.Reused
	r.Progress(min(r.summary.Answered+r.summary.Failed+uncollected, total), total)
	return nil
}

// collect hands an ended batch's results to their rows.
func (r *run) collect(ctx context.Context, batch submitted, state llm.Batch) error {
	var scratch spill.File
	defer scratch.Close()
	results := journal{file: &scratch}
	var found, sent, misfits index
	defer found.close()
	defer sent.close()
	defer misfits.close()
	var usage llm.Usage
	err := r.client.BatchResults(ctx, state, r.Request.Schema, func(id string, reply llm.Reply, failure error) error {
		key, _, _ := strings.Cut(id, ".")
		if !wellFormedKey(key) {
			return nil
		}
		result := record{Key: key}.with(reply, failure)
		if llm.KindOf(failure) == llm.OffSchema && batch.Repairs < llm.MaxRepairs {
			result.Output = rows.Quote(reply.Text)
		}
		at, err := results.append(result)
		found.add(key, at)
		usage.Add(reply.Usage)
		return err
	})
	if err = cmp.Or(err, r.indexKeys(&sent, batch)); err != nil {
		return err
	}
	err = r.eachOpen(ctx, func(_ rows.Row, fresh record) error {
		if _, ours := sent.take(fresh.Key); !ours {
			return nil
		}
		result := record{Error: state.Why}
		if at, ok := found.take(fresh.Key); ok {
			if result, err = results.read(at); err != nil {
				return err
			}
			if result.Error != "" && rows.Text(result.Output) != "" {
				misfits.add(fresh.Key, at)
				r.summary.Usage.Add(result.Usage)
				return nil
			}
		}
		result.Row, result.Input, result.Key = fresh.Row, fresh.Input, fresh.Key
		return r.settle(result)
	})
	if err = cmp.Or(err, sent.err(), found.err()); err != nil {
		return err
	}
	if err := r.store.setAside(&results, &found); err != nil {
		return err
	}
	r.client.RecordBatch(found.added, usage)
	if err := r.forget(ctx, batch); err != nil || misfits.added == 0 {
		return err
	}
	if err := r.askAgain(ctx, batch.Repairs+1, &results, &misfits); err != nil {
		return stopped{err}
	}
	return nil
}

// askAgain submits the replies that missed the schema, each with the reason.
// If it is cut short, their rows are merely open, and the next run sends them.
func (r *run) askAgain(ctx context.Context, repairs int, results *journal, misfits *index) error {
	r.Notify(plain.Count(misfits.added, "row") + " missed the schema: asking again")
	return r.submit(ctx, repairs, func(key string, request *llm.Request) (bool, error) {
		at, missed := misfits.take(key)
		if !missed {
			return false, misfits.err()
		}
		result, err := results.read(at)
		*request = request.Repair(llm.Message{Role: llm.RoleAssistant, Text: rows.Text(result.Output)}, result.Error)
		return true, err
	})
}
