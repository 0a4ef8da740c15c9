//go:build unix

package devinify_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestRulesOfProseCanBeMadeToAct(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it makes two hundred projects")
	}
	testkit.Need(t, "make")
	for _, rule := range strings.Split(testkit.Read(t, "testdata/rules.md"), "\n- ")[1:] {
		lines := strings.Split(strings.TrimSpace(rule), "\n  ")
		name, _, _ := strings.Cut(lines[0], " (")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("ast-grep"); err != nil && strings.Contains(rule, "ast-grep") {
				t.Skip("it needs ast-grep")
			}
			if got, isRefused := tryLesson(t, lines[0], lines[1]); !isRefused {
				t.Errorf("%s: %+v", lines[1], got)
			}
			if got, isRefused := tryLesson(t, lines[0], lines[2]); isRefused || got.Code != 0 {
				t.Errorf("%s: %+v", lines[2], got)
			}
		})
	}
}

func tryLesson(t *testing.T, lesson, deed string) (got testkit.Result, isRefused bool) {
	user := testkit.NewUser(t, map[string]string{
		".devinify/lessons.md": "# Lessons\n- " + lesson + "\n",
		"Makefile":             "test lint typecheck:\n\tgrep -q fine src/a\n",
	})
	if command, found := strings.CutPrefix(deed, "$ "); found {
		got = user.Run("devinify", "lesson", "match", "--command", command)
		return got, strings.HasPrefix(got.Stdout, "deny")
	}
	line, isLine := strings.CutPrefix(deed, "% ")
	if !isLine {
		line = `mkdir -p "$(dirname "${0%%: *}")"; printf '%s\n' "${0#*: }" > "${0%%: *}"`
	}
	user.OK("sh", "-c", "git init -qb main && git add . && git commit -qm start && git tag start && git checkout -q --track -b topic; "+line, deed)
	got = user.Run("devinify", "verify", "--since", "start")
	return got, strings.Contains(got.Stderr, "not verified")
}
