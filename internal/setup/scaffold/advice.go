package scaffold

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// testSigns give the command that runs a project's tests, if a file is there and matches. The first counts.
var testSigns = []struct{ files, pattern, command string }{
	{"Makefile GNUmakefile", `(?m)^test\s*:([^=]|$)`, "make test"},
	{"package.json", `(?s)"scripts".*"test"\s*:\s*"`, "npm test"},
	{"go.mod", "", "go test ./..."},
	{"Cargo.toml", "", "cargo test"},
	{"pytest.ini conftest.py tests/conftest.py", "", "pytest"},
	{"pyproject.toml setup.cfg tox.ini requirements.txt requirements-dev.txt", "pytest", "pytest"},
	{"manage.py", "", "python manage.py test"},
	{"gradlew", "", "./gradlew test"},
	{"pom.xml", "", "mvn test"},
	{".rspec", "", "bundle exec rspec"},
	{"mix.exs", "", "mix test"},
}

// noTests matches a script in package.json that only prints or exits, as the one that npm init writes.
const noTests = `"test"\s*:\s*"(echo (\\.|[^"\\&;])*)?[&; ]*(exit \d|true)?"`

// runners change a command where a file shows another package manager, or an environment that is not on PATH.
var runners = []struct{ command, file, instead string }{
	{"npm test", "pnpm-lock.yaml", "pnpm test"},
	{"npm test", "yarn.lock", "yarn test"},
	{"npm test", "bun.lock", "bun run test"},
	{"pytest", "uv.lock", "uv run pytest"},
	{"pytest", "poetry.lock", "poetry run pytest"},
	{"pytest", ".venv/bin/pytest", ".venv/bin/python -m pytest"},
	{"pytest", "venv/bin/pytest", "venv/bin/python -m pytest"},
}

// TestCommand returns the command that is likely to run the tests of the project at root, or "". It runs nothing.
func TestCommand(root string) string {
	for _, sign := range testSigns {
		shows := func(name string) bool {
			text, err := safefile.ReadSmall(filepath.Join(root, name), maxFileBytes)
			return err == nil && regexp.MustCompile(sign.pattern).Match(text) && !regexp.MustCompile(noTests).Match(text)
		}
		if !slices.ContainsFunc(strings.Fields(sign.files), shows) {
			continue
		}
		for _, runner := range runners {
			if runner.command == sign.command && safefile.Exists(filepath.Join(root, runner.file)) {
				return runner.instead
			}
		}
		return sign.command
	}
	return ""
}

// addOrSuggestCheck adds the check as a lesson. With none, it offers the likely one to a project that has no check yet.
func (d *draft) addOrSuggestCheck(ctx context.Context, check string) (string, error) {
	if check != "" {
		lesson := memory.NewLesson{Text: "The project's own check must pass before work is done"}
		lesson.Checks = []string{check}
		report, err := memory.Open(d.project).AddLesson(ctx, lesson)
		return "\n" + strings.TrimSpace(report) + "\n", err
	}
	command := TestCommand(d.root)
	hasCheck := func(lesson document.Lesson) bool {
		_, clauses, _ := document.SplitClauses(lesson.Text)
		return len(clauses.Checks) > 0 && len(clauses.Paths) == 0
	}
	holdsCheck := func(f *file) bool { return slices.ContainsFunc(f.parseByName().ReadLessons(), hasCheck) }
	if command == "" || slices.ContainsFunc(d.memoryFiles(d.ProjectConfig), holdsCheck) {
		return "", nil
	}
	return fmt.Sprintf("\nSo that no agent calls its work done while your tests fail, run this in the project:\n  devinify init --check '%s'\n", command), nil
}

// A line of prose has a few words, and is no heading, import or comment.
const prose = `(?m)(^|\r)[ \t]*[^#@<\s].*(\pL\pZ\pL|\p{Han})`

// suggestLessons gives a sentence for the agent if the user keeps rules in prose in any of the files.
func (d *draft) suggestLessons(loaded []string) string {
	var names []string
	for _, name := range loaded {
		rest := d.outsideBlock(name)
		lessons.cut(rest, anySection)
		plan.cut(rest, anySection)
		if regexp.MustCompile(prose).MatchString(rest.text) && !slices.Contains(names, rest.realName) {
			names = append(names, rest.realName)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("\nYour own rules can be enforced too. Give your agent this sentence:\n"+
		"  Read `devinify lesson --help`, then add a lesson with a clause for each rule in %s that one can enforce.\n", plain.Some(names, 3))
}

// The scripts of devin.cursorrules that our tools replace.
const pythonTools = `(web_scraper|search_engine|llm_api|plan_exec_llm)\.py|screenshot_utils|from (tools\.)?llm_api import`

func (d *draft) notePythonTools() {
	pattern := regexp.MustCompile(pythonTools)
	for _, f := range d.memoryFiles(d.ProjectConfig) {
		var numbers []string
		for line := range f.parse().Lines() {
			if pattern.MatchString(line.Text) {
				numbers = append(numbers, strconv.Itoa(line.Number))
			}
		}
		if len(numbers) > 0 {
			d.notef("%s still calls the old Python tools (line %s). Delete those instructions, which compete with the new ones.",
				f.name, plain.Some(numbers, 8))
		}
	}
}

// offerLessonFiles speaks only at the first init, since keeping such a file apart is a fair choice.
func (d *draft) offerLessonFiles() {
	for _, usual := range []string{"LESSONS.md", "tasks/lessons.md", ".cursor/rules/lessons.mdc"} {
		name := d.sectionName(usual)
		if len(d.stored.Hosts) == 0 && name != d.LessonsFile && safefile.Taken(filepath.Join(d.root, name)) {
			d.notef("%s is not read. To keep the lessons there, run `devinify init --lessons-file %[1]s`.", name)
		}
	}
}
