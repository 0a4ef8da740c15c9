package planner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory/testside"
)

// errNoComparison means that a check does not pass in a copy of the project, whichever tests that has.
var errNoComparison = errors.New("does not run in a temporary copy")

// runOldTests runs a check that has passed once more, in a copy of the project in which changes are undone.
func (a *audit) runOldTests(ctx context.Context, c claim, changes []worktree.Change, env []string) error {
	if !a.hadTests(ctx, changes) {
		return nil
	}
	old, err := a.runInCopy(ctx, c, changes, env)
	// The old tests have nothing to say about a check that selects only new ones.
	if err == nil && (old.err == nil || old.noTests) {
		return nil
	}
	if err == nil {
		var fresh result
		fresh, err = a.runInCopy(ctx, c, nil, env)
		if err == nil && fresh.err == nil {
			return old.err
		}
	}
	return errors.Join(errNoComparison, err)
}

// hadTests does not hold for a project whose first tests are these changes.
func (a *audit) hadTests(ctx context.Context, changes []worktree.Change) bool {
	if slices.ContainsFunc(changes, func(change worktree.Change) bool { return change.Before != "" }) {
		return true
	}
	names, err := a.tree.Files(ctx)
	added := worktree.Names(changes)
	return err != nil || slices.ContainsFunc(names, func(name string) bool { return testside.IsTest(name) && !slices.Contains(added, name) })
}

func (a *audit) runInCopy(ctx context.Context, c claim, undone []worktree.Change, env []string) (result, error) {
	copied, err := a.tree.Copy(ctx)
	if copied.Root != "" {
		defer func() { _ = os.RemoveAll(filepath.Dir(copied.Root)) }()
	}
	if err != nil {
		return result{}, err
	}
	// Through a root, no link in the copy can lead a write into the project.
	root, err := os.OpenRoot(copied.Root)
	if err != nil {
		return result{}, err
	}
	defer root.Close()
	for _, change := range undone {
		if err := a.undo(ctx, root, change); err != nil {
			return result{}, err
		}
	}
	// A check such as "make generate && git diff --exit-code" must not see the old tests as changes.
	for names := range slices.Chunk(worktree.Names(undone), worktree.MaxArguments) {
		_, _ = copied.WithoutFilters(ctx).Git(ctx, append([]string{"update-index", "--add", "--remove", "--info-only", "--"}, names...)...)
	}
	launch := Launch{Dir: copied.Path(a.tree.Name(c.check.Dir)), Copy: copied.Root}
	// A check that starts with "cd /the/project" would go straight back to the new tests.
	c.check.Line = a.tree.Redirect(c.check.Line, copied)
	return a.launch(ctx, c.check, launch, slices.Concat(env, keepApart)), nil
}

// keepApart stops uv and pnpm from installing the copy over the project's dependencies, and
// cargo from leaving the old tests in a shared build folder, where it would take them for the new.
var keepApart = []string{"UV_NO_SYNC=1", "pnpm_config_verify_deps_before_run=false", "CARGO_TARGET_DIR=target"}

func (a *audit) undo(ctx context.Context, root *os.Root, change worktree.Change) error {
	name := filepath.FromSlash(change.Name)
	if err := root.RemoveAll(name); err != nil || change.Before == "" {
		return err
	}
	content, err := a.tree.Before(ctx, change)
	if err != nil {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	// It may be a script, and its mode is not kept.
	return root.WriteFile(name, content, 0o777)
}
