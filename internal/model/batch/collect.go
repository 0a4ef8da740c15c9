package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/model/batch/rows"
	"github.com/devinify/devinify/internal/model/batch/spill"
	"github.com/devinify/devinify/internal/model/llm"
)

func (o *offlineRun) collectEnded(ctx context.Context) error {
	uncollected := 0
	for _, batch := range slices.Clone(o.state.Batches) {
		state, err := o.client.CheckBatch(ctx, batch.ID)
		switch {
		case err != nil:
			return fmt.Errorf("cannot look up %s: %w", batch.ID, err)
		case state.QueueFull != nil:
			err = o.shrinkQueue(ctx, batch, state.QueueFull)
		case state.Ended:
			err = o.collect(ctx, batch, state)
		default:
			uncollected += state.Done
		}
		if err != nil {
			return err
		}
	}
	total := o.summary.Rows - o.summary.Reused
	o.Progress(min(o.summary.Answered+o.summary.Failed+uncollected, total), total)
	return nil
}

// download fills the pool with a result for each row of an ended batch, and totals them.
func (o *offlineRun) download(ctx context.Context, batch submitted, state llm.Batch, results pool) (total Summary, err error) {
	keys, err := o.keysOf(batch)
	if err != nil {
		return total, err
	}
	awaited := map[string]int{}
	for _, key := range keys {
		awaited[key]++
	}
	keep := func(id string, reply llm.Reply, failure error) error {
		key, _, _ := strings.Cut(id, ".")
		if awaited[key] == 0 {
			return nil
		}
		awaited[key]--
		result := record{Key: key}.with(reply, failure)
		total.count(result)
		total.Usage.Add(result.Usage)
		at, err := results.append(result)
		results.add(key, at)
		return err
	}
	err = o.client.BatchResults(ctx, state, o.Request.Schema, keep)
	total.Rows = results.added
	for _, key := range keys {
		err = cmp.Or(err, keep(key, llm.Reply{}, errors.New(state.Why)))
	}
	return total, err
}

// collect hands an ended batch's results to their rows.
func (o *offlineRun) collect(ctx context.Context, batch submitted, state llm.Batch) error {
	var space spill.Space
	defer space.Close()
	results := o.newPool(&space)
	total, err := o.download(ctx, batch, state, results)
	if err != nil {
		return err
	}
	err = o.eachOpen(ctx, func(row rows.Row, fresh record) error {
		at, found := o.takeFor(results.index, row, fresh.Key)
		if !found {
			return nil
		}
		result, err := results.read(at)
		if err != nil {
			return err
		}
		fresh.Output, fresh.Usage, fresh.Error = result.Output, result.Usage, result.Error
		return o.settle(fresh)
	})
	if err != nil {
		return err
	}
	if err := cmp.Or(o.store.setAside(results), space.Err); err != nil {
		return err
	}
	o.client.RecordBatch(total.Rows, total.Usage)
	// An answer is counted as input, since it is the whole cost of a row that must be predicted.
	o.budget.spend(batch.Tokens, llm.Reply{Usage: llm.Usage{InputTokens: total.Usage.InputTokens + total.Usage.OutputTokens}})
	o.state.Queue.grow(batch)
	if err := o.forget(ctx, batch); err != nil {
		return err
	}
	if total.Answered == 0 && total.Rows >= failingRows && o.summary.left() > 0 {
		return fmt.Errorf("every row of %s failed, so no more were sent. The first: %s", batch.ID, total.firstFailed.Error)
	}
	return nil
}
