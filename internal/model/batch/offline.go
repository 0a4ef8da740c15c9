package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/model/batch/rows"
	"github.com/devinify/devinify/internal/model/batch/spill"
	"github.com/devinify/devinify/internal/model/llm"
)

const firstPoll, rarestPoll = 500 * time.Millisecond, time.Minute

// The provider caps the tokens that a user may have queued, and tells the cap only by
// refusing a batch. A common one is 2,000,000, and our count is an estimate.
const firstQueueTokens = 1_500_000

var (
	errWaiting = errors.New("the provider is still working, which can take 24 hours: run the same command again to collect the answers")
	errNoRoom  = errors.New("no more may be submitted now")
)

// submitted is a batch at the provider. It is saved before the batch is
// started, so that no kill can leave one running that we do not know of.
type submitted struct {
	File   string `json:"file"`             // the upload's id
	ID     string `json:"id,omitempty"`     // empty until the batch is known to have started
	Tokens int    `json:"tokens,omitempty"` // its input, estimated
}

// keysFile lists the keys of the batch's rows, one a line.
func (b submitted) keysFile() string { return "sent-" + digest([]byte(b.File)) + ".txt" }

// queue is how many tokens we keep at the provider at once. It doubles with each
// batch that is worked through, until one is refused, which costs nothing.
type queue struct {
	Tokens  int  `json:"tokens,omitempty"` // 0 is firstQueueTokens
	Refused bool `json:"refused,omitempty"`
}

func (q *queue) size() int { return cmp.Or(q.Tokens, firstQueueTokens) }

func (q *queue) grow(done submitted) {
	if !q.Refused && done.Tokens > q.size()/2 {
		q.Tokens = 2 * q.size()
	}
}

func (s *state) queuedTokens() (tokens int) {
	for _, batch := range s.Batches {
		tokens += batch.Tokens
	}
	return tokens
}

// offlineRun sends a job through the Batch API.
type offlineRun struct {
	*run
	state     *state
	budget    budget
	maySubmit bool // there may be room for rows that have not been submitted
	spent     bool // the budget is
}

