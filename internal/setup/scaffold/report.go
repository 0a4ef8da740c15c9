package scaffold

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

// Report is what a run did, or would do.
type Report struct {
	Notes []string

	run    *run
	dryRun bool
	tools  *binaries.Installation // nil after uninstall
}

func (r *run) report(dryRun bool) *Report {
	for _, saved := range r.draft.saved {
		r.draft.notef("%s: %s would be saved in history.", saved.from, saved.what)
	}
	report := &Report{Notes: r.draft.notes, run: r, dryRun: dryRun}
	if dryRun && len(r.changes) == 0 {
		report.Notes = append(report.Notes, "No file of the project would change.")
	}
	return report
}

// addTools tells of the installation.
func (r *Report) addTools(tools *binaries.Installation) {
	r.tools = tools
	if r.dryRun && len(tools.Steps) > 0 {
		r.Notes = append(r.Notes, "Would install "+r.installed()+".")
	}
	r.Notes = append(r.Notes, tools.Advice()...)
}

func (r *Report) installed() string {
	var names []string
	for _, step := range r.tools.Steps {
		names = append(names, filepath.Base(step.Path))
	}
	return listed(names) + " in " + r.tools.Dir
}

// Err is not nil if the project is set up but a tool could not be installed.
func (r *Report) Err() error {
	if r.tools == nil || len(r.tools.Foreign) == 0 {
		return nil
	}
	return fmt.Errorf("left %s alone: another program has that name, so the rules would call it in place of ours.\n"+
		"All else is fine. Remove that program, or run `devinify init --bin-dir DIR` with a folder that is earlier on PATH", listed(r.tools.Foreign))
}

// String is the diff of a dry run, or the summary of a real one.
func (r *Report) String() string {
	var out strings.Builder
	if r.dryRun {
		for _, c := range r.run.changes {
			out.WriteString(c.Diff())
		}
		return out.String()
	}
	for _, c := range r.run.changes {
		fmt.Fprintf(&out, "%-9s %s\n", c.Verb()+"d", c.Name)
	}
	switch {
	case r.tools != nil:
		r.summarise(&out)
	case len(r.run.changes) == 0:
		fmt.Fprintf(&out, "Nothing of devinify's is in %s.\n", r.run.project.Root)
	default:
		fmt.Fprintf(&out, "\ndevinify is out of %s. The tools stay installed, for other projects.\n", r.run.project.Root)
	}
	return out.String()
}

func (r *Report) summarise(out *strings.Builder) {
	w := r.run.wanted
	if len(r.tools.Steps) > 0 {
		fmt.Fprintf(out, "installed %s\n", r.installed())
	}
	var titles []string
	for _, h := range w.hosts {
		titles = append(titles, h.Title)
	}
	if out.Len() == 0 {
		fmt.Fprintf(out, "Already set up for %s: nothing changed.\n", listed(titles))
	} else {
		fmt.Fprintf(out, "\nSet up for %s.\n", listed(titles))
	}
	local := ""
	if w.LocalPlan {
		local = ", which git ignores"
	}
	fmt.Fprintf(out, "Lessons are in %s: edit them by hand at any time. The plan is in %s%s.\n", w.LessonsFile, w.PlanFile, local)
	fmt.Fprintf(out, "\nSo that the tools run without prompts and with network, allow each TOOL of %s:\n", listed(binaries.Names))
	for _, h := range w.hosts {
		fmt.Fprintf(out, "  %s: %s\n", h.Title, h.Allow)
	}
	out.WriteString("\nCheck it all with `devinify doctor`.\n")
}

func listed(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
