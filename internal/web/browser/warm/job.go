package warm

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-sourcemap/sourcemap"
	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/web/browser"
)

// job is one request on its way to a reply.
type job struct {
	browser.Request
	*session
	ctx    context.Context // ends when the client hangs up, and during within at the timeout
	server *server
	reply  browser.Reply

	on, to     element                        // what the action names
	inPassword bool                           // its text went into a password field
	sourceMaps map[string]*sourcemap.Consumer // by script; nil for one that has none
}

// answer does a request, and returns the work that can wait until the client has its reply.
func (s *server) answer(ctx context.Context, request browser.Request) (reply browser.Reply, cleanUp func()) {
	j := &job{Request: request, session: newSession(request), ctx: option.WithArguments(ctx, request.Arguments), server: s}
	j.sourceMaps = map[string]*sourcemap.Consumer{}
	work := j.visit
	if request.Job == browser.JobBrowse {
		work = j.browse
	}
	if err := work(); err != nil {
		j.reply.Error, j.reply.Code = j.secrets.mask(brief(err)), fault.Code(err)
	}
	j.reply.Answer.Text = j.secrets.mask(j.reply.Answer.Text)
	for i, problem := range j.reply.Problems {
		j.reply.Problems[i] = j.secrets.mask(problem)
	}
	if request.Job == browser.JobBrowse || j.profile == nil {
		return j.reply, func() {}
	}
	return j.reply, j.release()
}

// visit renders or captures a page in a clean profile.
func (j *job) visit() error {
	if err := j.takeProfile(nil); err != nil {
		return err
	}
	err := j.within(j.load)
	if err == nil && j.Job == browser.JobScreenshot {
		err = j.within(func() error {
			problems, err := j.capture()
			j.reply.Problems = slices.Concat(problems, j.news())
			return err
		})
	}
	// The page may have died while it waited for a job, so the client tries once more.
	j.reply.Died = j.reply.Died || err != nil && j.crashed()
	return err
}

// takeProfile gives the job a clean profile in the browser that it names, which it starts if need be.
func (j *job) takeProfile(state *playwright.StorageState) error {
	device, err := j.findDevice()
	if err != nil {
		return err
	}
	engine, err := j.server.engineFor(j.Browser)
	if err != nil {
		return err
	}
	var taken *profile
	if device == nil && state == nil {
		taken = j.takeReady(engine)
	}
	if taken == nil {
		taken, err = newProfile(engine, device, state)
	}
	if err != nil {
		j.noteDeath(engine)
		return err
	}
	j.profile = taken
	if j.Job == browser.JobRender {
		return nil
	}
	return j.within(j.inspect)
}

// noteDeath makes way for a new process if the browser or its driver has gone.
func (j *job) noteDeath(e *engine) {
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	if e.send(ctx, "Browser.getVersion", nil, nil) != nil {
		j.reply.Died = true
		j.server.retire()
	}
}

// within holds work to the job's timeout. Playwright's methods cannot be cancelled, so
// once time is up, the script or navigation that blocks them is stopped. Failing that, the page is closed.
func (j *job) within(work func() error) error {
	parent, p := j.ctx, j.profile
	ctx, cancel := context.WithTimeout(parent, j.Visit.Timeout)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	p.context.SetDefaultTimeout(milliseconds(j.Visit.Timeout))

	finished, interrupted := make(chan struct{}), make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		p.interrupt()
		close(interrupted)
		select {
		case <-finished:
		case <-time.After(pingTimeout):
			p.close()
		}
	})
	j.ctx = ctx
	err := work()
	j.ctx = parent
	close(finished)
	// The work can see the deadline before the interruption has started, and that must still run.
	late := ctx.Err() != nil || !disarm()
	if late {
		<-interrupted
	}

	if err == nil && !p.crashed() {
		return nil
	}
	if parent.Err() != nil {
		return errors.New("the browser was stopped")
	}
	j.noteDeath(p.engine)
	_, raised := errors.AsType[*playwright.Error](err)
	switch {
	case p.crashed():
		return errors.New("the page crashed or was closed. Start again with `browse open URL`")
	case timedOut(err), late && raised:
		return errors.New("timed out after " + j.Visit.Timeout.String() + ": the page is busy or still loading")
	}
	return err
}

// interrupt ends a script or a navigation that would hold up every later action.
func (p *profile) interrupt() {
	ctx, cancel := context.WithTimeout(p.life, pingTimeout)
	defer cancel()
	shown := p.shown.Load()
	if p.traffic.state(time.Time{}).leaving {
		_ = shown.send(ctx, "Page.stopLoading", nil, nil)
	}
	if shown.send(ctx, "Runtime.terminateExecution", nil, nil) != nil && !shown.page.IsClosed() {
		p.close()
	}
}

// await gives up on a wait that interrupt cannot end, such as that for a response's body.
func await[T any](ctx context.Context, wait func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := wait()
		done <- outcome{value, err}
	}()
	select {
	case got := <-done:
		return got.value, got.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// until polls for a condition, and reports whether it came true within limit.
func until(ctx context.Context, limit time.Duration, holds func() bool) bool {
	for began := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if ctx.Err() != nil || time.Since(began) > limit {
			return false
		}
	}
	return true
}

func milliseconds(length time.Duration) float64 { return max(1, float64(length.Milliseconds())) }

func timedOut(err error) bool {
	return errors.Is(err, playwright.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)
}
