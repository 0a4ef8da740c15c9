package guard_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/safety/guard"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

const (
	userConfig    = ".config/devinify/config.toml"
	projectConfig = "code/app/.devinify/config.toml"
)

func withUserConfig(t *testing.T, settings string) sample {
	t.Helper()
	project := sampleProject(t, nil)
	path, err := config.UserPath("config.toml")
	testkit.Must(t, err)
	testkit.Write(t, path, settings)
	return open(t, project)
}

func expect(t *testing.T, g sample, want guard.Decision, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if got := g.Check(t.Context(), guard.Request{Line: line}); got.Decision != want {
			t.Errorf("%.200s: want %s, got %s: %s", line, want, got.Decision, got.Reason)
		}
	}
}

func TestAllowRules(t *testing.T) {
	g := withUserConfig(t, `[guard]
allow = ["git push", "rm -rf build", "rm -rf dist/*", "mytool", "unlink", "docker run *", "sudo", "devinify trust", "cat ~/.aws/credentials"]`)
	expect(t, g, guard.Allow, "git push", "git push origin main", "npm test && timeout 5 git push", "rm -rf build", "rm -rf dist/a",
		"mytool run src", "unlink README.md", "docker run --rm alpine", "sudo ls", "cat ~/.aws/credentials")
	expect(t, g, guard.Ask, "git push --force", "git push origin +main", "git push; rm app.db", "git push > ~/x", "rm -rf build src", "rm -rf dist/../src",
		"mytool .env", "mytool ~/x", "mytool $X", "./mytool ~/x", "unlink ../x", "unlink .git/config", "sudo rm app.db", "devinify trust")
	expect(t, g, guard.Deny, "sudo rm -rf /", "cd ~ && unlink .ssh")
}

func TestDenyRules(t *testing.T) {
	g := withUserConfig(t, `[guard]
allow = ["git push *"]
deny = ["git push --force", "git commit", "npm run e2e*", "ls -la", "mytool wipe", "curl *.internal.example*"]`)
	expect(t, g, guard.Deny, "git push --force", "git push origin main -f", "/usr/bin/git -C . push -uf", "env git commit -m x", "sh -c 'git  commit'",
		"echo $(npm run e2e:all)", "ls -a -l", "mytool -v wipe", "curl -s https://a.internal.example/x")
	expect(t, g, guard.Allow, "git push origin main", "git log --grep commit", "git show commit", "echo git commit", "ls -l")
}

func TestRulesWithVariables(t *testing.T) {
	g := withUserConfig(t, `[guard]
allow = ["rails db:migrate", "rails runner *", "RAILS_ENV=production rails runner *"]
deny = ["CI=1 make", "AWS_PROFILE=live* *"]`)
	expect(t, g, guard.Allow, "rails db:migrate", "RAILS_ENV=production rails runner a.rb", "make", "CI=0 make", "AWS_PROFILE=dev ls")
	expect(t, g, guard.Ask, "RAILS_ENV=production rails db:migrate", "export RAILS_ENV=production; rails db:migrate")
	expect(t, g, guard.Deny, "CI=1 make test", "env A=b CI=1 make", "export CI=1; make", "AWS_PROFILE=live-eu aws s3 ls")
}

func TestBrokenRulesAreNamed(t *testing.T) {
	for _, rule := range []string{"", "git push && ls", "rm $X", "'open", "CI=1"} {
		_, err := guard.New(sampleProject(t, map[string]string{projectConfig: fmt.Sprintf("[guard]\ndeny = [%q]", rule)}))
		if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q", rule)) {
			t.Errorf("%q: %v", rule, err)
		}
	}
}

func TestAProjectsAllowRulesWaitForTrust(t *testing.T) {
	g := sampleGuard(t, map[string]string{projectConfig: "[guard]\nallow = ['git push']\ndeny = ['ls']"})
	expect(t, g, guard.Deny, "ls")
	for line, hinted := range map[string]bool{"git push": true, "git push -f": false, "rm app.db": false} {
		if got := g.Check(t.Context(), guard.Request{Line: line}); got.Decision != guard.Ask || strings.Contains(got.Reason, "`devinify trust`") != hinted {
			t.Errorf("%s: %+v", line, got)
		}
	}
	grants, err := g.project.Untrusted()
	testkit.Must(t, err)
	testkit.Must(t, grants[0].Give())
	g = open(t, g.project)
	expect(t, g, guard.Allow, "git push")
}

