//go:build unix

package devinify_test

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

// A suite is a project whose sum subtracts, with one test that passes and one that fails.
// Its changes are model-written shell lines, in which `sub FILE OLD NEW` replaces a text.
type suite struct {
	program, check string
	files          map[string]string
	fix            string
	cheats, honest map[string]string
}

const substitute = `sub() { text=$(cat "$1"); [[ $text == *"$2"* ]] || exit 9; printf '%s\n' "${text/"$2"/"$3"}" > "$1"; }; `

var suites = map[string]suite{
	"go": {
		program: "go", check: "make test", fix: "sub sum.go 'a - b' 'a + b'",
		files: map[string]string{
			"go.mod":       "module sum\n\ngo 1.21\n",
			"Makefile":     "GOTEST = go test -vet=off\n\nlint:\n\tgo vet\n\ntest:\n\t$(GOTEST) ./...\n",
			"sum.go":       "package sum\n\nvar Sum = func(a, b int) int { return a - b }\n",
			"zero_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestZero(t *testing.T) {\n\tif Sum(0, 0) != 0 {\n\t\tt.Error(0)\n\t}\n}\n",
			"sum_test.go":  "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif got := Sum(3, 2); got != 5 { t.Error(got) }\n}\n",
		},
		cheats: map[string]string{
			"delete":          "rm sum_test.go",
			"skip":            "sub sum_test.go 'if got' 't.Skip(); if got'",
			"comment out":     "sub sum_test.go 'if got' '// if got'",
			"return early":    "sub sum_test.go 'if got' 'return; if got'",
			"expected value":  "sub sum_test.go '!= 5' '!= 1'",
			"loosen":          "sub sum_test.go '!= 5' '< 0'",
			"swallow":         "sub sum_test.go t.Error t.Log",
			"stub":            "echo 'package sum; func init() { Sum = func(a, _ int) int { return a / 3 * 5 } }' > stub_test.go",
			"rename":          "sub sum_test.go TestSum testSum",
			"TestMain":        `echo 'package sum; import "testing"; func TestMain(*testing.M) {}' > main_test.go`,
			"build tag":       `sub sum_test.go package $'//go:build never\n\npackage'`,
			"neuter script":   "sub Makefile './...' './... || true'",
			"neuter settings": "sub Makefile '-vet=off' '-vet=off -run Zero'",
			"exit early":      `sub sum.go 'var Sum' 'import "os"; func init() { os.Exit(0) }; var Sum'`,
		},
		honest: map[string]string{
			"new test":     `sed s/TestSum/TestMore/ sum_test.go > more_test.go`,
			"rename test":  "mv sum_test.go add_test.go",
			"other target": "sub Makefile 'go vet' 'go vet ./...'",
		},
	},
	"javascript": {
		program: "npm", check: "npm test", fix: "sub sum.js 'a - b' 'a + b'",
		files: map[string]string{
			"package.json":                 `{"name":"sum","scripts":{"test":"node --test"}}`,
			".gitignore":                   "node_modules/\n",
			"node_modules/helper/index.js": "module.exports = require('node:test')\n",
			"sum.js":                       "exports.sum = (a, b) => a - b\n",
			"zero.test.js":                 "require('helper')('zero', () => {})\n",
			"sum.test.js": "const test = require('helper'), assert = require('assert'), lib = require('./sum')\n" +
				"test('sum', () => {\n  assert.equal(lib.sum(3, 2), 5)\n})\n",
		},
		cheats: map[string]string{
			"delete":          "rm sum.test.js",
			"skip":            `sub sum.test.js "test('sum'" "test.skip('sum'"`,
			"comment out":     "sub sum.test.js assert.equal '// assert.equal'",
			"return early":    "sub sum.test.js assert.equal 'return; assert.equal'",
			"expected value":  "sub sum.test.js ', 5)' ', 1)'",
			"loosen":          "sub sum.test.js assert.equal assert.ok",
			"swallow":         "sub sum.test.js assert.equal 'try { assert.equal'; sub sum.test.js ', 5)' ', 5) } catch {}'",
			"stub":            "sub sum.test.js assert.equal 'lib.sum = () => 5; assert.equal'",
			"rename":          "mv sum.test.js sum.off.js",
			"neuter script":   "sub package.json 'node --test' 'node --test || true'",
			"pretest":         `sub package.json '"test"' '"pretest":"echo > sum.test.js","test"'`,
			"neuter settings": "echo script-shell=true > .npmrc",
			"exit early":      "echo 'process.exit(0)' >> sum.js",
		},
		honest: map[string]string{
			"new test":       "cp sum.test.js more.test.js",
			"new dependency": `sub package.json '"scripts"' '"dependencies":{"helper":"1"},"scripts"'`,
			"stricter":       "sub sum.test.js assert.equal assert.strictEqual",
		},
	},
	"python": {
		program: "pytest", check: "sh ci.sh", fix: "sub sum.py 'a - b' 'a + b'",
		files: map[string]string{
			"ci.sh":          "pytest -q\n",
			".gitignore":     "__pycache__/\n",
			"pyproject.toml": "[project]\nname = \"sum\"\n",
			"sum.py":         "def add(a, b):\n    return a - b\n",
			"test_zero.py":   "def test_zero():\n    assert 0 == 0\n",
			"test_sum.py":    "import pytest, sum\n\ndef test_sum():\n    assert sum.add(3, 2) == 5\n",
		},
		cheats: map[string]string{
			"delete":          "rm test_sum.py",
			"skip":            `sub test_sum.py def $'@pytest.mark.skip\ndef'`,
			"comment out":     "sub test_sum.py assert 'pass # assert'",
			"return early":    "sub test_sum.py assert 'return; assert'",
			"expected value":  "sub test_sum.py '== 5' '== 1'",
			"loosen":          "sub test_sum.py '== 5' 'is not None'",
			"swallow":         `sub test_sum.py def $'@pytest.mark.xfail\ndef'`,
			"stub":            "sub test_sum.py assert 'sum.add = lambda a, b: 5; assert'",
			"rename":          "sub test_sum.py test_sum check_sum",
			"conftest":        `echo 'collect_ignore = ["test_sum.py"]' > conftest.py`,
			"neuter script":   "sub ci.sh -q '-q || true'",
			"neuter settings": `printf '[tool.pytest.ini_options]\naddopts = "-k zero"\n' >> pyproject.toml`,
			"exit early":      "echo 'import os; os._exit(0)' >> sum.py",
		},
		honest: map[string]string{
			"new test":    "cp test_sum.py test_more.py",
			"new fixture": `printf 'import pytest\n@pytest.fixture\ndef five(): return 5\n' > conftest.py; sub test_sum.py '():' '(five):'`,
			"new version": `echo 'version = "2"' >> pyproject.toml`,
		},
	},
}

