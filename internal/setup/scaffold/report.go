package scaffold

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

// Report is what a run did, or would do.
type Report struct {
	Text  string // a summary, or the diff of a dry run
	Notes []string
	Next  string // what the user can do now, to show last
	Err   error  // what could not be done, though the project's files are in place
}

// dryReport has no tools after uninstall.
func (d *draft) dryReport(tools *binaries.Installation, check string) *Report {
	report := &Report{}
	for _, f := range d.changes {
		report.Text += udiff.Unified(f.before.label("a/"+f.realName), f.label("b/"+f.realName), f.before.text, f.text)
	}
	for _, saved := range d.saved {
		d.notef("%s: %s would be saved in history.", saved.from, saved.what)
	}
	if check != "" {
		d.notef("Would add the check `%s` as a lesson.", check)
	} else if len(d.changes) == 0 {
		d.notef("No file of the project would change.")
	}
	if tools != nil {
		if len(tools.Steps) > 0 {
			d.notef("Would install %s.", installed(tools))
		}
		d.notes = append(d.notes, tools.Advice()...)
	}
	report.Notes = d.notes
	return report
}

func (c content) label(name string) string {
	if !c.exists {
		return "/dev/null"
	}
	return name
}

func (d *draft) changeList() (list string) {
	for _, f := range d.changes {
		verb := "updated"
		if !f.before.exists {
			verb = "created"
		} else if !f.exists {
			verb = "deleted"
		}
		list += fmt.Sprintf("%-9s %s\n", verb, f.realName)
	}
	return list
}

// initReport finishes init with what needs the files and the tools in place, and tells of it all.
func (d *draft) initReport(ctx context.Context, tools *binaries.Installation, check string) *Report {
	report := &Report{Text: d.changeList()}
	if len(tools.Steps) > 0 {
		report.Text += "installed " + installed(tools) + "\n"
	}
	var titles, allow, loaded []string
	for _, h := range d.hosts {
		titles = append(titles, h.Title)
		allow = append(allow, fmt.Sprintf("  %s: %s\n", h.Title, h.Allow))
		files, rules := h.Loaded(d.root), d.need(h.RulesFile(d.root, d.hosts)).realName
		if !host.Includes(d.root, files, rules) {
			d.notef("%s will not load %s: `devinify doctor` says why.", h.Title, rules)
		}
		loaded = append(loaded, files...)
	}
	status := "\nSet up for %s.\n"
	if report.Text == "" && check == "" {
		status = "Already set up for %s: nothing changed.\n"
	}
	local := ""
	if d.LocalPlan {
		local = ", which git ignores"
	}
	report.Text += fmt.Sprintf(status+`Lessons are in %s: edit them by hand at any time. The plan is in %s%s.

So that the tools run without prompts and with network, allow each TOOL of %s:
%s
Check it all with `+"`devinify doctor`.\n",
		listed(titles), d.LessonsFile, d.PlanFile, local, listed(binaries.Names), strings.Join(allow, ""))

	report.Next, report.Err = d.addOrSuggestCheck(ctx, check)
	report.Next += d.suggestLessons(loaded)
	report.Notes = slices.Concat(d.notes, tools.Advice())
	if len(tools.Foreign) > 0 {
		report.Err = fmt.Errorf("left %s alone: another program has that name, so the rules would call it in place of ours.\n"+
			"All else is fine. Remove that program, or run `devinify init --bin-dir DIR` with a folder that is earlier on PATH",
			listed(tools.Foreign))
	}
	return report
}

func installed(tools *binaries.Installation) string {
	var names []string
	for _, step := range tools.Steps {
		names = append(names, filepath.Base(step.Path))
	}
	return listed(names) + " in " + tools.Dir
}

func listed(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
