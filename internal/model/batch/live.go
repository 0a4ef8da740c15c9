package batch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/devinify/devinify/internal/model/batch/pace"
	"github.com/devinify/devinify/internal/model/batch/rows"
	"github.com/devinify/devinify/internal/model/llm"
)

const (
	// When a run stops, requests on their way are paid for, so their answers get a moment to arrive.
	gracePeriod = 2 * time.Second
	// Rows in progress hold at most this much input. Each counts as at least rowOverhead.
	maxBytesInProgress = 128 << 20
	rowOverhead        = 16 << 10
)

// sender asks for each open row, as fast as the provider allows.
type sender struct {
	*run
	stop     context.CancelCauseFunc
	requests context.Context // outlives the run by the grace period
	pacer    *pace.Pacer
	memory   *semaphore.Weighted
	workers  sync.WaitGroup
	changed  chan struct{} // another row may be able to start
	retried  atomic.Bool   // some row has made a second attempt

	// Guarded by the run's lock:
	started, running int
	succeeded        int
	streaks          streaks
	budget           budget
	duplicates       map[int][]record // that wait, by the row which is being asked
}

func (r *run) sendLive(parent context.Context) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	requests, abandon := context.WithCancel(context.WithoutCancel(parent))
	defer abandon()
	context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, abandon) })

	s := &sender{
		run: r, stop: stop, requests: requests,
		pacer:      pace.New(r.MaxConcurrent, r.summary.left(), r.Notify),
		memory:     semaphore.NewWeighted(maxBytesInProgress),
		changed:    make(chan struct{}, 1),
		streaks:    streaks{r.space.Array()},
		budget:     budget{limit: r.MaxTotalTokens},
		duplicates: map[int][]record{},
	}
	defer r.showProgress()()
	if err := r.eachOpen(ctx, func(row rows.Row, result record) error { return s.dispatch(ctx, row, result) }); err != nil {
		stop(err)
	}
	s.workers.Wait()
	if r.summary.left() == 0 {
		return nil
	}
	return context.Cause(ctx)
}

// dispatch returns once the row is on its way, so the next is read only when it can go.
func (s *sender) dispatch(ctx context.Context, row rows.Row, result record) error {
	request, err := s.request(row)
	s.mu.Lock()
	if err != nil {
		defer s.mu.Unlock()
		return s.settle(result.with(llm.Reply{}, err))
	}
	original := s.original(result)
	s.mu.Unlock()
	if original != result.Row {
		return s.follow(ctx, original, result)
	}
	weight := weigh(request, result)
	if err := s.memory.Acquire(ctx, weight); err != nil {
		return context.Cause(ctx)
	}
	estimate := 0
	if s.MaxTotalTokens > 0 {
		estimate = request.EstimateTokens()
	}
	reserved, err := s.awaitRoom(ctx, estimate)
	if err != nil {
		return err
	}
	turn := int64(s.started)
	gate := s.pacer.Gate()
	first, err := gate(ctx)
	if err != nil {
		return err
	}
	s.workers.Go(func() {
		defer s.memory.Release(weight)
		reply, failure := s.ask(ctx, request, gate, first)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running--
		s.budget.reserved -= reserved
		s.budget.spend(estimate, reply)
		s.wake()
		if err := s.take(result.with(reply, failure), failure, turn); err != nil {
			s.stop(err)
		}
	})
	return nil
}

// ask gives a row's first attempt the turn that was taken for it, and starts no other once the run has stopped.
func (s *sender) ask(ctx context.Context, request llm.Request, gate llm.Gate, first llm.Leave) (llm.Reply, error) {
	request.Gate = func(context.Context) (leave llm.Leave, err error) {
		leave, first = first, nil
		if leave != nil {
			return leave, nil
		}
		s.retried.Store(true)
		s.wake()
		leave, err = gate(ctx)
		if err != nil {
			return nil, stopped{err}
		}
		return leave, nil
	}
	reply, err := s.client.Ask(s.requests, request)
	if first != nil {
		first(llm.Outcome{}) // the client refused it unsent
	}
	return reply, err
}

