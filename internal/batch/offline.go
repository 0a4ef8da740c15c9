package batch

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/batch/rows"
	"github.com/devinify/devinify/internal/batch/spill"
	"github.com/devinify/devinify/internal/llm"
	"github.com/devinify/devinify/internal/safefile"
)

const firstPoll, rarestPoll = 500 * time.Millisecond, time.Minute

var errWaiting = errors.New("the provider is still working, which can take 24 hours: run the same command again to collect the answers")

// submitted is a batch at the provider. It is saved before the batch is
// started, so that no kill can leave one running that we do not know of.
type submitted struct {
	File string `json:"file"`         // the upload's id
	ID   string `json:"id,omitempty"` // empty until the batch is known to have started
}

// keysFile lists the keys of the batch's rows, one a line.
func (b submitted) keysFile() string { return "sent-" + digest([]byte(b.File)) + ".txt" }

// sendOffline submits the open rows that no batch holds yet, and collects every batch.
func (r *run) sendOffline(ctx context.Context) error {
	work := r.store.work
	work.state.Job = r.id
	var onTheirWay index
	defer onTheirWay.close()
	for i, batch := range work.state.Batches {
		if batch.ID == "" {
			if err := r.start(ctx, i, true); err != nil {
				return err
			}
		}
		if err := r.indexKeys(&onTheirWay, batch); err != nil {
			return err
		}
	}
	if err := r.submit(ctx, &onTheirWay); err != nil {
		return err
	}
	for wait := firstPoll; ; wait = min(wait*3/2, rarestPoll) {
		err := r.collectEnded(ctx)
		// A laptop sleeps and changes networks while a batch runs.
		if kind := llm.KindOf(err); wait > firstPoll && (kind == llm.Unreachable || kind == llm.Transient) {
			r.Notify(err.Error())
		} else if err != nil || len(work.state.Batches) == 0 {
			return err
		}
		if r.NoWait {
			return errWaiting
		}
		if wait == firstPoll {
			r.Notify("waiting for the provider, which can take 24 hours. You may stop this and run the same command later")
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (r *run) indexKeys(x *index, batch submitted) error {
	keys, err := os.ReadFile(r.store.work.path(batch.keysFile()))
	for key := range strings.FieldsSeq(string(keys)) {
		x.add(key, span{length: 1})
	}
	return err
}

// part is the batch that is being filled.
type part struct {
	file     *os.File
	lines    *bufio.Writer
	keys     []byte
	requests int
	bytes    int
}

func (r *run) submit(ctx context.Context, onTheirWay *index) error {
	work := r.store.work
	file, err := os.Create(work.path(uploadFile))
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), work.remove(uploadFile) }()
	p := part{file: file, lines: bufio.NewWriter(file)}
	err = r.eachOpen(ctx, func(row rows.Row, result record) error {
		if _, sent := onTheirWay.take(result.Key); sent || onTheirWay.err() != nil {
			return onTheirWay.err()
		}
		var line []byte
		request, err := r.request(row)
		if err == nil {
			// Equal rows have one key, and the provider wants each id once.
			line, err = r.client.BatchLine(fmt.Sprintf("%s.%d", result.Key, result.Row), request)
		}
		if err != nil {
			return r.settle(result.with(llm.Reply{}, err))
		}
		if p.requests == llm.MaxBatchRequests || p.bytes+len(line) > llm.MaxBatchBytes {
			if err := r.submitPart(ctx, &p); err != nil {
				return err
			}
		}
		p.keys, p.requests, p.bytes = append(p.keys, result.Key+"\n"...), p.requests+1, p.bytes+len(line)
		_, err = p.lines.Write(line)
		return err
	})
	if err != nil {
		return err
	}
	return r.submitPart(ctx, &p)
}

// submitPart sends the part, and empties it for the next rows.
func (r *run) submitPart(ctx context.Context, p *part) (err error) {
	if err := p.lines.Flush(); err != nil || p.requests == 0 {
		return err
	}
	work := r.store.work
	var batch submitted
	if batch.File, err = r.client.UploadBatch(ctx, p.file.Name()); err != nil {
		return err
	}
	if err := safefile.Write(work.path(batch.keysFile()), p.keys, 0o666); err != nil {
		return err
	}
	work.state.Batches = append(work.state.Batches, batch)
	if err := work.save(); err != nil {
		return err
	}
	last := len(work.state.Batches) - 1
	if err := r.start(ctx, last, false); err != nil {
		return err
	}
	r.Notify(fmt.Sprintf("submitted %s as %s", count(p.requests, "row"), work.state.Batches[last].ID))
	*p = part{file: p.file, lines: p.lines}
	_, err = p.file.Seek(0, io.SeekStart)
	return cmp.Or(err, p.file.Truncate(0))
}

func (r *run) start(ctx context.Context, i int, triedBefore bool) (err error) {
	work := r.store.work
	batch := &work.state.Batches[i]
	if batch.ID, err = r.client.StartBatch(ctx, batch.File, triedBefore); llm.KindOf(err) == llm.Rejected && !triedBefore {
		// The provider said no, so nothing is running.
		return errors.Join(err, r.forget(ctx, *batch))
	}
	if err != nil {
		return err
	}
	return work.save()
}

func (r *run) forget(ctx context.Context, batch submitted) error {
	work := r.store.work
	work.state.Batches = slices.DeleteFunc(work.state.Batches, func(other submitted) bool { return other == batch })
	if err := work.save(); err != nil {
		return err
	}
	r.client.DeleteUpload(ctx, batch.File)
	return work.remove(batch.keysFile())
}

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
	var found, sent index
	defer found.close()
	defer sent.close()
	var usage llm.Usage
	err := r.client.BatchResults(ctx, state, r.Request.Schema, func(id string, reply llm.Reply, failure error) error {
		key, _, _ := strings.Cut(id, ".")
		if !wellFormedKey(key) {
			return nil
		}
		at, err := results.append(record{Key: key}.with(reply, failure))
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
	return r.forget(ctx, batch)
}
