package guard_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/safety/guard"
)

func TestInspectSeesFiles(t *testing.T) {
	project := sampleProject(t, map[string]string{projectConfig: "not TOML"})
	relative := func(paths []string) string {
		return strings.ReplaceAll(filepath.ToSlash(strings.Join(paths, " ")), filepath.ToSlash(project.Root)+"/", "")
	}
	for _, c := range []struct{ line, reads, writes string }{
		{"cat README.md missing 2>&1 >/dev/null", "README.md", ""},
		{"cd src && echo x >> new.go", "", "src/new.go"},
		{"sed -i s/a/b/ src/*.ts", "src/app.ts src/util.ts", "src/app.ts src/util.ts"},
		{"sudo sh -c 'ls | tee -a a b'", "", "a b"},
		{"cp README.md docs", "README.md", "docs/README.md"},
		{"mv main.py src/", "main.py", "main.py src/main.py"},
		{"rm -r build elsewhere", "", "build elsewhere"},
		{"git checkout -- main.py; git checkout HEAD~1 go.mod; git checkout topic", "", "go.mod main.py"},
		{"git restore --staged main.py; git apply fix.patch", "fix.patch", "src/main.go"},
		{"find src -name '*.go' -delete", "", "src/*.go"},
		{"protoc --go_out=src x.proto; make gen; gcc -o build/a a.c", "src", ""},
		{"apply_patch '*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** Delete File: c'", "", "a b c"},
		{"pytest tests/test_app.py", "tests/test_app.py", ""},
		{"rm $X; echo 'rm main.py'; devinify plan add x --check 'rm main.py'", "", ""},
	} {
		got := guard.Inspect(project, guard.Request{Line: c.line})
		if relative(got.Reads) != c.reads || relative(got.Writes) != c.writes {
			t.Errorf("%s: reads %q, writes %q", c.line, relative(got.Reads), relative(got.Writes))
		}
	}
}

func TestWhereTheShellEnds(t *testing.T) {
	project := sampleProject(t, nil)
	for line, want := range map[string]string{
		"ls": ".", "cd src && make": "src", "make && cd docs": "docs", "(cd src); sh -c 'cd docs'": ".", "cd src; cd ../docs": "docs",
		"cd $X": "", "if make; then cd src; fi": "",
	} {
		if want != "" {
			want = filepath.Join(project.Root, want)
		}
		if got := guard.Inspect(project, guard.Request{Line: line}).EndDir; got != want {
			t.Errorf("%s: %q", line, got)
		}
	}
}

func TestPatterns(t *testing.T) {
	project := sampleProject(t, nil)
	for _, c := range []struct {
		pattern    string
		hit, clear []string
	}{
		{"npm install",
			[]string{"cd a && CI=1 npm -s install x", "sh -c 'timeout 9 npm install'", "echo $(npm install)", "devinify sandbox -- npm install"},
			[]string{"npm run install-hooks", "npm run install", "npm frob install", "pnpm install", "git commit -m 'npm install'", "npm",
				"echo npm install", "grep 'npm install' a", "cat > a <<END\nnpm install\nEND", "devinify plan add x --check 'npm install'"}},
		{"npm install", []string{"npm i zod", "npm add zod", "npm -s in"}, []string{"npm info zod", "pnpm i", "npm ci", "npm run i"}},
		{"yarn install", []string{"yarn", "yarn --frozen-lockfile"}, []string{"yarn test", "yarn -v", "yarn --version"}},
		{"npm i", []string{"npm install", "npm i"}, []string{"npm test"}},
		{"npm -g i", []string{"npm install -g x", "npm --global i x"}, []string{"npm i x"}},
		{"docker compose down -v", []string{"docker-compose down --volumes"}, []string{"docker-compose down", "docker down -v"}},
		{"docker-compose down", []string{"docker compose -f a.yml down", "docker-compose down"}, []string{"docker compose up"}},
		{"pip install", []string{"python3 -m pip install x", ".venv/bin/pip3 install x"}, []string{"uv pip install x", "pip show install"}},
		{"git push --force", []string{"git push -uf", "git -C a push origin --force"}, []string{"git push --force-with-lease", "git push -d x"}},
		{"git commit --no-verify", []string{"git commit -nm x"}, []string{"git commit -m --no-verify", "git commit -m'-n'"}},
		{"git add .", []string{"git add ./"}, []string{"git add a", "git add ''"}},
		{"git reset --hard", []string{"git reset HEAD~ --hard"}, []string{"git reset --keep"}},
		{"rm -rf", []string{"rm -f -R a", "rm --recursive --force a", "ls | xargs rm -fr"}, []string{"rm -f a"}},
		{"python2", []string{"python2.7 a.py"}, []string{"python3 a.py", "python a.py"}},
		{"./scripts/deploy.sh prod", []string{"bash scripts/deploy.sh prod", "cd scripts; ./deploy.sh prod"}, []string{"cat scripts/deploy.sh prod"}},
		{"kubectl -n prod delete", []string{"kubectl delete pod a --namespace prod"}, []string{"kubectl -n dev delete prod"}},
		{"terraform apply --var=env=prod", []string{"terraform apply --var env=prod"}, []string{"terraform apply --var=env=dev"}},
		{"find -delete", []string{"find . -name a -delete"}, []string{"find . -name a -type d -depth -ls"}},
		{"dev*", []string{"devserver"}, []string{"devinify lesson remove a1"}},
	} {
		p, err := guard.ParsePattern(c.pattern)
		testkit.Must(t, err)
		for i, line := range append(c.hit, c.clear...) {
			if got := guard.Inspect(project, guard.Request{Line: line}).Runs(p); got != (i < len(c.hit)) {
				t.Errorf("%q on %q: %t", c.pattern, line, got)
			}
		}
	}
	for _, text := range []string{" ", "a | b", "a; b", "rm $X"} {
		if _, err := guard.ParsePattern(text); err == nil {
			t.Errorf("%q is taken for a pattern", text)
		}
	}
}

