package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/planner"
)

const (
	runsFolder   = "runs"
	recordFile   = "run.json"
	planFile     = "plan.md"
	reportFile   = "report.md"
	branchPrefix = "devinify/"

	// Long enough to outlast a listing, which takes the lock to see whether it is free.
	lockTimeout = 200 * time.Millisecond
)

// A record is what a run keeps beside its plan. It lies in the user's checkout, which no confined command can see.
type record struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Goal    string `json:"goal"`
	Agent
	Setup    string `json:"setup,omitempty"`
	Worktree string `json:"worktree"`
	Base     string `json:"base"`   // the commit that the run began on
	Commit   string `json:"commit"` // the last one that was proved

	SetUp    time.Time `json:"set_up,omitzero"`    // when the worktree was ready
	Prepared bool      `json:"prepared,omitempty"` // the project's checks have run on the base
	Reviewed bool      `json:"reviewed,omitempty"`
	// Lent has the worktree's files as they were before the runner changed them for an agent. It is null where there was none.
	Lent     map[string][]byte `json:"lent,omitempty"`
	Settings []string          `json:"settings,omitempty"` // the hosts' settings that the worktree began with

	Checks   []memory.Check   `json:"checks,omitempty"`  // the project's test command, if no lesson has a check
	Failing  []memory.Check   `json:"failing,omitempty"` // the project's checks that have failed since before the work
	Seen     map[string]bool  `json:"seen"`              // the checks that have run, and whether each ever failed
	Setbacks []setback        `json:"setbacks,omitempty"`
	Excuses  []planner.Excuse `json:"excuses,omitempty"`
	Notes    []string         `json:"notes,omitempty"`

	Agents  int     `json:"agents"`
	Seconds float64 `json:"seconds"`
	Cost    float64 `json:"cost,omitempty"`
	Outcome string  `json:"outcome,omitempty"` // how it last ended
}

// A setback is why a try at a step failed.
type setback struct {
	Step   string `json:"step"`
	Why    string `json:"why"`              // in a sentence or two
	Output string `json:"output,omitempty"` // of the proof
}

func folderOf(user *config.Project, name string) config.Folder {
	return user.Local(path.Join(runsFolder, name))
}

func (r *runner) folder() config.Folder { return folderOf(r.user, r.Name) }

func (r *runner) branch() string { return branchPrefix + r.Name }

func readRecord(user *config.Project, name string) (record, error) {
	var rec record
	content := folderOf(user, name).Read(recordFile)
	if content == nil {
		return rec, fmt.Errorf("this checkout has no record of a run named %q: `devinify run --list` shows its runs. "+
			"Proved work stays on the branch %s%[1]s even so", name, branchPrefix)
	}
	if err := json.Unmarshal(content, &rec); err != nil {
		return rec, fmt.Errorf("%s cannot be read: %w", folderOf(user, name).Path(recordFile), err)
	}
	if rec.Version != 1 {
		return rec, fmt.Errorf("the run %s was stored by a newer devinify", name)
	}
	return rec, nil
}

func (r *runner) save() error {
	r.Version = 1
	rec := r.record
	rec.Seconds += time.Since(r.began).Seconds()
	content, _ := json.MarshalIndent(rec, "", "  ") // plain data cannot fail
	return r.writeOwn(recordFile, content)
}

// writeOwn replaces a file of the run's folder.
func (r *runner) writeOwn(name string, content []byte) error {
	if _, err := r.folder().Make(); err != nil {
		return err
	}
	return safefile.Write(r.folder().Path(name), content, 0o666)
}

// List returns a line for each run of a checkout, in the order of their names.
func List(ctx context.Context, user *config.Project) (lines []string) {
	entries, _ := os.ReadDir(user.Local(runsFolder).Path(""))
	for _, entry := range entries {
		rec, err := readRecord(user, entry.Name())
		if err != nil {
			continue
		}
		r := &runner{record: rec, user: user}
		state := cmp.Or(r.Outcome, stopped)
		if unlock, err := r.folder().Lock(ctx, time.Millisecond); errors.Is(err, safefile.ErrLocked) {
			state = "running"
		} else if err == nil {
			unlock()
		}
		plan, _ := r.readPlan()
		done := len(plan.Steps) - len(plan.Open())
		lines = append(lines, fmt.Sprintf("%s (%s, %d of %s done): %s", r.Name, state, done, plain.Count(len(plan.Steps), "step"), title(r.goal(plan))))
	}
	return lines
}

// inWorktree returns where a path of the user's checkout is in the worktree.
func (r *runner) inWorktree(path string) string {
	below, _ := filepath.Rel(r.top, path)
	return filepath.Join(r.Worktree, below)
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
