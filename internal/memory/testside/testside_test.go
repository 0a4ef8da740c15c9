package testside_test

import (
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory/testside"
)

func TestATestIsKnownByItsName(t *testing.T) {
	for names, want := range map[string]bool{
		"a_test.go test_a.py src/a.test.ts a.spec.js spec/a.rb src/FooTest.java x/testdata/in.txt __snapshots__/a.snap": true,
		"conftest.py tox.ini web/vitest.config.mts .mocharc.yml login.flow":                                             true,
		"latest.go contest/a.py src/attest.ts docs/testing.md openapi-spec.md vite.config.ts":                           false,
	} {
		for name := range strings.FieldsSeq(names) {
			if testside.IsTest(name) != want {
				t.Errorf("%s: want %t", name, want)
			}
		}
	}
}

func TestWhatIsOnAChecksTestSide(t *testing.T) {
	const scripts = `{"version":"1","scripts":{"lint":"eslint .","test":"npm run unit","unit":"jest"}}`
	for _, c := range []struct {
		check, name, before, now string
		want                     bool
	}{
		{"npm test", "package.json", scripts, strings.Replace(scripts, "jest", "true", 1), true},
		{"npm test", "package.json", scripts, strings.Replace(scripts, `"1"`, `"2"`, 1), false},
		{"npm test --workspaces", "package.json", `{"workspaces":["a","b"]}`, `{"workspaces":["a"]}`, true},
		{"pnpm -r test", "pnpm-workspace.yaml", "packages: [a, b]", "packages: [a]", true},
		{"npm run lint", "package.json", scripts, strings.Replace(scripts, "eslint .", "true", 1), true},
		{"sh ci.sh", "ci.sh", "pytest", "true", true},
		{"node cli.js --help | grep usage", "cli.js", "a", "b", false},

		// A check that names a new test could not have run before.
		{"pytest", "tests/test_a.py", "", "a", true},
		{"pytest tests/test_a.py", "tests/test_a.py", "", "a", false},
		{"pytest tests/test_a.py", "tests/test_a.py", "a", "b", true},
		{"python -m unittest tests.test_a", "tests/test_a.py", "", "a", false},
		{"python -m unittest tests.test_a.A.test_b", "tests/test_a.py", "a", "def test_b", false},
		{"python -m unittest tests.test_a.A.test_b", "tests/test_a.py", "def test_b", "def test_b: pass", true},

		// To a search or a linter, tests are work like any other.
		{"! grep -rq unittest tests", "tests/test_a.py", "a", "b", false},
		{`test $(grep -c 'a|b' tests/test_a.py) -ge 2`, "tests/test_a.py", "a", "b", false},
		{"uv run ruff check . && cd web && npm run lint", "tests/test_a.py", "a", "b", false},
		{"go vet ./... && go test ./...", "a_test.go", "a", "b", true},
		{`test "$(./run)" = ok`, "tests/a.txt", "a", "b", true},
		{"bun test", "a.test.ts", "a", "b", true},
	} {
		only := func(text string) func(string) string {
			return func(name string) string { return map[string]string{c.name: text}[name] }
		}
		changes := []worktree.Change{{Name: c.name, Before: c.before, After: c.now}}
		got := testside.Changed(".", c.check, changes, testside.Files{Before: only(c.before), Now: only(c.now)})
		if (len(got) > 0) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