// sendOffline submits the open rows that no batch holds yet, as there is room, and collects every batch.
func (r *run) sendOffline(ctx context.Context) error {
	o := &offlineRun{run: r, state: &r.store.work.state, budget: budget{limit: r.MaxTotalTokens}, maySubmit: true}
	o.state.Job, o.state.Replacing, o.state.Overwrote = r.id, r.store.replacing, o.state.Overwrote || r.Overwrite
	for _, batch := range slices.Clone(o.state.Batches) {
		if batch.ID == "" {
			if err := o.start(ctx, batch, true); err != nil {
				return err
			}
		}
	}
	waited := false
	for wait := firstPoll; ; wait = min(wait*3/2, rarestPoll) {
		if err := o.advance(ctx, waited); err != nil {
			return err
		}
		switch idle := len(o.state.Batches) == 0; {
		case idle && o.spent:
			return o.errBudgetSpent(ctx)
		case idle && !o.maySubmit:
			return nil
		case o.maySubmit:
			wait = firstPoll
			continue
		case r.NoWait:
			return errWaiting
		case !waited:
			r.Notify("waiting for the provider, which can take 24 hours. You may stop this and run the same command later")
		}
		waited = true
		if err := netx.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// advance submits what there is room for, and collects what has ended.
func (o *offlineRun) advance(ctx context.Context, waited bool) error {
	if o.maySubmit {
		o.maySubmit = false
		if err := o.submitOpen(ctx); err != nil {
			return err
		}
	}
	err := o.collectEnded(ctx)
	// A laptop sleeps and changes networks while a batch runs.
	if kind := llm.KindOf(err); waited && (kind == llm.Unreachable || kind == llm.Transient) {
		o.Notify(err.Error())
		return nil
	}
	return err
}

// part is the batch that is being filled.
type part struct {
	lines, keys      []byte
	requests, tokens int
}

// submitOpen sends the open rows that there is room for, and gives each duplicate its answer, if that has come.
func (o *offlineRun) submitOpen(ctx context.Context) error {
	var space spill.Space
	defer space.Close()
	onTheirWay := newIndex(&space, o.summary.Rows)
	for _, batch := range o.state.Batches {
		keys, err := o.keysOf(batch)
		if err != nil {
			return err
		}
		for _, key := range keys {
			onTheirWay.add(key, span{})
		}
	}
	var next part
	queued, full := o.state.queuedTokens(), false
	err := o.eachOpen(ctx, func(row rows.Row, fresh record) error {
		request, err := o.request(row)
		if err != nil {
			return o.settle(fresh.with(llm.Reply{}, err))
		}
		original := o.original(fresh)
		_, sent := o.takeFor(onTheirWay, row, fresh.Key)
		switch {
		case sent || space.Err != nil:
			return space.Err
		case original != fresh.Row && o.store.has(original):
			return o.settleAs(original, fresh)
		case original != fresh.Row || full:
			return nil
		}
		tokens := request.EstimateTokens()
		o.spent = !o.budget.allows(o.budget.predict(queued + tokens))
		full = o.spent || queued > 0 && queued+tokens > o.state.Queue.size()
		queued += tokens
		if full {
			return nil
		}
		return o.addToPart(ctx, &next, fresh, request)
	})
	if err == nil {
		err = o.submit(ctx, next)
	}
	if errors.Is(err, errNoRoom) {
		return nil
	}
	return err
}

func (o *offlineRun) keysOf(batch submitted) ([]string, error) {
	list, err := os.ReadFile(o.store.work.path(batch.keysFile()))
	return slices.DeleteFunc(strings.Fields(string(list)), func(key string) bool { return keyDigest(key) == nil }), err
}

func (o *offlineRun) addToPart(ctx context.Context, p *part, fresh record, request llm.Request) error {
	// With a temperature, equal rows are all sent, and the provider wants each id once.
	line, err := o.client.BatchLine(ctx, fmt.Sprintf("%s.%d", fresh.Key, fresh.Row), request)
	if err != nil {
		return o.settle(fresh.with(llm.Reply{}, err))
	}
	if p.requests == llm.MaxBatchRequests || len(p.lines)+len(line) > llm.MaxBatchBytes {
		err = o.submit(ctx, *p)
		*p = part{}
	}
	p.lines = append(p.lines, line...)
	p.keys = append(p.keys, fresh.Key+"\n"...)
	p.requests++
	p.tokens += request.EstimateTokens()
	return err
}

func (o *offlineRun) submit(ctx context.Context, p part) error {
	if p.requests == 0 {
		return nil
	}
	upload, err := o.client.UploadBatch(ctx, p.lines)
	if err != nil {
		return err
	}
	work := o.store.work
	batch := submitted{File: upload, Tokens: p.tokens}
	if err := safefile.Write(work.path(batch.keysFile()), p.keys, 0o666); err != nil {
		return err
	}
	o.state.Batches = append(o.state.Batches, batch)
	if err := work.save(); err != nil {
		return err
	}
	if err := o.start(ctx, batch, false); err != nil {
		return err
	}
	o.Notify(fmt.Sprintf("submitted %s as %s", plain.Count(p.requests, "row"), o.state.Batches[len(o.state.Batches)-1].ID))
	return nil
}

func (o *offlineRun) start(ctx context.Context, batch submitted, triedBefore bool) error {
	id, err := o.client.StartBatch(ctx, batch.File, triedBefore)
	switch kind := llm.KindOf(err); {
	case kind == llm.QueueFull:
		if err := o.shrinkQueue(ctx, batch, err); err != nil || triedBefore {
			return err
		}
		return errNoRoom
	case kind == llm.Rejected && !triedBefore:
		// The provider said no, so nothing is running.
		return errors.Join(err, o.forget(ctx, batch))
	case err != nil:
		return err
	}
	o.state.Batches[slices.Index(o.state.Batches, batch)].ID = id
	return o.store.work.save()
}

// shrinkQueue answers a batch that was turned away whole. Its rows are open again.
func (o *offlineRun) shrinkQueue(ctx context.Context, batch submitted, refusal error) error {
	q := &o.state.Queue
	if len(o.state.Batches) == 1 && batch.Tokens > q.size() {
		// It was a single row, and still there was no room.
		*q = queue{}
		return errors.Join(refusal, o.forget(ctx, batch))
	}
	queued := o.state.queuedTokens()
	q.Tokens, q.Refused = max(queued/2, 1), true
	if stated := llm.QueueLimit(refusal) * 3 / 4; stated > 0 && stated < queued {
		q.Tokens = stated
	}
	o.Notify(fmt.Sprintf("the provider's queue is full: sending about %d tokens at a time", q.Tokens))
	return o.forget(ctx, batch)
}

func (o *offlineRun) forget(ctx context.Context, batch submitted) error {
	o.maySubmit = true
	o.state.Batches = slices.DeleteFunc(o.state.Batches, func(other submitted) bool { return other == batch })
	if err := o.store.work.save(); err != nil {
		return err
	}
	o.client.DeleteUpload(ctx, batch.File)
	return nil
}
