// Package run takes a goal to a verified branch, with a fresh agent for each step.
//
// The runner trusts nothing that an agent says. It keeps the plan, lends it for a step, runs the
// checks itself, and commits what passes. It promises that
//
//   - the user's checkout, index and other branches are not changed;
//   - what an agent wrote runs only in the sandbox, unless the user chose otherwise;
//   - no process outlives its step;
//   - work that was not proved is kept, and a run that was killed can go on.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/safety/sandbox"
)

// The default limits.
const (
	DefaultStepTimeout = 30 * time.Minute
	DefaultMaxTime     = 8 * time.Hour
)

// Options say what to run. One of Goal, Plan and Resume is set.
type Options struct {
	Goal   string
	Plan   string // the name of one of the project's plans
	Resume string // the name of an earlier run
	Agent
	Setup string // a shell line that prepares the worktree, in place of copying what git ignores

	StepTimeout  time.Duration
	CheckTimeout time.Duration
	MaxTime      time.Duration
	MaxCost      float64 // in dollars; 0 for no limit
}

// Agent says who does the work.
type Agent struct {
	Host      string `json:"host,omitempty"`
	Model     string `json:"model,omitempty"`
	Command   string `json:"command,omitempty"` // a shell line that stands in for a host
	NoSandbox bool   `json:"no_sandbox,omitempty"`
}

// UI shows how a run goes.
type UI struct {
	Note   func(line string)
	Status func(phase, action string) // action is the agent's latest, or empty
}

// A runner is one run, for as long as this process works on it.
type runner struct {
	record
	options Options
	ui      UI
	began   time.Time
	phase   string // such as "Step 2 of 5"

	user   *config.Project // in the user's checkout
	top    string          // of that checkout
	self   string          // this program
	driver driver

	project    *config.Project  // the same project in the worktree
	files      *os.Root         // the worktree's, so that no link of an agent's can lead out
	box        *sandbox.Sandbox // nil with --no-sandbox
	unfiltered worktree.Tree
	hasFilters bool

	tries   map[string]int // those that have failed, by the step's text
	givenUp int            // steps in a row that used up their tries
	final   *planner.Proof // of the whole run
}