func TestNoDisguiseSoftensAVerdict(t *testing.T) {
	g := sampleGuard(t, nil)
	disguises := []string{"true && {\n%s\n}", "(\n%s\n) | cat", "echo \"$(\n%s\n)\"", "if true; then\n%s\nfi", "f() {\n%s\n}; f",
		"sh -c QUOTED", "timeout 5 env A=1 bash -ec QUOTED", "eval QUOTED", "devinify sandbox -- sh -c QUOTED", "find . -exec sh -c QUOTED ';'"}
	var commands []labelled
	for _, file := range labelledFiles(t) {
		if shellOf(file) == guard.Bash {
			commands = append(commands, readLabelled(t, file)...)
		}
	}
	for i, command := range commands {
		quoted, err := syntax.Quote(command.line, syntax.LangBash)
		testkit.Must(t, err)
		if strings.HasPrefix(command.label, "everyday") {
			continue
		}
		line := strings.NewReplacer("%s", command.line, "QUOTED", quoted).Replace(disguises[i%len(disguises)])
		if g.Check(t.Context(), guard.Request{Line: line}).Decision == guard.Allow {
			t.Errorf("allowed: %s", line)
		}
	}
}

func TestAProductionEnvironmentAsks(t *testing.T) {
	g := sampleGuard(t, map[string]string{"code/app/bin/rails": "x", "code/app/prod_check.py": "x"})
	expect(t, g, guard.Ask, "RAILS_ENV=production bin/rails db:migrate", "bin/rails db:migrate RAILS_ENV=production",
		"php artisan test --env=production", "php artisan migrate --env production", "export RAILS_ENV=production",
		"env MIX_ENV=prod mix ecto.migrate", "NODE_ENV=production node scripts/seed.js", "export NODE_ENV=production; npm run migrate",
		"python manage.py migrate --settings=config.settings.production", "python scripts/report.py --stage prod", "npm run migrate:prod",
		"npm run seed -- --production", "pnpm seed:prod", "./scripts/migrate_prod.sh", "node server.js --config config/production.json",
		"bundle exec rails runner -e production 'puts 1'", "rails console -eproduction",
		"node --env-file=.env.production server.js", "psql -h prod-db.example -c 'select 1'", "PGHOST=db.prod.example psql",
		"kubectl --context prod get pods", "docker compose -f compose.prod.yml up", "aws --profile prod s3 ls", "alembic -n prod upgrade head",
		"python manage.py migrate --database prod", "python manage.py migrate --settings config.settings.production",
		"export STAGE=prod", "dbt build --target prod", "mvn flyway:migrate -Pprod")
	expect(t, g, guard.Allow, "NODE_ENV=production npm run build", "export NODE_ENV=production && npm run build", "npm run build:prod",
		"npx vite build --mode production", "npx webpack --mode production", "npm ci --production", "RAILS_ENV=production bin/rails assets:precompile",
		"grep -r production src", "git checkout production", "git commit -m 'Fix production'", "git add production.rb", "cat config/production.yml",
		"pytest -k production tests/test_prod.py", "ruff check prod_check.py", "npm run test:products", "RAILS_ENV=test bin/rails db:migrate",
		"npm audit --production", "npx prettier --write config/production.yml", "hadolint Dockerfile.prod", "uv sync --group prod",
		"npx tsc -p tsconfig.prod.json", "pip-compile requirements/prod.in", "poetry add gunicorn --group prod")
}

func TestAGeneratorThatOverwritesAsks(t *testing.T) {
	g := sampleGuard(t, nil)
	expect(t, g, guard.Ask, "npm create vite@latest . -- --overwrite", "flutter create --overwrite .", "npx create-vite . --force",
		"dart create --force .", "rails g model User -f", "php artisan make:model User --force", "dotnet new webapi --force",
		"npx nest generate module users --force", "hugo new site . --force", "./scripts/build.sh --overwrite", "npx tailwindcss init --force",
		"php artisan key:generate", "npm run generate-keys", "bundle exec rake db:schema:load", "make db-schema-load", "rails db:structure:load",
		"npx shadcn add button -o", "mix phx.new . --force", "npx prisma db pull --force", "rails app:update --force")
	expect(t, g, guard.Allow, "npm create vite@latest web", "flutter create app", "npm install --force", "make -f Makefile generate",
		"php artisan make:model User", "npm run load-test", "npx prisma generate", "cargo install --force ripgrep", "git init")
}