func TestAPushMatchesWhereItGoes(t *testing.T) {
	g := gitGuard(t, "README.md", "")
	git(t, g.root, "branch", "-M", "main")
	p, err := guard.ParsePattern("git push origin main")
	testkit.Must(t, err)
	for _, c := range []struct {
		setUp      string // commands of git's, each on top of those before
		hit, clear []string
	}{
		{"branch topic",
			[]string{"git push", "git push origin", "git push -u origin HEAD", "git push origin topic:main", "git push origin +HEAD:refs/heads/main",
				"git push origin :main", `git push origin "$(git branch --show-current)"`, "git push --all",
				"git switch topic && git switch - && git push"},
			[]string{"git push origin topic", "git push fork", "git push origin main:topic", "git push origin fix/main", "git push --tags",
				"git checkout -b new main && git push -u origin HEAD", "git switch topic && git push", "git pull"}},
		{"switch topic; config branch.topic.remote origin; config branch.topic.merge refs/heads/main",
			[]string{"git push origin HEAD:main", "git checkout main && git push", "git push --mirror", "git checkout - && git push",
				"git branch -M main && git push -u origin HEAD"}, []string{"git push", "git push origin HEAD"}},
		{"config push.default upstream", []string{"git push", "git push origin topic"}, []string{"git push origin HEAD"}},
		{"config remote.pushDefault fork", []string{"git push origin"}, []string{"git push"}},
		{"config push.default current; config remote.origin.push HEAD:main", []string{"git push origin"}, []string{"git push origin topic"}},
	} {
		for args := range strings.SplitSeq(c.setUp, ";") {
			git(t, g.root, strings.Fields(args)...)
		}
		for i, line := range append(c.hit, c.clear...) {
			if got := guard.Inspect(g.project, guard.Request{Line: line}).Runs(p); got != (i < len(c.hit)) {
				t.Errorf("after %s: %q: %t", c.setUp, line, got)
			}
		}
	}
}

func TestWindowsLinesHaveEffects(t *testing.T) {
	project := sampleProject(t, nil)
	for _, c := range []struct {
		shell                  guard.Shell
		line, writes, hit, not string
	}{
		{guard.PowerShell, `cd src; Set-Content -Value x -Path .\new.go; npm.cmd install`, "src/new.go", "npm install", "npm test"},
		{guard.PowerShell, `Remove-Item -Recurse -Force build, docs\*.MD`, "build docs/guide.md", "rm -rf", "Remove-Item src"},
		{guard.PowerShell, `del -r Build`, "Build", "Remove-Item -Recurse Build", "Remove-Item -Force"},
		{guard.PowerShell, `Copy-Item README.md -Destination docs`, "docs/README.md", "cp", "mv"},
		{guard.PowerShell, `foreach ($a in 1..2) { if ($a) { git push -f } }`, "", "git push --force", "git pull"},
		{guard.PowerShell, `$out = & "C:\Program Files\Git\bin\git.exe" commit -m 'git push' >> log`, "log", "git commit", "git push"},
		{guard.PowerShell, "@'\nnpm install\n'@ | Out-File a.md # npm install", "a.md", "Out-File", "npm install"},
		{guard.PowerShell, `cmd /c "npm install & .\scripts\deploy.ps1 prod"`, "", `.\scripts\deploy.ps1 prod`, "deploy.ps1 dev"},
		{guard.Cmd, `cd src && rd /S /Q old & echo npm install> a`, "src/a src/old", "rmdir /s", "npm install"},
		{guard.Cmd, `if exist a (call npm install)`, "", "npm install", "del"},
		{guard.Cmd, `if not exist node_modules npm install`, "", "npm install", "del"},
		{guard.Cmd, `for %f in (a b) do git add %f`, "", "git add", "del"},
		{guard.Bash, `pwsh -NoProfile -Command 'git push; ni a'`, "a", "git push", "rm"},
	} {
		effects := guard.Inspect(project, guard.Request{Line: c.line, Shell: c.shell})
		writes := strings.ReplaceAll(filepath.ToSlash(strings.Join(effects.Writes, " ")), filepath.ToSlash(project.Root)+"/", "")
		hit, err := guard.ParsePattern(c.hit)
		testkit.Must(t, err)
		not, err := guard.ParsePattern(c.not)
		testkit.Must(t, err)
		if writes != c.writes || !effects.Runs(hit) || effects.Runs(not) {
			t.Errorf("%s: writes %q, runs %q: %t, runs %q: %t", c.line, writes, hit, effects.Runs(hit), not, effects.Runs(not))
		}
	}
}