// follow gives a row the result of an earlier one with the same prompt, now or when that comes.
func (s *sender) follow(ctx context.Context, original int, duplicate record) error {
	if err := s.memory.Acquire(ctx, weigh(llm.Request{}, duplicate)); err != nil {
		return context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.duplicates[original] = append(s.duplicates[original], duplicate)
	return s.settleDuplicates(original)
}

func (s *sender) settleDuplicates(original int) error {
	if len(s.duplicates[original]) == 0 || !s.store.has(original) {
		return nil
	}
	for _, duplicate := range s.duplicates[original] {
		s.memory.Release(weigh(llm.Request{}, duplicate))
		if err := s.settleAs(original, duplicate); err != nil {
			return err
		}
	}
	delete(s.duplicates, original)
	return nil
}

// awaitRoom holds a row back while what the running ones teach could save money. It returns the tokens that it has reserved.
func (s *sender) awaitRoom(ctx context.Context, estimate int) (int, error) {
	for ctx.Err() == nil {
		s.mu.Lock()
		tokens := s.budget.predict(estimate)
		affordable, idle := s.budget.allows(tokens), s.running == 0
		mayStart := affordable && (idle || !s.isLearning())
		if mayStart {
			s.started++
			s.running++
			s.budget.reserved += tokens
		}
		s.mu.Unlock()
		if mayStart {
			return tokens, nil
		}
		if idle {
			return 0, s.errBudgetSpent(ctx)
		}
		select {
		case <-s.changed:
		case <-ctx.Done():
		}
	}
	return 0, context.Cause(ctx)
}

func (s *sender) isLearning() bool {
	// The first answer tells what a row costs, and fills the provider's cache for the rest.
	awaitsFirst := s.budget.requests == 0 && (s.budget.limit > 0 || s.warmsCache)
	// One row alone would use up its retries before the pacer could see an outage.
	needsMoreRows := s.retried.Load() && s.running < pace.OutageRequests
	// Each answer earns the right to risk so many more rows.
	awaitsAnswer := s.started >= s.longestStreak()*(s.succeeded+1)
	return awaitsFirst && !needsMoreRows || awaitsAnswer
}

// longestStreak allows for the rows that failed before, which must not keep a job from ever getting past them.
func (s *sender) longestStreak() int { return failingRows + s.failedBefore }

func (s *sender) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// take settles a row that has ended, and returns any reason to stop the run.
func (s *sender) take(result record, failure error, turn int64) error {
	if failure != nil && s.endsRun(failure) {
		s.summary.Usage.Add(result.Usage)
		return failure
	}
	if err := s.settle(result); err != nil {
		return err
	}
	if err := s.settleDuplicates(result.Row); err != nil {
		return err
	}
	if failure == nil {
		s.succeeded++
	} else if length := s.streaks.fail(turn); length >= s.longestStreak() {
		return fmt.Errorf("%d rows failed one after another, so the rest were not sent: %w", length, failure)
	}
	return nil
}

// endsRun reports whether a failure is not the row's own, but would meet every other row too.
func (s *sender) endsRun(failure error) bool {
	switch llm.KindOf(failure) {
	case llm.BadKey, llm.QuotaSpent, llm.Unreachable, llm.Loading:
		return true
	case llm.UnknownModel:
		return s.summary.Answered == 0
	}
	return errors.Is(failure, context.Canceled) || errors.As(failure, new(stopped))
}

// showProgress reports at a steady beat, so that a run which is waiting does not look dead.
func (r *run) showProgress() (stop func()) {
	report := func() {
		r.mu.Lock()
		s := r.summary
		r.mu.Unlock()
		r.Progress(s.Answered+s.Failed, s.Rows-s.Reused)
	}
	ended := make(chan struct{})
	go func() {
		beat := time.Tick(200 * time.Millisecond)
		for {
			select {
			case <-beat:
				report()
			case <-ended:
				return
			}
		}
	}()
	return func() {
		ended <- struct{}{}
		report()
	}
}

func weigh(request llm.Request, result record) int64 {
	size := rowOverhead + len(result.Input) + len(request.System)
	for _, message := range request.Messages {
		size += 2 * len(message.Text) // the prompt, and the body that is sent
		for _, image := range message.Images {
			size += 3 * len(image.Data)
		}
	}
	return int64(min(size, maxBytesInProgress))
}

// stopped is why a row could not make another attempt.
type stopped struct{ error }

func (s stopped) Unwrap() error { return s.error }
