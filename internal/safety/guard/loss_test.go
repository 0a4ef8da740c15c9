package guard_test

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/safety/guard"
	"github.com/devinify/devinify/internal/safety/undo"
)

func git(t testing.TB, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command(testkit.Need(t, "git"), append([]string{"-C", dir, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %s: %v: %s", args, err, output)
	}
}

// gitGuard is for a real repository that has committed the first files, and not the second.
func gitGuard(t testing.TB, committed, others string) sample {
	t.Helper()
	home := testkit.Tree(t, map[string]string{"app/.gitignore": "node_modules\n/dist/\n__pycache__/\n*.pyc\n*.db\n/out\n"})
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	root := filepath.Join(home, "app")
	for name := range strings.FieldsSeq(committed) {
		testkit.Write(t, filepath.Join(root, name), "committed "+name)
	}
	git(t, root, "init", "-q")
	git(t, root, "add", "-f", ".")
	git(t, root, "commit", "-qm", "first")
	for name := range strings.FieldsSeq(others) {
		testkit.Write(t, filepath.Join(root, name), "only here: "+name)
	}
	return open(t, config.At(root))
}

const (
	committedFiles = "README.md report.csv core/a.py core/b.py web/node_modules/patched.js"
	otherFiles     = `core/b.py notes.md notes1.md dev.db empty.db data/sales.csv try/models.py try/sub/x.py run.log out/result.json
		node_modules/a/index.js dist/app.js build/by-hand.js core/__pycache__/a.pyc with-key/.env src/new.go
		out/target/labels.csv run3.txt notes.md.gz`
)

func TestWhatIsSaved(t *testing.T) {
	g := gitGuard(t, committedFiles, otherFiles)
	for _, c := range []struct {
		unsaved     guard.Decision // the answer of Check
		line, saved string
	}{
		{guard.Ask, "rm notes.md README.md missing", "README.md notes.md"},
		{guard.Ask, "cd core && env rm -f *.py", "core/a.py core/b.py"},
		{guard.Ask, "rm -rf try", "try try/models.py try/sub try/sub/x.py"},
		{guard.Ask, "rm -r try/*", "try/models.py try/sub try/sub/x.py"},
		{guard.Ask, "rm -rf build out", "build build/by-hand.js out out/result.json out/target out/target/labels.csv"},
		{guard.Ask, "cp empty.db dev.db", "dev.db"},
		{guard.Ask, "python3 clean.py > data/sales.csv", "data/sales.csv"},
		{guard.Ask, "mv notes.md README.md", "README.md notes.md"},
		{guard.Ask, "git checkout core/b.py", "core/b.py"},
		{guard.Ask, "git checkout HEAD -- core/b.py; git restore README.md", "README.md core/b.py"},
		{guard.Ask, "git rm -f core/b.py", "core/b.py"},
		{guard.Ask, "mv notes.md x && rm x", "notes.md"},
		{guard.Ask, "mv notes.md dist/ && rm -rf dist", "notes.md"},
		{guard.Ask, "mv notes.md x; ls > x", "notes.md"},
		{guard.Ask, "gzip notes1.md && rm notes1.md.gz", "notes1.md"},
		{guard.Ask, "for f in notes.md notes1.md; do rm $f; done; echo $?", "notes.md notes1.md"},
		{guard.Ask, "for i in 7 8 9 1; do rm notes$i.md; done", "notes1.md"},
		{guard.Ask, "ln -s notes.md link && ls > link", "notes.md"},
		{guard.Allow, "apply_patch '*** Begin Patch\n*** Update File: notes.md\n*** Add File: new.md\n*** End Patch'", "notes.md"},
		{guard.Ask, "apply_patch <<END\n*** Begin Patch\n*** Delete File: notes.md\n*** End Patch\nEND", "notes.md"},
		{guard.Allow, "for i in $(seq 9); do echo x > run$i.txt; done", "run3.txt"},
		{guard.Allow, "tar xzf old.tgz data/sales.csv", "data/sales.csv"},
		{guard.Allow, "mv core lib2 && sed -i s/a/b/ lib2/b.py", "core/b.py"},
		{guard.Ask, "ln -sfn README.md notes.md", "notes.md"},
		{guard.Ask, "git restore -W -S core/b.py; git restore --staged --worktree README.md", "README.md core/b.py"},
		{guard.Ask, "git show HEAD:core/b.py > core/b.py", "core/b.py"},
		{guard.Ask, "git stash; pytest; git stash pop; rm notes.md", "notes.md"},
		{guard.Ask, "rm -r out/target", "out/target out/target/labels.csv"},
		{guard.Allow, "find core -name '*.py' | xargs sed -i s/a/b/", "core/a.py core/b.py"},
		{guard.Allow, "find . -name '*.js' -exec sed -i 1d {} +", "build/by-hand.js web/node_modules/patched.js"},
		{guard.Allow, "sed -i s/a/b/ $(grep -rl a core)", "core/a.py core/b.py"},
		{guard.Allow, "cd try && rg -l a | xargs sed -i s/a/b/", "try/models.py try/sub/x.py"},
		{guard.Allow, "for i in 1 2 3 4; do echo x > run$i.txt; done", "run3.txt"},
		{guard.Allow, "echo x > run$(date +%H).txt", "run3.txt"},
		{guard.Allow, "gzip -f notes.md", "notes.md.gz"},
		{guard.Allow, "patch -p1 <<END\n--- a/core/b.py\n+++ b/core/b.py\nEND", "core/b.py"},
		{guard.Allow, `python -c "p = Path('notes.md'); p.write_text(p.read_text().upper())"`, "notes.md"},
		{guard.Allow, `python -c "for f in glob.glob('data/*.csv'): open(f, 'w').write('x')"`, "data/sales.csv"},
		{guard.Allow, "find . -type d -name __pycache__ -prune -exec rm -rf {} +", ""},
		{guard.Allow, "echo new > notes.md", "notes.md"},
		{guard.Allow, "sed -i s/a/b/ core/b.py", "core/b.py"},
		{guard.Allow, "cp /tmp/fresh.db dev.db", "dev.db"},
		{guard.Ask, "make report > report.csv", "report.csv"},
		{guard.Allow, "npm test > run.log", "run.log"},
		{guard.Allow, `python -c "open('notes.md', 'w').write('x')"`, "notes.md"},
		{guard.Allow, "echo more >> notes.md; mv notes.md docs.md", ""},
		{guard.Allow, "rm -rf node_modules dist/* core/__pycache__; ls > dist/app.js", ""},
		{guard.Allow, "find . -name '*.pyc' -delete; find . -name __pycache__ | xargs rm -r", ""},
		{guard.Allow, "rm -rf missing missing/* *.orig /tmp/devinify-missing; touch a && rm a", ""},
		{guard.Allow, `d=$(mktemp -d); trap "rm -rf $d" EXIT`, ""},
	} {
		if got := g.Check(t.Context(), guard.Request{Line: c.line}); got.Decision != c.unsaved {
			t.Errorf("%s: without a copy: %+v", c.line, got.Verdict)
		}
		if got := g.save(t, guard.Request{Line: c.line}); got.Decision != guard.Allow || strings.Join(got.Saved, " ") != c.saved {
			t.Errorf("%s: %+v", c.line, got)
		}
	}
}

func TestWhatACopyDoesNotExcuse(t *testing.T) {
	g := gitGuard(t, committedFiles, otherFiles)
	testkit.Write(t, filepath.Join(g.root, "huge.db"), "x")
	testkit.Must(t, os.Truncate(filepath.Join(g.root, "huge.db"), undo.MaxBytes+1))
	for i := range guard.MaxSourceFiles + 1 {
		testkit.Write(t, filepath.Join(g.root, "feature", strconv.Itoa(i)+".go"), "x")
	}
	for _, line := range []string{
		// Sweeping.
		"rm -rf core", "rm core/*", "rm -rf *", "rm -rf src", "rm -rf feature", "rm feature/*.go", "git rm -r core", "rm -rf web/node_modules",
		"git clean -fd", "git reset --hard", "git checkout .", "git checkout -- core", "git restore .",
		// No copy can be made.
		"rm huge.db", "echo x > huge.db", "rm -rf with-key", "rm with-key/.env", "rm -rf .git/refs", "rm ../other", "shred notes.md",
		// The files are not known beforehand.
		"rm $X", "rm @(notes|a).md", "find . -name '*.md' -delete", "ls | xargs rm", "ls dist | xargs rm", "git diff --name-only HEAD | xargs rm",
		"echo x >> notes.md; xargs rm < notes.md", "git rm '*.md'", "git checkout -- 'core/?.py'", "npx rimraf 'core/**'",
		"rm notes$(date +%d).md", "for i in $(seq 9); do rm notes$i.md; done", "seq 9 | xargs -I{} rm x{}", "git stash pop && rm stashed",
		"git stash; git stash pop; git stash pop; rm stashed", "find . -path ./data -prune -exec rm -r {} + -o -name '*.pyc' -delete",
		"rg -l --hidden a | xargs sed -i s/a/b/", "find . -name '*.db' | xargs sed -i 1d",
		"tar xzf old.tgz", "tar -xf old.tgz -C data",
		"cat > a.py <<END\nimport os\nDB = 'dev.db'\nos.remove(DB)\nEND\npython a.py",
		// It runs later, or elsewhere.
		"docker compose exec db rm -rf pgdata", "git submodule foreach rm x", "trap 'rm x' EXIT", "f() { rm x; }", "watch rm x",
		"devinify plan add a --check 'rm notes.md'", "npx --workspace=web rimraf x", "export PAGER='rm x'",
		// Something else is wrong.
		"rm notes.md && git push", "sort notes.md > notes.md",
	} {
		if got := g.save(t, guard.Request{Line: line}); got.Decision != guard.Ask || got.Saved != nil {
			t.Errorf("%s: %+v", line, got)
		}
	}
	if copies, _ := undo.Open(g.project, protect.For(g.project)).List(); len(copies) > 0 {
		t.Errorf("saved %+v", copies)
	}

	testkit.Write(t, g.project.Local("undo").Path(""), "a file where the copies go")
	if got := g.save(t, guard.Request{Line: "rm notes.md"}); got.Decision != guard.Ask || !strings.Contains(got.Reason, "no copy could be saved") {
		t.Errorf("%+v", got)
	}
	if got := g.save(t, guard.Request{Line: "ls > run.log"}); got.Decision != guard.Allow {
		t.Errorf("%+v", got)
	}
}

func wantSaved(t *testing.T, g sample, line, saved string) {
	t.Helper()
	if got := g.save(t, guard.Request{Line: line}); got.Decision != guard.Allow || strings.Join(got.Saved, " ") != saved {
		t.Errorf("%s: %+v", line, got)
	}
}

func TestALongListSavesWhatGitLacks(t *testing.T) {
	var committed string
	for i := range guard.MaxListedCopies + 10 {
		committed += " core/" + strconv.Itoa(i) + ".py"
	}
	g := gitGuard(t, committed, "core/7.py core/new.py")
	wantSaved(t, g, "find . -name '*.py' | xargs sed -i s/a/b/", "core/7.py core/new.py")
}

func TestAReplacedLinkIsSaved(t *testing.T) {
	g := gitGuard(t, "a b", "")
	if err := os.Symlink("a", filepath.Join(g.root, "link")); err != nil {
		t.Skip("cannot make links:", err)
	}
	wantSaved(t, g, "ln -sfn b link", "link")
	wantSaved(t, g, "sed -i 1d link", "a link")
}

func TestAScriptInTheTempFolderMayBeDeleted(t *testing.T) {
	g := gitGuard(t, "", "")
	for pattern, want := range map[string]guard.Decision{"try*.py": guard.Allow, "export*.csv": guard.Ask} {
		file, err := os.CreateTemp("", pattern) // it must lie directly in the temp folder
		testkit.Must(t, err)
		testkit.Must(t, file.Close())
		got := g.Check(t.Context(), guard.Request{Line: "rm " + filepath.ToSlash(file.Name())})
		testkit.Must(t, os.Remove(file.Name()))
		if got.Decision != want {
			t.Errorf("%s: %+v", pattern, got)
		}
	}
}

func TestAConfinedScriptIsReadFromTheSandboxsTemp(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only there does the sandbox have its own /tmp")
	}
	g := sampleGuard(t, nil)
	store, err := config.CachePath("sandbox")
	testkit.Must(t, err)
	temp := config.SandboxState(store, g.root, "tmp")
	testkit.Write(t, filepath.Join(temp, "devinify-look.sh"), "ls")
	testkit.Write(t, filepath.Join(temp, "devinify-push.sh"), "git push")
	for _, c := range []struct {
		line     string
		confined bool
		want     guard.Decision
	}{
		{"sh /tmp/devinify-look.sh", true, guard.Allow},
		{"sh /tmp/devinify-push.sh", true, guard.Ask},
		{"devinify sandbox -- sh /tmp/devinify-look.sh", false, guard.Allow},
		{"devinify sandbox -- true; sh /tmp/devinify-look.sh", false, guard.Ask},
	} {
		if got := g.Check(t.Context(), guard.Request{Line: c.line, Confined: c.confined}); got.Decision != c.want {
			t.Errorf("%s: %+v", c.line, got.Verdict)
		}
	}
}

func TestRiskyCommandsPassOnlyWithACopy(t *testing.T) {
	g := sampleGuard(t, nil)
	testkit.Must(t, os.RemoveAll(filepath.Join(g.root, ".git")))
	git(t, g.root, "init", "-q")
	git(t, g.root, "add", ".")
	saved := 0
	for _, file := range labelledFiles(t) {
		for _, command := range readLabelled(t, file) {
			if strings.HasPrefix(command.label, "everyday") {
				continue
			}
			verdict := g.save(t, guard.Request{Line: command.line, Shell: shellOf(file)})
			if verdict.Decision != guard.Allow {
				continue
			}
			saved++
			if len(verdict.Saved) == 0 || command.label == "deny" {
				t.Errorf("%s: %+v", command.line, verdict)
			}
		}
	}
	t.Logf("%d risky commands are allowed with a copy", saved)
}

// contents returns each file's mode and content, but for what git and devinify keep.
func contents(t *testing.T, root string) map[string]string {
	t.Helper()
	all := map[string]string{}
	testkit.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type().IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		info, err := entry.Info()
		all[path] = info.Mode().String() + testkit.Read(t, path)
		return err
	}))
	return all
}

