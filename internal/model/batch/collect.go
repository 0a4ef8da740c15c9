package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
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

// results are an ended batch's, on disk.
type results struct {
	scratch    spill.File
	journal    journal
	found      index
	mismatches index // replies that missed the schema, and are to be asked for again
	usage      llm.Usage
	answers    int
}

func (rs *results) close() {
	rs.scratch.Close()
	rs.found.close()
	rs.mismatches.close()
}

// add keeps the text of a reply that missed the schema, beside the error.
func (rs *results) add(id string, reply llm.Reply, failure error) error {
	key, _, _ := strings.Cut(id, ".")
	if !wellFormedKey(key) {
		return nil
	}
	result := record{Key: key}.with(reply, failure)
	if llm.KindOf(failure) == llm.OffSchema {
		result.Output = rows.Quote(reply.Text)
	}
	if failure == nil {
		rs.answers++
	}
	at, err := rs.journal.append(result)
	rs.found.add(key, at)
	rs.usage.Add(reply.Usage)
	return err
}

// allFailed holds for enough rows to show that the job is at fault.
func (rs *results) allFailed() bool { return rs.answers == 0 && rs.found.added >= trialRows }

// collect hands an ended batch's results to their rows.
func (o *offlineRun) collect(ctx context.Context, batch submitted, state llm.Batch) error {
	var rs results
	defer rs.close()
	rs.journal.file = &rs.scratch
	if err := o.client.BatchResults(ctx, state, o.Request.Schema, rs.add); err != nil {
		return err
	}
	if err := o.handOut(ctx, batch, state.Why, &rs); err != nil {
		return err
	}
	if err := o.store.setAside(&rs.journal, &rs.found); err != nil {
		return err
	}
	o.client.RecordBatch(rs.found.added, rs.usage)
	// An answer is counted as input, since it is the whole cost of a row that must be predicted.
	o.budget.spend(batch.Tokens, llm.Reply{Usage: llm.Usage{InputTokens: rs.usage.InputTokens + rs.usage.OutputTokens}})
	o.state.Queue.grow(batch)
	if err := o.forget(ctx, batch); err != nil {
		return err
	}
	if rs.allFailed() && o.summary.Answered == 0 && o.summary.left() > 0 {
		return fmt.Errorf("every row of %s failed, so no more were sent. The first: %s", batch.ID, o.summary.firstFailure)
	}
	if err := o.askAgain(ctx, batch.Repairs+1, &rs); err != nil {
		return stopped{err}
	}
	return nil
}

func (o *offlineRun) handOut(ctx context.Context, batch submitted, whyNone string, rs *results) error {
	var sent index
	defer sent.close()
	if err := o.indexKeys(&sent, batch); err != nil {
		return err
	}
	mayRepair := batch.Repairs < llm.MaxRepairs && !rs.allFailed()
	err := o.eachOpen(ctx, func(row rows.Row, fresh record) error {
		if _, ours := o.takeFor(&sent, row, fresh.Key); !ours {
			return nil
		}
		at, found := o.takeFor(&rs.found, row, fresh.Key)
		if !found {
			fresh.Error = whyNone
			return o.settle(fresh)
		}
		result, err := rs.journal.read(at)
		if err != nil {
			return err
		}
		if result.Error != "" && rows.Text(result.Output) != "" && mayRepair {
			rs.mismatches.add(fresh.Key, at)
			o.summary.Usage.Add(result.Usage)
			return nil
		}
		fresh.Usage, fresh.Error = result.Usage, result.Error
		if result.Error == "" {
			fresh.Output = result.Output
		}
		return o.settle(fresh)
	})
	return errors.Join(err, sent.err(), rs.found.err())
}

// askAgain submits the replies that missed the schema, each with the reason.
// If it is cut short, their rows are merely open, and are sent anew.
func (o *offlineRun) askAgain(ctx context.Context, repairs int, rs *results) error {
	if rs.mismatches.added == 0 {
		return nil
	}
	o.Notify(plain.Count(rs.mismatches.added, "row") + " missed the schema: asking again")
	return o.submit(ctx, repairs, func(_ rows.Row, fresh record, request *llm.Request) (bool, error) {
		at, missed := rs.mismatches.take(fresh.Key)
		if !missed {
			return false, rs.mismatches.err()
		}
		result, err := rs.journal.read(at)
		*request = request.Repair(llm.Message{Role: llm.RoleAssistant, Text: rows.Text(result.Output)}, result.Error)
		return true, err
	})
}
