package worktree_test

import (
	"os"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/base/worktree"
)

func TestAFingerprintFollowsContentAlone(t *testing.T) {
	testkit.Need(t, "git")
	user := testkit.NewUser(t, map[string]string{"a": "1", "sub/b": "2", ".gitignore": "ignored\n"})
	user.OK("git", "init", "-q")
	write := func(name, text string) func() { return func() { testkit.Write(t, user.Path(name), text) } }
	git := func(args ...string) func() { return func() { user.OK("git", args...) } }
	take := func() string {
		fingerprint, err := worktree.Of(config.At(user.Path("sub"))).Fingerprint(t.Context(), []string{user.Path("plan.md")})
		testkit.Must(t, err)
		return fingerprint
	}
	before := take()
	for i, c := range []struct {
		do      func()
		changes bool
	}{
		{git("add", "."), false},
		{git("commit", "-qm", "start"), false},
		{write("a", "3"), true},
		{write("a", "4"), true},
		{write("a", "4"), false},
		{git("mv", "a", "c"), true},
		{write("ignored", "x"), false},
		{write("plan.md", "x"), false},
		{func() { testkit.Must(t, os.Remove(user.Path("sub/b"))) }, true},
		{git("commit", "-qam", "more"), false},
		{git("rm", "-q", "--cached", "c"), false},
	} {
		c.do()
		after := take()
		if (after != before) != c.changes {
			t.Errorf("action %d: %s became %s", i, before, after)
		}
		before = after
	}
}

func TestAFingerprintRunsNoFilter(t *testing.T) {
	testkit.Need(t, "git")
	user := testkit.NewUser(t, map[string]string{"a": "1", ".gitattributes": "a filter=mine\n"})
	user.OK("git", "init", "-q")
	user.OK("git", "add", ".")
	user.OK("git", "config", "filter.mine.clean", "touch ran; cat")
	user.OK("git", "config", "filter.mine.required", "true")
	testkit.Write(t, user.Path("a"), "2")
	_, err := worktree.Of(config.At(user.Dir)).Fingerprint(t.Context(), nil)
	testkit.Must(t, err)
	if _, err := os.Stat(user.Path("ran")); err == nil {
		t.Error("the filter ran")
	}
}