// Run works until the plan is done or a limit is reached. It returns a report
// in Markdown unless the run could not start, and an error unless all was proved.
func Run(ctx context.Context, user *config.Project, options Options, ui UI) (report string, err error) {
	r := &runner{options: options, ui: ui, began: time.Now(), user: user, tries: map[string]int{}}
	unlock, err := r.open(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()

	timeUp := fmt.Errorf("the run has reached --max-time, %s", options.MaxTime)
	limited, cancel := context.WithTimeoutCause(ctx, options.MaxTime, timeUp)
	defer cancel()
	err = r.work(limited)
	if limited.Err() != nil {
		err = context.Cause(limited)
	}
	if ctx.Err() != nil {
		err = errors.New("the run was interrupted")
	}
	return r.close(context.WithoutCancel(ctx), err)
}

// open finds or makes the run's record, and keeps other processes away from it.
func (r *runner) open(ctx context.Context) (unlock func(), err error) {
	var inGit bool
	if r.top, inGit = r.user.GitRoot(); !inGit {
		return nil, errors.New("a run works on a git branch, and this is no repository: run `git init` first")
	}
	r.self, err = os.Executable()
	if err != nil {
		return nil, err
	}
	if r.options.Resume != "" {
		r.record, err = readRecord(r.user, strings.TrimPrefix(r.options.Resume, branchPrefix))
		if err != nil {
			return nil, err
		}
	}
	if err := r.chooseAgent(ctx); err != nil {
		return nil, err
	}
	if r.options.Resume == "" {
		if err := r.create(ctx); err != nil {
			return nil, err
		}
	}
	r.project = config.At(r.inWorktree(r.user.Root))
	unlock, err = r.folder().Lock(ctx, lockTimeout)
	if errors.Is(err, safefile.ErrLocked) {
		return nil, fmt.Errorf("the run %s is under way in another process", r.Name)
	}
	if err == nil {
		proc.KillMarked(r.mark())
	}
	return unlock, err
}

// chooseAgent settles who works, and refuses before anything is made if that cannot be done safely.
func (r *runner) chooseAgent(ctx context.Context) (err error) {
	given := r.options.Agent
	if given.Host != "" || given.Command != "" {
		r.Host, r.Command, r.Model = given.Host, given.Command, ""
	}
	r.Model = cmp.Or(given.Model, r.Model)
	r.NoSandbox = given.NoSandbox
	r.Setup = cmp.Or(r.options.Setup, r.Setup)
	r.driver, err = findDriver(r.user, r.Agent)
	if err != nil {
		return err
	}
	r.Host = r.driver.name
	if r.options.MaxCost > 0 && !r.driver.reportsCost {
		return fault.Usage("%s reports no cost, so --max-cost cannot hold: use --max-time", r.agentName())
	}
	if err := r.inspectHost(ctx); err != nil || r.NoSandbox {
		return err
	}
	if _, err := sandbox.Open(ctx, r.user); err != nil {
		return fmt.Errorf("%w\nNothing else can confine a run. In a container or a virtual machine, give --no-sandbox", err)
	}
	return nil
}

func (r *runner) agentName() string { return cmp.Or(r.Host, "`"+r.Command+"`") }

// create makes the record of a new run, and its branch at the user's last commit.
func (r *runner) create(ctx context.Context) error {
	plan, err := r.firstPlan(ctx)
	if err != nil {
		return err
	}
	checkout := worktree.Of(r.user)
	if r.Base = checkout.Head(ctx); r.Base == "" {
		r.Base, err = r.commitTree(ctx, "Start the project", worktree.EmptyTree)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	r.Name, err = r.newBranch(ctx, cmp.Or(plan.Name, "run"), r.Base)
	if err != nil {
		return err
	}
	r.Commit, r.Worktree, r.Seen = r.Base, protect.Real(r.top)+"-"+r.Name, map[string]bool{}
	checkout.Except = []string{checkout.Name(filepath.Join(r.user.Root, planFileName(r.user)))}
	if uncommitted := slices.Sorted(maps.Keys(checkout.Snapshot(ctx).Files)); len(uncommitted) > 0 {
		r.note("The run starts from your last commit, without the uncommitted changes to %s.", plain.Some(uncommitted, 5))
	}
	plan.Name, plan.UntilDone = r.Name, false
	if err := r.writePlan(document.PlansOnly.ParseText("").AddPlan(plan)); err != nil {
		return err
	}
	return r.save()
}

// firstPlan is the user's plan, or one that has only the goal.
func (r *runner) firstPlan(ctx context.Context) (document.Plan, error) {
	if r.options.Plan == "" {
		r.Goal = r.user.Redact(strings.TrimSpace(r.options.Goal))
		plan := document.NewPlan(r.Goal, nil)
		// "To-do" is one word.
		plan.Name = document.NameFor(strings.ReplaceAll(title(r.Goal), "-", ""))
		return plan, nil
	}
	store := memory.Open(r.user)
	store.PlanName = r.options.Plan
	plan, err := store.Plan(ctx)
	r.Goal = cmp.Or(plan.Goal, plan.Name)
	return plan.Plan, cmp.Or(err, problems(plan.UnreadChecks()))
}

// work starts one agent after another, each for whatever the plan needs next.
func (r *runner) work(ctx context.Context) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	for {
		// The user may have edited it.
		plan, err := r.readPlan()
		if err != nil {
			return err
		}
		switch ready := plan.Ready(); {
		case len(plan.Steps) == 0:
			err = r.plan(ctx, plan)
		case len(ready) > 0:
			err = r.try(ctx, plan, ready[0])
		case !r.Reviewed && r.Commit != r.Base:
			err = r.review(ctx, plan)
		default:
			var ended bool
			if ended, err = r.finish(ctx, plan); ended {
				return err
			}
		}
		if err := cmp.Or(err, r.save()); err != nil {
			return err
		}
	}
}

func (r *runner) begin(phase, detail string) {
	r.phase = phase
	r.ui.Status(phase, "")
	r.ui.Note(phase + detail)
}

// note is for the user now, and for the reader of the report.
func (r *runner) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(r.Notes, text) {
		r.ui.Note(text)
		r.Notes = append(r.Notes, text)
	}
}

// problems is nil if there are none.
func problems(lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	return errors.New(strings.Join(lines, "\n"))
}
