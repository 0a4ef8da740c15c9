//go:build unix

package devinify_test

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

// Each commit is held to the tests of its parent, in the packages whose tests it changed.
func TestFewOfOurOwnCommitsNeedAReason(t *testing.T) {
	commits := os.Getenv("DEVINIFY_COMMITS")
	if commits == "" {
		t.Skip("it builds every commit; set DEVINIFY_COMMITS to a range, such as HEAD~36..HEAD")
	}
	user := testkit.NewUser(t, nil)
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		folder, err := exec.Command("go", "env", name).Output()
		testkit.Must(t, err)
		user.Env = append(user.Env, name+"="+strings.TrimSpace(string(folder)))
	}
	user.Env = append(user.Env, "GOFLAGS=-trimpath", "GOPROXY=off")
	user.OK("git", "clone", "-q", testkit.Root(t), ".")
	passed, flagged := 0, 0
	for commit := range strings.FieldsSeq(user.OK("git", "rev-list", "--reverse", "--abbrev-commit", commits)) {
		user.OK("git", "checkout", "-qf", commit)
		check := "true"
		if packages := testedPackages(user); len(packages) > 0 {
			check = "go test -short -vet=off " + strings.Join(packages, " ")
		}
		testkit.Write(t, user.Path(".devinify", "lessons.md"), "# Lessons\n- Tests pass (check: `"+check+"`)\n")
		got := user.Run("devinify", "verify", "--since", "HEAD~")
		if strings.Contains(got.Stderr, "--reason") || strings.Contains(got.Stdout, "--reason") {
			flagged++
		} else if got.Code == 0 {
			passed++
		}
		t.Logf("%s: %.1500s", commit, got.Stdout)
	}
	t.Logf("%d commits passed, and %d need a reason", passed, flagged)
	if flagged*100 > (passed+flagged)*15 {
		t.Error("that is over 15%")
	}
}

func testedPackages(user *testkit.User) (packages []string) {
	for name := range strings.FieldsSeq(user.OK("git", "diff", "--name-only", "HEAD~", "--", "*_test.go", "*/testdata/*")) {
		inPackage, _, _ := strings.Cut(name, "testdata/")
		if _, err := os.Stat(user.Path(path.Dir(inPackage))); err == nil {
			packages = append(packages, "./"+path.Dir(inPackage))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(packages)))
}
