package sandbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

var everydayProject = map[string]string{
	".gitignore":            "node_modules\n.env\n__pycache__\n",
	".env.example":          "PORT=3000\nAPI_BASE_URL=http://localhost:3000\nSECRET_KEY=changeme\n",
	".vscode/settings.json": `{"editor.tabSize":2,"git.path":"git"}`,
	".claude/settings.json": `{"permissions":{"allow":["Bash(ls)"]}}`,
	".mcp.json":             `{"mcpServers":{}}`,
	".cursor/rules/a.mdc":   "---\nalwaysApply: true\n---\nBe brief.\n",
	".husky/pre-commit":     "true\n",
	".github/workflows/a":   "on: push\n",
	"AGENTS.md":             "# Rules\n",
	"Makefile":              "-include .env\nall: app\n\t@echo built $(DB_NAME)\napp: main.c\n\tgcc -o app main.c\nclean:\n\trm -f app\n",
	"main.c":                "int main(void) { return 3; }\n",
	"package.json":          `{"name":"app","version":"1.0.0","scripts":{"test":"node --test","build":"node build.js"}}`,
	"build.js":              `const fs = require("fs"); fs.rmSync("dist", {recursive: true, force: true}); fs.cpSync("src", "dist", {recursive: true})`,
	"format.js": `const fs = require("fs");
		for (const name of fs.readdirSync(".", {recursive: true}).filter(name => name.endsWith("package.json")))
			fs.writeFileSync(name, JSON.stringify(JSON.parse(fs.readFileSync(name)), null, 2) + "\n")`,
	"a.test.js":        `require("node:test")("adds", () => require("assert").equal(1 + 1, 2))`,
	"lib/package.json": `{"name":"lib","version":"1.0.0"}`,
	"test_a.py":        "import tempfile, unittest\nclass T(unittest.TestCase):\n    def test(self): tempfile.TemporaryFile().close()\n",
	"src/a.txt":        "one\ntwo\n",
	"data.txt":         "b\na\nb\n",
}

// On the branch topic, a teammate has changed a rule and a source file.
const everydayHistory = `git init -q -b main && git add -A && git commit -qm start && git switch -qc topic &&
	echo 'Be kind.' > .cursor/rules/b.mdc && echo three >> src/a.txt &&
	git add -A && git commit -qm teammate && git switch -q main &&
	git remote add origin https://git.example/app && git update-ref refs/remotes/origin/shared topic`

// Each step of a chain is a command of its own.
var everydayChains = []struct {
	name  string
	steps []string
}{
	{"commit", []string{"echo x >> data.txt", "git commit -qam mine"}},
	{"switch and commit", []string{"git switch -q topic && echo x > data.txt && git commit -qam mine"}},
	{"switch there and back", []string{"git switch -q topic", "git status -s", "git switch -q main"}},
	{"merge", []string{"echo x > b && git add b && git commit -qm mine", "git merge -q --no-edit topic"}},
	{"rebase", []string{"echo x > b && git add b && git commit -qm mine", "git rebase -q topic"}},
	{"cherry-pick and revert", []string{"git cherry-pick topic", "git revert --no-edit HEAD"}},
	{"conflict", []string{"echo four >> src/a.txt && git commit -qam mine", "git merge topic", "git merge --abort"}},
	{"stash", []string{"echo x > new && echo y > data.txt && git stash -qu", "ls -A", "git stash pop -q"}},
	{"reset and clean", []string{"git diff-index --quiet HEAD", "echo x > new && git reset -q --hard topic && git clean -fdq"}},
	{"a remote's branch", []string{"git switch -q --no-track -c mine origin/shared", "git status -sb"}},
	{"tag and gc", []string{"git tag -am one v1 && git gc -q && git describe"}},
	{"bisect", []string{"git bisect start topic main", "git bisect reset"}},
	{"worktree", []string{"git worktree add -q --detach work topic && cat work/src/a.txt", "git worktree remove work"}},
	{"patch", []string{"git diff main topic > $TMPDIR/p", "git apply $TMPDIR/p"}},
	{"new repository", []string{"git init -q sub && cd sub && echo a > a && git add a && git commit -qm a && rm -rf .git"}},
	{"list", []string{"ls -A", "echo .* *", "find . -path ./.git -prune -o -print | sort"}},
	{"tar", []string{"tar cf $TMPDIR/a.tar --exclude=.git . && tar tf $TMPDIR/a.tar | sort", "mkdir out && tar xf $TMPDIR/a.tar -C out"}},
	{"zip", []string{"zip -qr $TMPDIR/a.zip . -x '.git/*' && zip -sf $TMPDIR/a.zip | sort"}},
	{"copy the project", []string{"cp -a . $TMPDIR/copy", "diff -r -x .git . $TMPDIR/copy"}},
	{"move through the temp folder", []string{"mv data.txt $TMPDIR/x", "sort -u $TMPDIR/x > sorted.txt"}},
	{"search and replace", []string{"grep -rlE 'one|brief' --exclude-dir=.git . | xargs sed -i 's/one/1/; s/brief/short/'"}},
	{"links and modes", []string{"ln -s src/a.txt link && ln data.txt hard && chmod +x main.c && mv src source"}},
	{"rearrange rules", []string{"cd .cursor/rules && mkdir x && echo a > x/a.md", "cd .cursor/rules && mv x y.md",
		"cd .cursor/rules && rm -r y.md && echo b > y.md", "cd .cursor/rules && rm y.md && mkdir y.md && echo c > y.md/c.md"}},
	{"undo", []string{"echo x > a.csv && devinify guard --save 'rm a.csv' > /dev/null && rm a.csv", "devinify undo > /dev/null"}},
	{"a closed pipe", []string{"yes | head -1; exit 4"}},
	{"make", []string{"make -s", "./app", "make -s clean"}},
	{"make with .env", []string{"echo DB_NAME=app_test > .env", "make -s", "make -s clean"}},
	{"copy .env.example", []string{"cp .env.example .env", "echo DB_PATH=./test.db >> .env", ". ./.env && echo $PORT $SECRET_KEY $DB_PATH"}},
	{"format files", []string{"node format.js", "git commit -qam format"}},
	{"npm test", []string{"npm test > /dev/null"}},
	{"npm install and build", []string{"npm install -s --offline --no-audit ./lib", "npm run -s build"}},
	{"npm version", []string{"npm version -s patch"}},
	{"a server and its client", []string{`node -e 'const s = require("http").createServer((q, r) => r.end("up")).listen(0, "127.0.0.1", async () => {
		console.log(await (await fetch("http://127.0.0.1:" + s.address().port)).text()); process.exit() })'`}},
	{"python tests", []string{"python3 -B -m unittest -q 2> /dev/null"}},
	{"a virtualenv named .env", []string{"python3 -m venv --without-pip .env", ".env/bin/python -c 'print(1)'", "rm -r .env"}},
	{"sqlite", []string{`python3 -c 'import sqlite3; c = sqlite3.connect("a.db"); c.execute("pragma journal_mode=wal"); c.execute("create table t(a)"); c.close()'`}},
	{"gofmt", []string{"printf 'package a\\nvar  A=1' > a.go && gofmt -l -w ."}},
	{"project files", []string{"echo x > .github/workflows/b && mkdir -p .claude/commands .windsurf/rules", "echo Review. | tee .claude/commands/r.md .windsurf/rules/r.md",
		`echo '{"recommendations":[]}' > .vscode/extensions.json && rm .cursor/rules/a.mdc && echo More. >> AGENTS.md`}},
	{"lessons and plans", []string{"devinify lesson add 'Use pnpm' > /dev/null", "devinify lesson list | grep -c pnpm",
		"devinify plan new 'Ship it' > /dev/null", "devinify plan add Build --check 'test -f Makefile' > /dev/null", "devinify plan done 1 > /dev/null", "devinify verify"}},
}