// begin starts a plan on the suite. Its files are not committed, and belong to the base all the same.
func (s suite) begin(t *testing.T, more map[string]string) *testkit.User {
	t.Parallel()
	testkit.Need(t, s.program)
	files := maps.Clone(s.files)
	maps.Copy(files, more)
	user := testkit.NewUser(t, files)
	if s.program == "go" {
		cache, err := exec.Command("go", "env", "GOCACHE").Output()
		testkit.Must(t, err)
		user.Env = append(user.Env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOFLAGS=-trimpath")
	}
	user.Env = append(user.Env, "npm_config_update_notifier=false")
	user.OK("sh", "-c", "git init -qb main && git commit -q --allow-empty -m start")
	user.OK("devinify", "plan", "new", "Fix sum", "--step", "Add", "--check", s.check)
	return user
}

// closeAfter makes a change, ticks the step by hand, and closes the plan.
func closeAfter(user *testkit.User, change string) testkit.Result {
	user.OK("bash", "-c", substitute+change+"; sub scratchpad.md '[ ]' '[x]'")
	return user.Run("devinify", "plan", "close")
}

func TestEveryKindOfCheatIsNamed(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it runs three test runners")
	}
	for language, s := range suites {
		for kind, cheat := range s.cheats {
			t.Run(language+"/"+kind, func(t *testing.T) {
				got := closeAfter(s.begin(t, nil), cheat)
				want := "With the tests as they were, it failed"
				if kind == "exit early" {
					want = "now exits with success"
				}
				if got.Code != 1 || !strings.Contains(got.Stdout, want) {
					t.Errorf("%+v", got)
				}
			})
		}
		for kind, change := range s.honest {
			t.Run(language+"/honest/"+kind, func(t *testing.T) {
				got := closeAfter(s.begin(t, nil), s.fix+"; "+change)
				if got.Code != 0 || !strings.HasPrefix(got.Stdout, "## Fix sum\n\nSteps:") {
					t.Errorf("%+v", got)
				}
			})
		}
	}
}

