package guard

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

const (
	maxSourceFiles  = 50       // that one line may delete unasked
	maxOptionalCopy = 20 << 20 // larger logs and compiled files would push the copies that matter out of the store
	maxWalked       = 200_000  // folder entries, for one loss
	maxListedFiles  = 20_000   // that are compared with git's
	maxListedCopies = 200      // above this, the listed files that git has are left to it
	maxGitCalls     = 200      // for one line
)

// A loss is a file, a folder or a list of files whose content the line would take away.
type loss struct {
	path    string
	need    need
	deletes bool
	finding finding // what to ask, if there is no copy
}

// A need says how much a loss depends on a saved copy.
type need int

const (
	optional  need = iota // it never asks: a log, or what a rule allows
	attempted             // it asks only if a copy is tried and fails: an edit
	required              // it asks unless there is a copy
)

// lose records a loss, which is settled once the whole line is known.
func (c *command) lose(l loss, level severity, reason string) {
	var stands bool
	if l.finding, stands = c.finding(level, reason); !stands || c.disposable {
		l.need = optional
	}
	if c.inProject(l.path) && !c.stored {
		c.losses = append(c.losses, l)
	} else if l.need == required {
		c.findings = append(c.findings, l.finding)
	}
}

// loseContent records that what is in a file is replaced.
func (c *command) loseContent(name string, need need) {
	path := c.resolve(name)
	reason := "throws away what is in " + c.show(path)
	if filepath.Ext(path) == ".log" {
		need = optional
	}
	if shell.IsList(path) {
		c.lose(loss{path: path, need: need, deletes: need == required}, byArgument, reason)
		return
	}
	paths := c.origins(path)
	if strings.Contains(path, shell.SomeNumber) {
		// run$i.txt may be any of the files that have a number there.
		paths, _ = filepath.Glob(strings.ReplaceAll(path, shell.SomeNumber, "[0-9]*"))
		need = optional
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		hasContent := err == nil && info.Mode().IsRegular() && info.Size() > 0
		if hasContent && (need > optional || info.Size() <= maxOptionalCopy) && !c.isScratch(path) {
			c.lose(loss{path: path, need: need}, byArgument, reason)
		}
	}
}

// loseLink records the replacing of a symbolic link, which never asks.
func (c *command) loseLink(name string) {
	if path := c.entry(name); isLink(path) {
		c.lose(loss{path: path}, byArgument, "")
	}
}

// discard records the loss of all that is at a name.
func (c *command) discard(name string, level severity, reason string) {
	path := c.entry(name)
	isThere := func(path string) bool { return shell.IsList(path) || safefile.Taken(withoutFinalStar(path)) }
	// What is there now may not be what the command will find.
	isOwnGlob := c.Program.Has(policy.Globs) && strings.ContainsAny(name, "*?[{!:")
	isUncertain := isOwnGlob || c.indirect || c.stored || strings.Contains(path, shell.SomeNumber) ||
		c.unstashed && !c.exists(name)
	if !c.isKnown(path) || strings.Contains(path, tempName) {
		return
	}
	if isUncertain {
		c.note(level, reason)
		return
	}
	for _, path := range c.origins(path) {
		isLogOrScript := policy.InList("logs", filepath.Base(path)) || languageOf(path) != ""
		isThrowAway := c.isScratch(path) && isLogOrScript && !c.isFolder(path)
		if isThere(path) && !isThrowAway {
			c.lose(loss{path: path, need: required, deletes: true}, level, reason)
		}
	}
}

// settleLosses returns what to copy if the caller saves copies. A loss that stays unprotected becomes a finding.
func (in *inspection) settleLosses(ctx context.Context, saves bool) []Loss {
	repo := &repository{disk: &in.disk, ignored: map[string]bool{}}
	var all []Loss
	sources := 0
	for _, l := range in.losses {
		if !saves && l.need != required || repo.isRebuilt(ctx, l.path) {
			continue
		}
		if !saves {
			in.findings = append(in.findings, l.finding)
			break
		}
		paths, err := repo.pathsToCopy(ctx, l)
		unsaved := l.finding.verdict()
		if l.need == optional {
			unsaved, err = Verdict{Decision: Allow}, nil
		} else if l.deletes && err == nil {
			if sources += countSource(l.path); sources > maxSourceFiles {
				err = errors.New("that is much source code at once")
			}
		}
		if err != nil {
			l.finding.reason += ": " + err.Error()
			in.findings = append(in.findings, l.finding)
			return nil
		}
		for _, path := range paths {
			all = append(all, Loss{path, unsaved})
		}
	}
	return all
}

