package scaffold

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/memory"
)

// Uninstall takes out what Init put in, and keeps all that the user wrote. The tools stay, for other projects.
func Uninstall(ctx context.Context, project *config.Project, dryRun bool) (*Report, error) {
	if _, err := os.Stat(project.Root); err != nil {
		return nil, err
	}
	record := readReceipt(project.Root)
	replan := func() (*run, error) { return planUninstall(ctx, project, record) }
	r, err := replan()
	if err != nil {
		return nil, unchanged(err)
	}
	if dryRun || len(r.changes) == 0 {
		return r.report(dryRun), nil
	}
	if _, err := r.apply(ctx, replan); err != nil {
		return nil, err
	}
	err = errors.Join(r.tendContainerBinary(), r.clearHistory(record))
	r.pruneAfterDeletes(record)
	return r.report(false), err
}

func planUninstall(ctx context.Context, project *config.Project, record *receipt) (*run, error) {
	d, err := newDraft(project, newGitQuery(ctx, project))
	if err != nil {
		return nil, err
	}
	stored, err := project.Config()
	if err != nil {
		return nil, err
	}
	r := &run{project: project, draft: d}
	if record != nil {
		d.openAll(stored, record)
		r.pristine = record.restore(d)
	}
	if err := d.uninstall(stored, record); err != nil {
		return nil, err
	}
	hosts, _ := host.Select(stored.Hosts)
	for _, h := range hosts {
		for _, name := range slices.Concat([]string{h.Rules, host.Agents}, h.Bridges, hookFiles(d.root, h)) {
			d.noteIfUnreadable(name)
		}
	}
	for _, f := range d.memoryFiles(stored) {
		if doc := f.parseByName(); len(doc.ReadLessons()) > 0 || doc.HasPlan() {
			d.notef("Kept what you wrote in %s.", f.name)
		}
	}
	r.changes, err = d.changes()
	return r, err
}

// openAll reads into the draft each file that init can have written.
func (d *draft) openAll(stored config.ProjectConfig, record *receipt) {
	names := append(memory.Files(stored), configFile, envExample, gitignore, gitattributes, stateIgnore)
	names = append(names, d.containerFiles()...)
	for _, pair := range featureFiles {
		names = append(names, featureDir+"/"+pair[0])
	}
	for _, h := range host.All() {
		names = append(names, h.MCPFile(d.root))
		names = append(names, hookFiles(d.root, h)...)
	}
	// An earlier init may have had other files for the sections.
	for name := range record.Files {
		if markdownName(name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		d.existing(name)
	}
}

// clearHistory removes the local history unless it holds something that the project does not.
func (r *run) clearHistory(record *receipt) error {
	history := filepath.Join(r.draft.root, config.HistoryDir)
	snapshots := countSnapshots(r.draft.root)
	if snapshots == 0 || r.pristine && snapshots == record.Snapshots {
		return os.RemoveAll(history)
	}
	r.draft.notef("Kept %s, which holds earlier versions of your text. Git ignores it; delete it if you do not need them.", config.HistoryDir)
	if err := os.Remove(filepath.Join(r.draft.root, receiptFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (r *run) pruneAfterDeletes(record *receipt) {
	for _, c := range r.changes {
		if !c.file.exists {
			pruneFolders(c.file.path, record.keptFolder(r.draft.root, c.Name))
		}
	}
}
