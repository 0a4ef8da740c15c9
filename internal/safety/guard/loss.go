package guard

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// maxSourceFiles is how many files of source code one line may delete unasked.
const maxSourceFiles = 50

// gitSteps is what one call of git counts for.
const gitSteps = 500

// A loss is a file or a folder in the project whose content a line would take away.
type loss struct {
	path    string // resolved
	need    copyNeed
	deletes bool
	finding finding // what to ask, if there is no copy
}

// A copyNeed says how much a loss depends on a saved copy.
type copyNeed int

const (
	copyIfPossible  copyNeed = iota // it never asks: a log, or what a rule allows
	copyIfSaving                    // it asks only if a copy is tried and fails: an edit
	copyUnlessInGit                 // it asks unless there is a copy, ours or git's: data that is made again
	copyOrAsk
)

// lose records a loss, which is settled once the whole line is known.
func (c *call) lose(l loss, level severity, reason string) {
	f, stands := c.finding(level, reason)
	if !stands {
		f = finding{command: c.text()}
		l.need = copyIfPossible
	}
	l.finding = f
	switch {
	case c.inProject(l.path) && c.deferred == 0:
		c.losses = append(c.losses, l)
	case l.need == copyOrAsk:
		c.findings = append(c.findings, f)
	}
}

// lastingLosses drops the losses that a build makes good, and returns the rest.
func (e *evaluation) lastingLosses(ctx context.Context) []loss {
	return slices.DeleteFunc(e.losses, func(l loss) bool { return e.isRebuilt(ctx, l.path) })
}

// isRebuilt reports whether a path is in the output of a build, which git ignores.
func (e *evaluation) isRebuilt(ctx context.Context, path string) bool {
	dir, name, found := e.buildOutput(path)
	if !found || !e.isIgnored(ctx, dir, name) {
		return false
	}
	if dir == e.paths.Root+string(filepath.Separator) || policy.InList("caches", strings.TrimSuffix(name, "/")) {
		return true
	}
	// Where git ignores everything, data/target is not ignored for being a build's.
	return !e.isIgnored(ctx, dir, "any-other-name")
}

func (e *evaluation) isIgnored(ctx context.Context, dir, name string) bool {
	ignored, asked := e.ignored[dir+name]
	if !asked {
		ignored = e.spend(gitSteps) && worktree.Ignores(ctx, dir, name)
		e.ignored[dir+name] = ignored
	}
	return ignored
}

// buildOutput finds the first part of a path that is named as the output of a build.
// For a list of files it gives an example of their names.
func (e *evaluation) buildOutput(path string) (dir, name string, found bool) {
	if marked(path) {
		folder, pattern := listing(path)
		return folder, strings.ReplaceAll(pattern, "*", "x") + "/", policy.InList("caches", pattern)
	}
	dir = e.paths.Root + string(filepath.Separator)
	below, isBelow := strings.CutPrefix(path, dir)
	if !isBelow {
		return "", "", false // the folders above the project do not count
	}
	for name := range strings.SplitSeq(below, string(filepath.Separator)) {
		if policy.InList("caches", name) || policy.InList("rebuilt", name) {
			return dir, name, true
		}
		dir += name + string(filepath.Separator)
	}
	return "", "", false
}

// reportLosses turns losses into findings, where no copy will be made.
func (e *evaluation) reportLosses(ctx context.Context, losses []loss) {
	for _, l := range losses {
		isInGit := l.need == copyUnlessInGit && e.spend(gitSteps) && worktree.Blob(ctx, l.path) != ""
		if l.need >= copyUnlessInGit && !isInGit {
			e.findings = append(e.findings, l.finding)
		}
	}
}

// lossesToSave returns what to copy. What no copy makes good becomes a finding.
func (e *evaluation) lossesToSave(ctx context.Context, losses []loss) []Loss {
	var all []Loss
	sources := 0
	for _, l := range losses {
		paths, err := e.pathsOf(ctx, l)
		unsaved := l.finding.verdict()
		if l.need == copyIfPossible {
			unsaved, err = Verdict{Decision: Allow}, nil
		} else if l.deletes {
			sources += countSource(l.path)
			if err == nil && sources > maxSourceFiles {
				err = errors.New("that is much source code at once")
			}
		}
		if err != nil {
			e.reportUnsaved(l, ": "+err.Error())
			return nil
		}
		for _, path := range paths {
			all = append(all, Loss{path, unsaved})
		}
	}
	return all
}

func (e *evaluation) reportUnsaved(l loss, why string) {
	l.finding.reason += plain.Shorten(why, 300)
	e.findings = append(e.findings, l.finding)
}

var errSourceFolder = errors.New("that is a folder of source code")

// pathsOf lists what to copy for a loss, or says why a copy is not enough.
func (e *evaluation) pathsOf(ctx context.Context, l loss) ([]string, error) {
	if marked(l.path) && l.deletes {
		return nil, errors.New("the files are known only at run time")
	}
	if marked(l.path) {
		return e.listedFiles(ctx, l.path)
	}
	// The shell has listed the files of DIR/* apart, but they amount to the folder.
	folder := withoutFinalStar(l.path)
	if info, err := os.Lstat(folder); err == nil && info.IsDir() && l.need != copyIfPossible {
		if e.isSourceFolder(ctx, folder) {
			return nil, errSourceFolder
		}
	}
	if folder != l.path && !safefile.Exists(l.path) {
		return nil, nil // Windows refuses to look for a name with a star
	}
	return []string{l.path}, nil
}

// isSourceFolder tells the project's own folders from one that was made to try something out.
func (e *evaluation) isSourceFolder(ctx context.Context, folder string) bool {
	if entries, err := os.ReadDir(folder); err == nil && len(entries) == 0 {
		return false
	}
	isTopLevel := filepath.Dir(folder) == e.paths.Root
	if folder == e.paths.Root || isTopLevel && policy.InList("source-folders", filepath.Base(folder)) {
		return true
	}
	if !e.spend(gitSteps) {
		return true
	}
	tracked, err := worktree.TracksAny(ctx, folder)
	if err == nil {
		return tracked
	}
	return countSource(folder) > 0
}

func countSource(path string) int {
	extensions := policy.List("source-extensions")
	count, seen := 0, 0
	_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error {
		if slices.Contains(extensions, filepath.Ext(path)) {
			count++
		}
		if seen++; seen > maxListedFiles {
			return fs.SkipAll
		}
		return nil
	})
	return count
}
