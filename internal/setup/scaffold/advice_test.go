package scaffold_test

import (
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/setup/scaffold"
)

func TestTheLikelyTestCommand(t *testing.T) {
	const scripted = `{"scripts": {"test": "eslint . && jest"}}`
	for _, c := range []struct {
		files map[string]string
		want  string
	}{
		{nil, ""},
		{map[string]string{"package.json": scripted}, "npm test"},
		{map[string]string{"package.json": scripted, "yarn.lock": ""}, "yarn test"},
		{map[string]string{"package.json": `{"scripts": {"test": "echo start && jest"}}`}, "npm test"},
		{map[string]string{"package.json": `{"scripts": {"build": "tsc"}}`, "go.mod": ""}, "go test ./..."},
		{map[string]string{"Makefile": "all:\r\ntest: all\r\n", "Cargo.toml": ""}, "make test"},
		{map[string]string{"Makefile": "test := 1\n", "Cargo.toml": ""}, "cargo test"},
		{map[string]string{"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""}, "uv run pytest"},
		{map[string]string{"pyproject.toml": "[project]"}, ""},
		{map[string]string{"conftest.py": "", ".venv/bin/pytest": ""}, ".venv/bin/python -m pytest"},
		{map[string]string{"package.json": `{"scripts": {"test": "echo no tests yet"}}`}, ""},
		{map[string]string{"package.json": `{"scripts": {"test": "exit 0"}}`}, ""},
		{map[string]string{"package.json": `{"scripts": {"test": "echo \"unit\"; vitest"}}`}, "npm test"},
	} {
		if got := scaffold.TestCommand(testkit.Tree(t, c.files)); got != c.want {
			t.Errorf("%v: got %q, want %q", c.files, got, c.want)
		}
	}
}
