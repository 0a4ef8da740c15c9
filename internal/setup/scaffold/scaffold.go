// Package scaffold sets a project up for its IDE agents, and takes that back.
//
// The choices give a wanted state. A draft, which is the project's files in
// memory, is edited into that state; where it then differs from the disk there
// is a Change. Changes are applied or printed, so a dry run and a real one are
// the same code. Uninstalling is wanting nothing, helped by a receipt.
//
// The package promises that
//
//   - only devinify's own block, sections and entries change, and no other byte;
//   - text that a user wrote inside the block goes to history before it is replaced;
//   - a file that cannot be handled stops the run before anything is written;
//   - a second run changes nothing.
package scaffold

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

// Options say how to run Init.
type Options struct {
	Choices
	BinDir  string // empty for the default
	DryRun  bool
	Version string // of the running devinify

	SkillTexts func() []Skill // called only for a project that has chosen skills
}

// Pending returns the changes that a bare init would make to the project's files, and its notes.
func Pending(ctx context.Context, project *config.Project, opts Options) ([]Change, []string, error) {
	run, err := planInit(project, newGitQuery(ctx, project), opts)
	if err != nil {
		return nil, nil, err
	}
	return run.changes, run.draft.notes, nil
}

// run is a worked-out init or uninstall.
type run struct {
	project *config.Project
	draft   *draft
	changes []Change

	wanted          wanted
	containerBinary *binaries.Step
	pristine        bool // for uninstall: every file is as init left it
}

func planInit(project *config.Project, git gitQuery, opts Options) (*run, error) {
	if info, err := os.Stat(project.Root); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", project.Root)
	}
	d, err := newDraft(project, git)
	if err != nil {
		return nil, err
	}
	if _, err := d.open(configFile); err != nil {
		return nil, err
	}
	r := &run{project: project, draft: d}
	r.wanted, err = d.decide(project, opts)
	if err != nil {
		return nil, err
	}
	if err := d.install(r.wanted); err != nil {
		return nil, err
	}
	if r.wanted.Devcontainer {
		r.containerBinary, err = d.containerBinary()
		if err != nil {
			return nil, err
		}
	}
	r.changes, err = d.changes()
	return r, err
}

// Init brings the project to the wanted state and installs the tools.
func Init(ctx context.Context, project *config.Project, opts Options) (*Report, error) {
	r, err := planInit(project, newGitQuery(ctx, project), opts)
	if err != nil {
		return nil, unchanged(err)
	}
	tools, err := binaries.Plan(ctx, opts.BinDir, opts.Version)
	if err != nil {
		return nil, unchanged(err)
	}
	if !opts.DryRun {
		if err := tools.Apply(); err != nil {
			return nil, unchanged(err)
		}
		if err := r.applyInit(ctx, opts); err != nil {
			return nil, err
		}
		if err := r.tendContainerBinary(); err != nil {
			return nil, err
		}
		r.pruneAfterDeletes(readReceipt(r.draft.root))
		r.noteUnloadedRules()
	}
	report := r.report(opts.DryRun)
	report.addTools(tools)
	return report, nil
}

func (r *run) applyInit(ctx context.Context, opts Options) error {
	if len(r.changes) == 0 {
		return nil
	}
	root := r.draft.root
	snapshots, stateFolder := countSnapshots(root), existingFolder(filepath.Join(root, configFile))
	staged, err := r.apply(ctx, func() (*run, error) { return planInit(r.project, r.draft.git, opts) })
	if err != nil || len(r.changes) == 0 {
		return err
	}
	// The project is set up whether or not history can be written; the next command that needs it says so.
	_ = memory.Open(r.project).Record(ctx)

	record, first := readReceipt(root), !slices.ContainsFunc(r.draft.files, heldBlock)
	if first {
		record = newReceipt(root)
	} else if record == nil {
		return nil
	}
	if snapshots != record.Snapshots {
		record.Snapshots = -1
	}
	// The lock made the folder before staging could see that it was missing.
	staged.folders[r.draft.names[configFile]] = stateFolder
	record.record(r.draft, staged, first)
	if err := record.write(root); err != nil {
		r.draft.notef("`devinify uninstall` will work, but perhaps not byte for byte: %v", err)
	}
	return nil
}

// apply makes the changes under the project's lock. The lock is a file, which a
// run that fails must not leave behind: so a run is worked out once without it,
// and again, by replan, when no other process can change the files.
func (r *run) apply(ctx context.Context, replan func() (*run, error)) (s *staging, err error) {
	history := filepath.Join(r.draft.root, config.HistoryDir)
	if folder := existingFolder(history); !safefile.Taken(history) {
		defer func() {
			if err != nil && countSnapshots(r.draft.root) == 0 {
				_ = os.RemoveAll(history)
				pruneFolders(history, folder)
			}
		}()
	}
	unlock, err := r.project.Lock(ctx)
	if err != nil {
		return nil, unchanged(err)
	}
	defer unlock()
	fresh, err := replan()
	if err != nil {
		return nil, unchanged(err)
	}
	*r = *fresh
	r.removeLeftovers()
	s, err = stage(r.changes)
	defer s.discard()
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		err = r.saveTexts()
	}
	if err != nil {
		return s, unchanged(err)
	}
	return s, s.commit()
}

// removeLeftovers drops what a killed run had staged.
func (r *run) removeLeftovers() {
	folders := map[string]bool{}
	for _, f := range r.draft.files {
		folders[filepath.Dir(f.path)] = true
	}
	for folder := range folders {
		safefile.Sweep(folder)
	}
}

func (r *run) saveTexts() error {
	for _, saved := range r.draft.saved {
		path, err := memory.SaveInstructions(r.project, saved.from, saved.text)
		if err != nil {
			return err
		}
		r.draft.notef("%s: %s is saved in history, as %s.", saved.from, saved.what, path)
	}
	r.draft.saved = nil
	return nil
}

func (r *run) noteUnloadedRules() {
	for _, h := range r.wanted.hosts {
		rules := r.draft.names[h.RulesFile(r.draft.root, r.wanted.hosts)]
		isRules := func(name string) bool {
			f, _ := r.draft.open(name)
			return f == rules
		}
		if !slices.ContainsFunc(h.Loaded(r.draft.root), isRules) {
			r.draft.notef("%s will not load %s: `devinify doctor` says why.", h.Title, r.draft.relative(rules.path))
		}
	}
}

func unchanged(err error) error { return fmt.Errorf("%w\nNothing in the project was changed", err) }
