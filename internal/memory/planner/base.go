package planner

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/testside"
)

// A base is the files that some work began with, and how they have changed since.
type base struct {
	plan string // whose work it is; empty for the conversation's
	work memory.Work

	commit  string
	known   bool // false with neither a commit nor a snapshot, when every file counts as changed
	changes []worktree.Change
	files   testside.Files
}

// baseOf falls back on the last commit where history or git has lost the work's own base.
func (a *audit) baseOf(ctx context.Context, plan string, work memory.Work) *base {
	from, isKept := a.tree.Kept(work.Snapshot)
	if !isKept {
		from = worktree.Snapshot{Commit: cmp.Or(work.Base, a.now.Commit)}
	}
	changes, err := a.tree.Work(ctx, from, a.now, work.Began)
	if err != nil {
		from, isKept = worktree.Snapshot{Commit: a.now.Commit}, false
		changes, _ = a.tree.Diff(ctx, from, a.now)
	}
	return &base{plan, work, from.Commit, isKept || from.Commit != "", changes, a.filesOf(ctx, changes)}
}

// filesOf reads each file once, and git's old texts all at once.
func (a *audit) filesOf(ctx context.Context, changes []worktree.Change) testside.Files {
	now := remembering(func(name string) string { return readText(a.tree.Root, name) })
	byName := map[string]worktree.Change{}
	for _, change := range changes {
		byName[change.Name] = change
	}
	stored := sync.OnceValue(func() map[string]string {
		var ids []string
		for _, change := range changes {
			if change.Before != "" && (change.After == "" || now(change.Name) != "") {
				ids = append(ids, change.Before)
			}
		}
		return a.tree.Stored(ctx, ids)
	})
	return testside.Files{Now: now, Before: remembering(func(name string) string {
		change, isChanged := byName[name]
		switch {
		case !isChanged:
		case change.Before == "":
			return ""
		case stored()[change.Before] != "":
			return stored()[change.Before]
		case change.After == "" || now(name) != "":
			if content, err := a.tree.Before(ctx, change); err == nil {
				return string(content)
			}
		}
		// With no copy to compare with, nothing in the file can be called new.
		return now(name)
	})}
}

func remembering(read func(name string) string) func(string) string {
	texts := map[string]string{}
	return func(name string) string {
		if _, isRead := texts[name]; !isRead {
			texts[name] = read(name)
		}
		return texts[name]
	}
}

// readText returns a file's text, or nothing for one that is large or not text.
func readText(root, name string) string {
	content, _ := safefile.ReadSmall(filepath.Join(root, name), 4<<20)
	if slices.Contains(content, 0) {
		return ""
	}
	return string(content)
}

// The variables that give a check the base's commit, and a file that lists the changed paths.
const (
	BaseVariable    = "DEVINIFY_BASE"
	ChangedVariable = "DEVINIFY_CHANGED"
)

// environment tells a check what has changed. The list is in the project, where a sandbox shows it too.
func (a *audit) environment(c claim) (env []string, remove func()) {
	env = []string{BaseVariable + "=" + c.base.commit}
	dir, err := a.project().Local("").Make()
	if err != nil {
		dir = os.TempDir()
	}
	list, err := os.CreateTemp(dir, "changed-*.txt")
	if err != nil {
		return env, func() {}
	}
	var lines strings.Builder
	for _, name := range a.tree.Below(c.check.Dir, worktree.Names(c.base.changes)...) {
		lines.WriteString(name + "\n")
	}
	// A list that is cut short fails the check that reads it.
	_, _ = list.WriteString(lines.String())
	_ = list.Close()
	return append(env, ChangedVariable+"="+filepath.ToSlash(list.Name())), func() { _ = os.Remove(list.Name()) }
}