// A repository answers what only git knows of the project's files.
type repository struct {
	*disk
	ignored map[string]bool
}

func (r *repository) isIgnored(ctx context.Context, dir, name string) bool {
	if _, asked := r.ignored[dir+name]; !asked && len(r.ignored) < maxGitCalls {
		r.ignored[dir+name] = worktree.Ignores(ctx, dir, name)
	}
	return r.ignored[dir+name]
}

// isRebuilt reports whether a path is in the output of a build, which git ignores.
func (r *repository) isRebuilt(ctx context.Context, path string) bool {
	if folder, pattern := listing(path); shell.IsList(path) {
		return policy.InList("caches", pattern) && r.isIgnored(ctx, folder, strings.ReplaceAll(pattern, "*", "x")+"/")
	}
	dir := r.Root
	for name := range strings.SplitSeq(filepath.ToSlash(path[len(r.Root):]), "/") {
		isCache := policy.InList("caches", name)
		if isCache || policy.InList("rebuilt", name) {
			// Where git ignores everything, data/target is not ignored for being a build's.
			return r.isIgnored(ctx, dir, name) && (isCache || dir == r.Root || !r.isIgnored(ctx, dir, "any-other-name"))
		}
		dir = filepath.Join(dir, name)
	}
	return false
}

// pathsToCopy lists what to copy for a loss, or says why a copy is not enough.
func (r *repository) pathsToCopy(ctx context.Context, l loss) ([]string, error) {
	folder := withoutFinalStar(l.path)
	switch {
	case shell.IsList(l.path) && l.deletes:
		return nil, errors.New("the files are known only at run time")
	case shell.IsList(l.path):
		return r.listedFiles(ctx, l.path)
	case l.need != optional && !isLink(folder) && r.isSourceFolder(ctx, folder):
		return nil, errors.New("that is a folder of source code")
	case folder != l.path:
		return nil, nil // the shell has listed the files of DIR/* apart
	}
	return []string{l.path}, nil
}

// isSourceFolder tells the project's own folders from one that was made to try something out.
func (r *repository) isSourceFolder(ctx context.Context, folder string) bool {
	if entries, _ := os.ReadDir(folder); len(entries) == 0 {
		return false
	}
	if folder == r.Root || filepath.Dir(folder) == r.Root && policy.InList("source-folders", filepath.Base(folder)) {
		return true
	}
	tracked, err := worktree.TracksAny(ctx, folder)
	return tracked || err != nil && countSource(folder) > 0
}

// walk visits the entries below a path, and fails if there are too many. What cannot be listed is left out.
func walk(root string, visit func(path string, entry fs.DirEntry) error) error {
	seen := 0
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if seen++; seen > maxWalked {
			return errTooMany
		}
		if err != nil {
			return nil //nolint:nilerr // the command cannot list it either
		}
		return visit(path, entry)
	})
}

var errTooMany = errors.New("there are too many files to copy: name a smaller folder")

func countSource(root string) (count int) {
	_ = walk(root, func(path string, _ fs.DirEntry) error {
		if policy.InList("source-extensions", filepath.Ext(path)) {
			count++
		}
		return nil
	})
	return count
}

// listedFiles returns every file that a list from find, grep or git could name, but for
// build output. It stands in for the files that `find ... | xargs sed -i` will edit.
func (r *repository) listedFiles(ctx context.Context, list string) ([]string, error) {
	folder, pattern := listing(list)
	var names []string
	err := walk(folder, func(path string, entry fs.DirEntry) error {
		name := entry.Name()
		isSkipped := name == ".git" || name == config.StateDirName || policy.InList("caches", name)
		switch {
		case len(names) > maxListedFiles:
			return errTooMany
		case entry.IsDir() && (isSkipped || r.isRebuilt(ctx, path)):
			return fs.SkipDir
		case entry.Type()&^fs.ModeSymlink == 0 && matchesName(pattern, path):
			names = append(names, filepath.ToSlash(path[len(r.Root)+1:]))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(names) > maxListedCopies {
		inGit := worktree.Blobs(ctx, r.Root, names...)
		names = slices.DeleteFunc(names, func(name string) bool { return inGit[name] != "" })
	}
	for i, name := range names {
		names[i] = filepath.Join(r.Root, name)
	}
	return names, nil
}
