package scaffold

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
)

const (
	gitignore    = ".gitignore"
	unionComment = "# devinify: branches that each add lessons merge without a conflict\n"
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
	// Up to 0.2, init gave the files of lessons a union merge, which loses text.
	unionMerges = lineGroup{".gitattributes", unionComment, func(index int, line string) bool {
		name, union := strings.CutSuffix(line, " merge=union")
		ofLessons := index == 0 && strings.HasPrefix(strings.TrimPrefix(name, `"`), "/")
		return union && (ofLessons || name == gitPattern(memory.ScopedFile) || name == gitPattern(memory.ArchiveFile))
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

// localsToIgnore are those that our lines ignore already, and those that git neither ignores nor tracks.
func (d *draft) localsToIgnore() (names []string) {
	text := d.existing(gitignore).text
	_, _, ours := ignoredLocals.find(text)
	for _, name := range localFiles() {
		if !slices.Contains(keyFiles, name) && !d.existing(name).exists {
			continue
		}
		_, _, listed := findLines(text, name+"\n")
		if slices.Contains(ours, name) || !listed && d.needsIgnoring(name) {
			names = append(names, name)
		}
	}
	return names
}

// localsStillIgnored are those of our lines that uninstall leaves, since they hide a file.
func (d *draft) localsStillIgnored() []string {
	f, _ := d.open(gitignore)
	_, _, kept := ignoredLocals.find(f.before.text)
	kept = slices.DeleteFunc(kept, func(name string) bool {
		if slices.Contains(keyFiles, name) {
			return !d.hasUntracked(name)
		}
		return d.pristine || !d.existing(name).exists
	})
	if len(kept) > 0 {
		d.notef("Git still ignores %s, which may hold keys.", listed(kept))
	}
	return kept
}

// hasUntracked reports whether a file of this name, which git does not track, is at any depth of the project.
func (d *draft) hasUntracked(base string) (found bool) {
	_ = fs.WalkDir(os.DirFS(d.root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == base && !d.tracked(name):
			found = true
			return fs.SkipAll
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		return nil
	})
	return found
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
func (d *draft) putGroup(g lineGroup, lines []string) {
	f := d.openIf(g.file, len(lines) > 0)
	if f == nil {
		return
	}
	start, end, old := g.find(f.text)
	if len(lines) > 0 && slices.Equal(old, lines) {
		return
	}
	if start < end {
		f.shrink(cutPart(f.text, start, end))
	}
	if len(lines) > 0 {
		f.set(appendPart(f.text, g.comment+strings.Join(lines, "\n")+"\n"))
	}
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