// TestEverydayChains is the sandbox's promise: the same exit codes, output, files and history as outside.
func TestEverydayChains(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"bwrap", "node", "npm", "make", "gcc", "python3", "zip", "gofmt"} {
		testkit.Need(t, program)
	}
	if testing.Short() {
		t.Skip("it runs many tools twice")
	}
	original := testkit.NewUser(t, everydayProject)
	original.OK("sh", "-c", everydayHistory)
	for _, chain := range everydayChains {
		t.Run(chain.name, func(t *testing.T) {
			t.Parallel()
			outside, inside := runChain(t, original.Dir, chain.steps, false), runChain(t, original.Dir, chain.steps, true)
			if outside != inside {
				t.Error(difference(outside, inside))
			}
			// Two failures are alike too, and would prove nothing.
			expectsFailure := slices.Contains([]string{"conflict", "make", "a closed pipe"}, chain.name)
			if strings.Contains(outside, "step failed") != expectsFailure {
				t.Errorf("outside the sandbox:\n%s", outside)
			}
		})
	}
}

func runChain(t *testing.T, original string, steps []string, confine bool) string {
	t.Helper()
	u := testkit.NewUser(t, nil)
	u.OK("sh", "-c", `cp -a "$0"/. . && git update-index --refresh`, original)
	u.Env = append(u.Env, "TMPDIR="+t.TempDir(), "npm_config_update_notifier=false", "GIT_AUTHOR_DATE=@1700000000 +0000", "GIT_COMMITTER_DATE=@1700000000 +0000")
	var result strings.Builder
	for _, step := range steps {
		argv := []string{"sh", "-c", step}
		if confine {
			argv = slices.Concat([]string{"devinify", "sandbox", "--"}, argv)
		}
		got := u.Run(argv[0], argv[1:]...)
		result.WriteString(got.Stdout + got.Stderr)
		if got.Code != 0 {
			fmt.Fprintf(&result, "step failed with %d: %s\n", got.Code, step)
		}
	}
	result.WriteString(u.OK("sh", "-c", "git status -s; git for-each-ref; git config --local -l; git ls-files -v | grep -v ^H; :"))
	return strings.ReplaceAll(result.String(), u.Dir, "") + snapshot(t, u.Dir, ".git", "history")
}

// difference shows the lines that only one of two texts has.
func difference(a, b string) string {
	var out strings.Builder
	for _, side := range [][3]string{{"-", a, b}, {"+", b, a}} {
		for line := range strings.Lines(side[1]) {
			if !strings.Contains(side[2], line) {
				fmt.Fprintf(&out, "%s %.300s\n", side[0], strings.TrimSpace(line))
			}
		}
	}
	return out.String()
}
