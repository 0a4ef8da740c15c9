package scaffold

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/templates"
)

// Uninstall takes out what Init put in, and keeps all that the user wrote. The tools stay, for other projects.
func Uninstall(ctx context.Context, project *config.Project, dryRun bool) (*Report, error) {
	if _, err := os.Stat(project.Root); err != nil {
		return nil, err
	}
	git, record := newGitQuery(ctx, project), readReceipt(project.Root)
	plan := func() *draft { return planUninstall(project, git, record) }
	d := plan()
	switch {
	case d.err != nil:
		return nil, unchanged(d.err)
	case dryRun:
		return d.dryReport(nil, ""), nil
	case len(d.changes) == 0:
		return &Report{Text: fmt.Sprintf("Nothing of devinify's is in %s.\n", project.Root), Notes: d.notes}, nil
	}
	if err := d.apply(ctx, record, plan); err != nil {
		return nil, err
	}
	err := d.clearHistory(record)
	d.pruneFolders(record)
	text := fmt.Sprintf("%s\ndevinify is out of %s. The tools stay installed, for other projects.\n", d.changeList(), project.Root)
	return &Report{Text: text, Notes: d.notes, Err: err}, nil
}

func planUninstall(project *config.Project, git gitQuery, record *receipt) *draft {
	d := newDraft(project, git)
	if d.err != nil {
		return d
	}
	originals := record.originals(d)
	if d.pristine = originals != nil; d.pristine {
		for name, original := range originals {
			d.need(name).content = original
		}
		d.putGroup(ignoredLocals, d.localsStillIgnored())
		d.listChanges()
		return d
	}
	d.writeBlocks()
	d.writeHostFiles()
	d.putGroup(ignoredLocals, d.localsStillIgnored())
	d.putWhole(stateIgnore, stateIgnoreText, false)
	if len(d.stored.Hosts) > 0 {
		d.putWhole(envExample, templates.File("env.example"), false)
		lessons.dropEmpty(d.existing(d.stored.LessonsFile))
		plan.dropEmpty(d.existing(d.stored.PlanFile))
	}

	hosts, _ := host.Select(d.stored.Hosts)
	for _, h := range hosts {
		for _, name := range slices.Concat([]string{h.Rules, host.Agents}, h.Bridges, h.HookFiles(d.root)) {
			if !strings.HasSuffix(name, "/") {
				d.noteIfUnreadable(name)
			}
		}
	}
	for _, f := range d.memoryFiles(d.stored) {
		if doc := f.parseByName(); len(doc.ReadLessons()) > 0 || doc.HasPlan() {
			d.notef("Kept what you wrote in %s.", f.name)
		}
	}
	return d.finish()
}

// clearHistory removes the local history unless it holds something that the project does not.
func (d *draft) clearHistory(record *receipt) error {
	snapshots := countSnapshots(d.root)
	if snapshots == 0 || d.pristine && snapshots == record.Snapshots {
		return os.RemoveAll(filepath.Join(d.root, config.HistoryDir))
	}
	d.notef("Kept %s, which holds earlier versions of your text. Git ignores it; delete it if you do not need them.", config.HistoryDir)
	return os.RemoveAll(filepath.Join(d.root, receiptFile))
}