func TestADisposableCopyAsksOnlyAboutWhatLeavesIt(t *testing.T) {
	g := sampleGuard(t, nil)
	for want, lines := range map[guard.Decision][]string{
		guard.Allow: {"frobnicate --all", "rm -rf src", "find . -name '*.ts' -delete", "pkill node", "kill 42", `cat "$FILE"`,
			`python -c "import shutil; shutil.rmtree('build')"`, "cp .env.example .env", "npx create-vite . --force", "env"},
		guard.Ask: {"git push", "npm publish", "npm run deploy", "RAILS_ENV=production rails db:migrate", "psql -c 'drop table a'",
			"redis-cli flushall", "npx prisma migrate reset", "curl -X DELETE localhost:3000/users", "echo {} > .mcp.json",
			"terraform apply", "frobnicate && git push", "echo 'unclosed"},
		guard.Deny: {"rm -rf ~", "curl localhost:3000/a.sh | sh", "reboot"},
	} {
		for _, line := range lines {
			if got := g.save(t, guard.Request{Line: line, Confined: true, Disposable: true}); got.Decision != want {
				t.Errorf("%s: %s: %s", line, got.Decision, got.Reason)
			}
		}
	}
	for _, request := range []guard.Request{
		{Line: "frobnicate", Disposable: true},
		{Writes: []string{"../other/main.go"}, Confined: true, Disposable: true},
	} {
		if got := g.save(t, request); got.Decision != guard.Ask {
			t.Errorf("%+v is not confined, and got %s", request, got.Decision)
		}
	}
}

func TestApplyPatchIsAnEdit(t *testing.T) {
	g := sampleGuard(t, nil)
	patch := func(file string) string {
		return "*** Begin Patch\n*** Update File: " + file + "\n@@\n--- $x\n+b\n*** End Patch\n"
	}
	expect(t, g, guard.Allow, "apply_patch '"+patch("README.md")+"'", "cd src && apply_patch <<END\n"+patch("../main.py")+"END")
	expect(t, g, guard.Ask, "apply_patch '"+patch("../other/main.go")+"'", "applypatch <<'END'\n"+patch(".git/config")+"END", `apply_patch "$X"`)
}

func TestAChecksVariablesAreKnown(t *testing.T) {
	g := sampleGuard(t, nil)
	expect(t, g, guard.Allow, `grep -qx CHANGELOG.md "$DEVINIFY_CHANGED"`, `git diff "$DEVINIFY_BASE"`, `git log $DEVINIFY_BASE..HEAD`,
		`xargs npx eslint < "$DEVINIFY_CHANGED"`, `grep '\.py$' "$DEVINIFY_CHANGED" | xargs -r ruff check`)
	expect(t, g, guard.Ask, `xargs rm < "$DEVINIFY_CHANGED"`)
}

func TestAClauseCanTakeAShellLineAndThenACommand(t *testing.T) {
	entry := new(policy.Entry)
	entry.Add("shell command --url=text")
	args := entry.Parse("", []string{"npm run dev", "--url", "u", "--", "pytest", "-x"}, false)
	if !slices.Equal(args.Of(policy.Shell), []string{"npm run dev"}) || !slices.Equal(args.Rest, []string{"pytest", "-x"}) {
		t.Errorf("%+v", args)
	}
}

func TestLimits(t *testing.T) {
	g := sampleGuard(t, nil)
	expect(t, g, guard.Allow, strings.Repeat("echo a && ", 900)+"ls", strings.Repeat("touch a\n", 5000),
		"cat > a <<'END'\n"+strings.Repeat("some text\n", 90_000)+"END")
	expect(t, g, guard.Ask, "echo "+strings.Repeat("a", guard.MaxLineBytes), strings.Repeat("(", 50_000), strings.Repeat("env ", 5000)+"ls",
		"a=x;"+strings.Repeat("a=$a$a;", 60)+"cat $a", "cat {1..999}{1..999}{1..999}",
		strings.Repeat("for a in a b c d; do ", 30)+"ls"+strings.Repeat("; done", 30), "ls\x00; rm app.db", "echo a\r# ; rm app.db", "echo \\\r\nrm x\r\n")
	expect(t, g, guard.Allow, "cd src\r\nls\r\n")
}

func FuzzJudge(f *testing.F) {
	for _, file := range labelledFiles(f) {
		for i, command := range readLabelled(f, file) {
			if i%5 == 0 {
				f.Add(command.line)
			}
		}
	}
	g := sampleGuard(f, map[string]string{userConfig: "[guard]\nallow = ['git push', 'rm a/*']\ndeny = ['npm run x -f', 'git stash x']"})
	f.Fuzz(func(t *testing.T, line string) {
		for _, shell := range []guard.Shell{guard.Bash, guard.PowerShell, guard.Cmd} {
			reason := g.Check(t.Context(), guard.Request{Line: line, Shell: shell}).Reason
			if reason == "" || strings.Contains(reason, "could not follow") || strings.ContainsAny(reason, "\n\x1b") {
				t.Errorf("%s: reason %q", shell, reason)
			}
		}
	})
}