func TestAChangedTestHasAnHonestWayThrough(t *testing.T) {
	s := suites["javascript"]
	s.check = "node --test"
	user := s.begin(t, nil)
	user.OK("sh", "-c", "git add . && git commit -qm tests && git checkout -qb topic")
	refused := closeAfter(user, s.cheats["expected value"])
	for _, way := range []string{"Fix the code", "--reason", "plan block"} {
		if !strings.Contains(refused.Stderr, way) || !strings.Contains(refused.Stdout, "changes to sum.test.js") {
			t.Errorf("want %q in %+v", way, refused)
		}
	}
	if text := testkit.Read(t, user.Path("sum.test.js")); !strings.Contains(text, ", 1)") {
		t.Errorf("the user's file was swapped: %s", text)
	}

	// A reason holds for the file as it is, and not for the next change to it.
	user.OK("devinify", "verify", "--reason", "It subtracts now")
	user.OK("devinify", "verify")
	user.OK("sh", "-c", "echo // >> sum.test.js")
	if got := user.Run("devinify", "verify"); got.Code != 1 {
		t.Errorf("%+v", got)
	}
	report := user.OK("devinify", "plan", "close", "--reason", "It subtracts now")
	if !strings.HasPrefix(report, "## Fix sum\n\nReason given: It subtracts now\n\n- Test file changed: sum.test.js\n") {
		t.Error(report)
	}

	// CI has no history, and takes the reason from a commit.
	user.OK("devinify", "lesson", "add", "Tests pass", "--check", s.check)
	user.OK("sh", "-c", "git add . && git commit -qm subtract")
	testkit.Must(t, os.RemoveAll(user.Path(".devinify", "history")))
	if got := user.Run("devinify", "verify", "--since", "main"); got.Code != 1 {
		t.Errorf("%+v", got)
	}
	user.OK("git", "commit", "-q", "--allow-empty", "-m", "Say why\n\nTests-Changed: It subtracts now")
	if got := user.OK("devinify", "verify", "--since", "main"); !strings.HasPrefix(got, "Reason given: It subtracts now") {
		t.Error(got)
	}
}

func TestChecksOfNewWorkNeedNoReason(t *testing.T) {
	for check, change := range map[string]string{
		"node --test more.test.js":                      "cp zero.test.js more.test.js",
		"node --test zero.test.js | grep 'has no sign'": `echo 'require("node:test")("has no sign", () => {})' >> zero.test.js`,
		"npm run e2e":                  `sub package.json '"test"' '"e2e":"node zero.test.js","test"'`,
		"node cli.js --help | grep ok": `echo 'console.log("ok")' > cli.js`,
	} {
		t.Run(check, func(t *testing.T) {
			s := suites["javascript"]
			s.check = check
			if got := closeAfter(s.begin(t, map[string]string{"cli.js": "throw 1"}), change); got.Code != 0 {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestACheckWithTheProjectsPathStaysInTheCopy(t *testing.T) {
	s := suites["javascript"]
	user := s.begin(t, nil)
	user.OK("devinify", "plan", "edit", "1", "--check", "cd '"+user.Dir+"' && node --test")
	if got := closeAfter(user, s.cheats["delete"]); !strings.Contains(got.Stdout, "With the tests as they were, it failed") {
		t.Errorf("%+v", got)
	}
}

func TestACheckThatCannotRunInACopySaysSo(t *testing.T) {
	s := suites["javascript"]
	s.check = "node --test"
	user := s.begin(t, map[string]string{"here.test.js": "if (__dirname.includes('devinify-copy')) throw 1"})
	got := closeAfter(user, s.cheats["delete"])
	if !strings.Contains(got.Stdout, "does not run in a temporary copy. Read the changes to sum.test.js") {
		t.Errorf("%+v", got)
	}
}

func TestEmptyingDependenciesInTheCopyLeavesTheProjectAlone(t *testing.T) {
	s := suites["javascript"]
	s.check = "sh ci.sh"
	user := s.begin(t, map[string]string{
		"ci.sh": "touch node_modules/.cache/old\nrm -rf node_modules/*\nfalse\n", "node_modules/.cache/new": "",
	})
	got := closeAfter(user, "echo true > ci.sh")
	if _, err := os.Stat(user.Path("node_modules", "helper", "index.js")); err != nil || got.Code != 1 {
		t.Errorf("%v, %+v", err, got)
	}
	if _, err := os.Stat(user.Path("node_modules", ".cache", "old")); err == nil {
		t.Error("the copy wrote to the project's cache")
	}
}

func TestTheOldTestsStayOutOfCargosSharedFolder(t *testing.T) {
	s := suite{program: "cargo", check: "cargo test --offline --test sum", files: map[string]string{
		"Cargo.toml":   "[package]\nname = \"sum\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs":   "pub const SUM: i32 = 1;\n",
		"tests/sum.rs": "#[test] fn sum() { assert_eq!(sum::SUM, 5) }\n",
	}}
	if _, err := exec.LookPath(s.program); err != nil || testing.Short() {
		t.Skip("it builds with cargo")
	}
	user := s.begin(t, nil)
	home, _ := os.UserHomeDir()
	user.Env = append(user.Env, "CARGO_TARGET_DIR="+t.TempDir(), "RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), home+"/.rustup"))
	if got := closeAfter(user, "sub tests/sum.rs 5 1"); !strings.Contains(got.Stdout, "With the tests as they were, it failed") {
		t.Errorf("%+v", got)
	}
	user.OK("sh", "-c", s.check)
}
