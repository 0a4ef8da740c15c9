package worktree

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
)

// A Change is a file that differs between two snapshots. An ID is empty where there is no such file.
type Change struct {
	Name          string
	Before, After string
}

// Names returns the files of changes.
func Names(changes []Change) []string {
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.Name
	}
	return names
}

// EmptyTree holds nothing. Git knows it without storing it.
const EmptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// Diff returns what differs between two snapshots, in the order of the names. Staging and committing are no change.
func (t Tree) Diff(ctx context.Context, from, to Snapshot) ([]Change, error) {
	changes := map[string]Change{}
	for _, files := range []map[string]Entry{from.Files, to.Files} {
		for name, entry := range files {
			changes[name] = Change{name, entry.Committed, entry.Committed}
		}
	}
	if from.Commit != to.Commit {
		fields, err := t.list(ctx, "diff-tree", "-z", "-r", "--no-renames", "--end-of-options",
			cmp.Or(from.Commit, EmptyTree), cmp.Or(to.Commit, EmptyTree))
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(fields, 2) {
			// Two modes and two IDs, and then the name.
			details, name := strings.Fields(pair[0]), pair[1]
			changes[name] = Change{name, blobID(details[2]), blobID(details[3])}
		}
	}
	var differing []Change
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		change := changes[name]
		if entry, found := from.Files[name]; found {
			change.Before = entry.ID
		}
		if entry, found := to.Files[name]; found {
			change.After = entry.ID
		}
		if !Same(change.Before, change.After) && !t.skips(name) {
			differing = append(differing, change)
		}
	}
	return differing, nil
}

// Work is Diff without the files that only a pull or a switch of branch has changed since the time began.
func (t Tree) Work(ctx context.Context, from, to Snapshot, began time.Time) ([]Change, error) {
	changes, err := t.Diff(ctx, from, to)
	if err != nil || from.Commit == to.Commit || began.IsZero() {
		return changes, err
	}
	moves, _ := t.list(ctx, "log", "-z", "--walk-reflogs", "--format=%H %gs", fmt.Sprintf("--since=@%d", began.Unix()-1))
	var own []string
	for _, move := range moves {
		if commit, how, _ := strings.Cut(move, " "); isCommit(how) {
			own = append(own, commit)
		}
	}
	if len(own) == len(moves) {
		return changes, nil
	}
	committed := map[string]bool{}
	for batch := range slices.Chunk(own, MaxArguments) {
		names, err := t.list(ctx, append([]string{"show", "-z", "--format=", "--name-only", "--no-renames"}, batch...)...)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			committed[name] = true
		}
	}
	return slices.DeleteFunc(changes, func(change Change) bool {
		_, wasUncommitted := from.Files[change.Name]
		_, isUncommitted := to.Files[change.Name]
		return !wasUncommitted && !isUncommitted && !committed[change.Name]
	}), nil
}

// isCommit reads the reflog's account of a move of HEAD.
func isCommit(how string) bool {
	action, _, _ := strings.Cut(how, ":")
	return !plain.ContainsAny(action, "pull", "merge", "rebase", "checkout", "reset", "clone")
}

// Stored returns those of some contents that git has, by their IDs. It asks only once, which Before does for each.
func (t Tree) Stored(ctx context.Context, ids []string) map[string]string {
	t.input = strings.NewReader(strings.Join(ids, "\n"))
	rest, _ := t.Git(ctx, "cat-file", "--batch")
	contents := map[string]string{}
	for rest != "" {
		var header, id string
		var size int
		header, rest, _ = strings.Cut(rest, "\n")
		if _, err := fmt.Sscanf(header, "%s %s %d", &id, new(string), &size); err == nil {
			contents[id], rest = rest[:size], rest[size+1:]
		}
	}
	return contents
}

// Before returns a changed file as it was, from the copy that Keep made or else from git.
func (t Tree) Before(ctx context.Context, change Change) ([]byte, error) {
	if change.Before == "" {
		return nil, nil
	}
	if content := t.kept.Read(change.Before); content != nil {
		return content, nil
	}
	// The file may be a submodule's.
	top, _ := config.GitRoot(filepath.Dir(t.Path(change.Name)))
	inner := Tree{Root: cmp.Or(top, t.Root)}
	// With no filters left, this gives only the line ends that a checkout would.
	content, err := inner.WithoutFilters(ctx).Git(ctx, "cat-file", "--filters", "--path="+inner.Name(t.Path(change.Name)),
		"--end-of-options", change.Before)
	if err != nil {
		return nil, fmt.Errorf("there is no copy of %s as it was", change.Name)
	}
	return []byte(content), nil
}
