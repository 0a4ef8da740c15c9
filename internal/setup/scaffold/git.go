package scaffold

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
)

const (
	gitignore     = ".gitignore"
	gitattributes = ".gitattributes"
	unionMerge    = " merge=union"
)

// keyFiles are where people are told to put their keys.
var keyFiles = []string{".env", ".env.local"}

// lineGroup is a comment of ours in one of git's files, with the lines that follow it.
type lineGroup struct {
	file, comment string
	owns          func(index int, line string) bool // since users add lines of their own below ours
}

var (
	ignoredPlan = lineGroup{gitignore, "# devinify init --local-plan\n", func(index int, line string) bool {
		return index == 0 && strings.HasPrefix(line, "/")
	}}
	ignoredLocals = lineGroup{gitignore, "# devinify: keys and settings that stay on this machine\n", func(_ int, line string) bool {
		return slices.Contains(localFiles(), line)
	}}
	mergedLessons = lineGroup{gitattributes, "# devinify: branches that each add lessons merge without a conflict\n", func(index int, line string) bool {
		return index < 3 && strings.HasSuffix(line, unionMerge)
	}}
)

// localFiles lists all that init may have git ignore, but for the plan.
func localFiles() []string {
	names := slices.Clone(keyFiles)
	for _, h := range host.All() {
		if h.Hooks.LocalFile != "" {
			names = append(names, h.Hooks.LocalFile)
		}
	}
	return names
}

// writeGitFiles keeps keys and local files out of git, and lets lessons merge.
func (d *draft) writeGitFiles(w wanted) error {
	var plan []string
	if w.LocalPlan {
		plan = []string{gitPattern(w.PlanFile)}
	}
	if err := d.putGroup(ignoredPlan, plan); err != nil {
		return err
	}
	if err := d.putGroup(ignoredLocals, d.localsToIgnore()); err != nil {
		return err
	}
	var merged []string
	for _, name := range []string{d.relative(d.names[w.LessonsFile].path), memory.ScopedFile, memory.ArchiveFile} {
		pattern := gitPattern(name)
		if strings.ContainsAny(pattern, ` "`) {
			pattern = strconv.Quote(pattern)
		}
		if !slices.Contains(merged, pattern+unionMerge) {
			merged = append(merged, pattern+unionMerge)
		}
	}
	return d.putGroup(mergedLessons, merged)
}

// localsToIgnore are those that our lines ignore already, and those that git neither ignores nor tracks.
func (d *draft) localsToIgnore() []string {
	text := ""
	if f, ok := d.existing(gitignore); ok {
		text = f.text
	}
	_, _, ours := ignoredLocals.find(text)
	var names []string
	for _, name := range localFiles() {
		if f := d.names[name]; !slices.Contains(keyFiles, name) && (f == nil || !f.exists) {
			continue
		}
		_, _, listed := findLines(text, name+"\n")
		if slices.Contains(ours, name) || !listed && d.needsIgnoring(name) {
			names = append(names, name)
		}
	}
	return names
}

// clearGitFiles takes our lines out, but for those that hide a file which has come or changed since init.
func (d *draft) clearGitFiles(record *receipt) error {
	var kept []string
	if f, err := d.open(gitignore); err == nil {
		_, _, kept = ignoredLocals.find(f.before.text)
	}
	kept = slices.DeleteFunc(kept, func(name string) bool {
		if !slices.Contains(keyFiles, name) {
			_, remains := d.existing(name)
			return !remains
		}
		found, _ := readContent(filepath.Join(d.root, name))
		return !found.exists || record != nil && record.KeyFiles[name] == found.sum()
	})
	if len(kept) > 0 {
		d.notef("Git still ignores %s, which may hold keys.", listed(kept))
	}
	return errors.Join(d.putGroup(ignoredPlan, nil), d.putGroup(ignoredLocals, kept), d.putGroup(mergedLessons, nil))
}

// find returns the group's span in text, which is empty if it is not there, and its lines.
func (g lineGroup) find(text string) (start, end int, lines []string) {
	start, end, found := findLines(text, g.comment)
	if !found {
		return 0, 0, nil
	}
	for line := range strings.Lines(text[end:]) {
		if !g.owns(len(lines), strings.TrimSpace(line)) {
			break
		}
		lines = append(lines, strings.TrimSpace(line))
		end += len(line)
	}
	return start, end, lines
}

// putGroup gives the group these lines, or with none takes it out.
func (d *draft) putGroup(g lineGroup, lines []string) error {
	f, err := d.openIf(g.file, len(lines) > 0)
	if f == nil {
		return err
	}
	start, end, old := g.find(f.text)
	if start < end && len(lines) > 0 && slices.Equal(old, lines) {
		return nil
	}
	if start < end {
		f.shrink(cutPart(f.text, start, end))
	}
	part := g.comment + strings.Join(lines, "\n") + "\n"
	switch {
	case len(lines) == 0:
	case g.file == gitattributes && words(f.text) != "":
		// The last line that matches counts, and that should be the user's.
		f.set(prependPart(f.text, part))
	default:
		f.set(appendPart(f.text, part))
	}
	return nil
}

// gitPattern matches one file of the project.
func gitPattern(name string) string {
	return "/" + strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`).Replace(name)
}

// gitQuery returns the lines that a git command prints, or none if it fails.
type gitQuery func(args ...string) []string

// newGitQuery remembers its answers, since a run is worked out twice and git is the slowest part of it.
func newGitQuery(ctx context.Context, project *config.Project) gitQuery {
	_, inGit := project.GitRoot()
	answers := map[string][]string{}
	return func(args ...string) []string {
		key := strings.Join(args, "\x00")
		if _, known := answers[key]; !known && inGit {
			output, _ := project.Git(ctx, args...).Output()
			answers[key] = strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
		}
		return answers[key]
	}
}

func (d *draft) tracked(name string) bool { return d.trackedAs("", name) }

func (d *draft) trackedAsLink(name string) bool { return d.trackedAs("120000 ", name) }

func (d *draft) trackedAs(mode, name string) bool {
	entries := d.git("ls-files", "--stage", "--", ":(literal)"+name)
	return len(entries) > 0 && strings.HasPrefix(entries[0], mode)
}

// needsIgnoring reports whether git neither ignores nor tracks one of localFiles.
func (d *draft) needsIgnoring(name string) bool {
	ignored := d.git(append([]string{"check-ignore", "--"}, localFiles()...)...)
	if slices.Contains(ignored, name) {
		return false
	}
	return !safefile.Taken(filepath.Join(d.root, name)) || !d.tracked(name)
}