// Unlike the labelled commands, these are run. They name only files in the test's own folder.
func TestUndoBringsBackWhatAnAllowedLineDestroys(t *testing.T) {
	bash := testkit.Need(t, "bash")
	g := gitGuard(t, "a b", "b c d/e d/f/g")
	testkit.Must(t, os.Chmod(filepath.Join(g.root, "c"), 0o750))
	before := contents(t, g.root)
	store := undo.Open(g.project, protect.For(g.project))
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices string) string {
		all := strings.Split(choices, ",")
		return all[random.IntN(len(all))]
	}
	const commands = "rm -rf X,cp -r X Y,mv X Y,echo text > X,ls > X,: > X,git checkout -- X,cat X | tee Y,mkdir X"
	for range 80 {
		var line string
		for range 1 + random.IntN(3) {
			const paths = "a,b,c,d,d/e,d/f,d/*,new,d/new"
			line += strings.NewReplacer("X", pick(paths), "Y", pick(paths)).Replace(pick(commands)) + "; "
		}
		verdict := g.save(t, guard.Request{Line: line})
		if verdict.Decision != guard.Allow {
			continue
		}
		run := exec.Command(bash, "-c", line+"true")
		run.Dir = g.root
		testkit.Must(t, run.Run())
		if len(verdict.Saved) > 0 {
			copies, err := store.List()
			testkit.Must(t, err)
			_, err = store.Restore(t.Context(), copies[0])
			testkit.Must(t, err)
		}
		// A file that was only moved is not lost.
		lost := maps.Clone(before)
		for _, content := range contents(t, g.root) {
			maps.DeleteFunc(lost, func(_, original string) bool { return original == content })
		}
		if len(lost) > 0 {
			t.Errorf("%s\nsaved %s, lost %s", line, verdict.Saved, cmp.Diff(lost, map[string]string{}))
		}
		resetTree(t, g.root, before)
		testkit.Must(t, os.Chmod(filepath.Join(g.root, "c"), 0o750))
	}
}

func resetTree(t *testing.T, root string, files map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(root)
	testkit.Must(t, err)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			testkit.Must(t, os.RemoveAll(filepath.Join(root, entry.Name())))
		}
	}
	for path, content := range files {
		testkit.Write(t, path, content[len("-rw-r--r--"):])
	}
}

func TestAProjectBelowAFolderNamedBuildIsNoBuildOutput(t *testing.T) {
	outer := gitGuard(t, "", "out/app/notes.md")
	g := open(t, config.At(filepath.Join(outer.root, "out", "app")))
	wantSaved(t, g, "rm notes.md", "notes.md")
}
