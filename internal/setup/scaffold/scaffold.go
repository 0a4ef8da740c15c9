// Package scaffold sets a project up for its IDE agents, and takes that back.
//
// The choices give a wanted state. A draft, which is the project's files in
// memory, is edited into that state. Where it then differs from the disk it is
// written or printed, so a dry run and a real one are the same code. Uninstall
// makes the same edits with no host chosen. While every file is still as init
// left it, a receipt gives them back instead.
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

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
	"github.com/devinify/devinify/templates"
)

const (
	envExample      = ".env.example"
	stateIgnore     = config.StateDirName + "/" + gitignore
	stateIgnoreText = "# Earlier lessons and plans, local to this checkout.\n/history/\n"
)

// Options say how to run Init. A choice that is left out stays as it is remembered.
type Options struct {
	Hosts                 []string
	LessonsFile, PlanFile string
	Switches              map[string]bool // by their names in config.toml

	Check   string // a command to add as the project's own check
	BinDir  string // empty for the default
	DryRun  bool
	Version string // of the running devinify

	SkillTexts func() []Skill // called only for a project that has chosen skills
}

// Pending returns the files that a bare init would change, and its notes.
func Pending(ctx context.Context, project *config.Project, opts Options) (names, notes []string, err error) {
	d := planInit(project, newGitQuery(ctx, project), opts)
	if d.err != nil {
		return nil, nil, d.err
	}
	for _, f := range d.changes {
		names = append(names, f.realName)
	}
	return names, d.notes, nil
}

// Init brings the project to the wanted state and installs the tools.
func Init(ctx context.Context, project *config.Project, opts Options) (*Report, error) {
	git := newGitQuery(ctx, project)
	plan := func() *draft { return planInit(project, git, opts) }
	d := plan()
	if d.err != nil {
		return nil, unchanged(d.err)
	}
	tools, err := binaries.Plan(ctx, opts.BinDir, opts.Version)
	if err == nil && !opts.DryRun {
		err = tools.Apply()
	}
	if err != nil {
		return nil, unchanged(err)
	}
	if opts.DryRun {
		return d.dryReport(tools, opts.Check), nil
	}

	// A login shell can be slow, so it is asked while the files are written.
	loginNotes := make(chan []string, 1)
	go func(choices wanted) { loginNotes <- choices.reachLoginShell(ctx) }(d.wanted)

	record, snapshots := readReceipt(d.root), countSnapshots(d.root)
	if err := d.apply(ctx, record, plan); err != nil {
		return nil, err
	}
	if len(d.changes) > 0 {
		// The project is set up whether or not history can be written; the next command that needs it says so.
		_ = memory.Open(project).Record(ctx)
		_ = d.updateReceipt(snapshots)
	}
	d.notes = append(d.notes, <-loginNotes...)
	return d.initReport(ctx, tools, opts.Check), nil
}

func planInit(project *config.Project, git gitQuery, opts Options) *draft {
	d := newDraft(project, git)
	if info, err := os.Stat(project.Root); err == nil && !info.IsDir() {
		d.err = fmt.Errorf("%s is not a folder", project.Root)
	}
	if d.err == nil {
		d.err = d.decide(opts)
	}
	if d.err != nil {
		return d
	}
	d.writeBlocks()
	d.placeSection(lessons, d.lessonsFrom, d.LessonsFile)
	d.placeSection(plan, d.planFrom, d.PlanFile)
	d.writeHostFiles()
	d.putGroup(ignoredLocals, d.localsToIgnore())
	d.putWhole(envExample, templates.File("env.example"), true)
	d.putWhole(stateIgnore, stateIgnoreText, true)
	d.notePythonTools()
	d.offerLessonFiles()
	return d.finish()
}

// finish makes the edits that init and uninstall share, and lists the changes.
func (d *draft) finish() *draft {
	var localPlan []string
	if d.LocalPlan {
		localPlan = []string{gitPattern(d.PlanFile)}
	}
	d.putGroup(ignoredPlan, localPlan)
	d.putGroup(unionMerges, nil)
	d.writeDevcontainer()
	d.writeSettings()
	d.listChanges()
	return d
}

func unchanged(err error) error { return fmt.Errorf("%w\nNothing in the project was changed", err) }
