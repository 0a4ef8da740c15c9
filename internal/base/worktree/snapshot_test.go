package worktree_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/base/worktree"
)

// repository is a user's project with a first commit.
type repository struct {
	*testkit.User
	t *testing.T
}

func newRepository(t *testing.T, files map[string]string) repository {
	t.Parallel()
	testkit.Need(t, "git")
	r := repository{testkit.NewUser(t, files), t}
	r.sh("git init -qb main && git add . && git commit -qm start")
	return r
}

func (r repository) sh(line string) { r.t.Helper(); r.OK("sh", "-c", line) }

func (r repository) tree() worktree.Tree {
	tree := worktree.Of(config.At(r.Dir))
	tree.Except = []string{"plan.md"}
	return tree
}

// changes runs a line, and expects it to change these files.
func (r repository) changes(line string, want ...string) {
	r.t.Helper()
	ctx, tree := r.t.Context(), r.tree()
	before := tree.Snapshot(ctx)
	r.sh(line)
	changes, err := tree.Diff(ctx, before, tree.Snapshot(ctx))
	if got := worktree.Names(changes); err != nil || !slices.Equal(got, want) {
		r.t.Errorf("%s: got %q, %v", line, got, err)
	}
}

func TestADiffFollowsContentAlone(t *testing.T) {
	r := newRepository(t, map[string]string{"a": "1", "sub/b": "2", ".gitignore": "ignored\n"})
	r.changes("echo 3 > a", "a")
	r.changes("echo 4 > a", "a")
	r.changes("echo 4 > a")
	r.changes("git mv a c", "a", "c")
	r.changes("touch ignored plan.md")
	r.changes("rm sub/b; ln -s c link; touch 'an empty one'", "an empty one", "link", "sub/b")
	r.changes("git add -A; git commit -qm more")
	r.changes("git rm -q --cached c")
	r.changes("git reset -q HEAD~")
	r.changes("echo 5 > d; git add d; git commit -qm d", "d")
	r.changes("git worktree add -q other")
}

func TestACommitThatConvertsLineEndsIsNoChange(t *testing.T) {
	r := newRepository(t, map[string]string{"a": "1"})
	r.changes(`git config core.autocrlf true; printf 'x\r\ny\r\n' > a`, "a")
	r.changes("git commit -qam crlf")
}

func TestAnEditInASubmoduleIsAChange(t *testing.T) {
	r := newRepository(t, map[string]string{".gitignore": "/origin", "origin/f": "1"})
	r.sh("(cd origin; git init -q; git add .; git commit -qm f); git -c protocol.file.allow=always submodule -q add ./origin lib; git commit -qm lib")
	r.changes("echo 2 > lib/f", "lib/f")
	r.changes("echo 3 > lib/f", "lib/f")
	r.changes("cd lib; git checkout -q f", "lib/f")
	r.changes("cd lib; git commit -q --allow-empty -m empty", "lib")
}

func TestWhereGitCannotAnswerTheFolderIsWalked(t *testing.T) {
	r := newRepository(t, map[string]string{"a": "1"})
	r.sh("echo damaged > .git/index")
	r.changes("echo 2 > a", "a")
	r.changes("true")
}

func TestWhatAPullBringsIsNotTheWork(t *testing.T) {
	r := newRepository(t, map[string]string{"theirs": "1", "mine": "1", "open": "1"})
	r.sh("git worktree add -qb team team; cd team; echo 2 > theirs; git commit -qam theirs")
	ctx, tree, began := t.Context(), r.tree(), time.Now().Add(time.Hour)
	base := tree.Snapshot(ctx)
	r.Env = append(r.Env, fmt.Sprintf("GIT_COMMITTER_DATE=@%d", began.Unix()))
	r.sh("echo 2 > mine; git commit -qam mine; git merge -q --no-edit team; echo 2 > open")
	changes, err := tree.Work(ctx, base, tree.Snapshot(ctx), began)
	if got := worktree.Names(changes); err != nil || !slices.Equal(got, []string{"mine", "open"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAKeptSnapshotHasTheFilesAsTheyWere(t *testing.T) {
	r := newRepository(t, map[string]string{"committed": "1"})
	r.sh("printf 1 > new; echo API_KEY=abcdefghijklmnop > .env")
	ctx, tree := t.Context(), r.tree()
	id, err := tree.KeepWithCopies(tree.Snapshot(ctx))
	testkit.Must(t, err)
	r.sh("rm new; echo 2 > committed; ! grep -rq abcdefghijklmnop .devinify")
	base, _ := tree.Kept(id)
	changes, err := tree.Diff(ctx, base, tree.Snapshot(ctx))
	if err != nil || len(changes) != 2 {
		t.Fatal(changes, err)
	}
	for _, change := range changes {
		if before, err := tree.Before(ctx, change); string(before) != "1" {
			t.Errorf("%s was %q, %v", change.Name, before, err)
		}
	}
}

func TestASnapshotRunsNoFilter(t *testing.T) {
	testkit.Need(t, "git")
	user := testkit.NewUser(t, map[string]string{"a": "1", ".gitattributes": "a filter=mine\n"})
	user.OK("git", "init", "-q")
	user.OK("git", "add", ".")
	user.OK("git", "config", "filter.mine.clean", "touch ran; cat")
	user.OK("git", "config", "filter.mine.required", "true")
	testkit.Write(t, user.Path("a"), "2")
	if s := worktree.Of(config.At(user.Dir)).Snapshot(t.Context()); s.Files["a"].ID == "" {
		t.Errorf("%+v", s)
	}
	if _, err := os.Stat(user.Path("ran")); err == nil {
		t.Error("the filter ran")
	}
}
