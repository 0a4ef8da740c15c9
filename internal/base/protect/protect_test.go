package protect_test

import (
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/testkit"
)

func TestClassification(t *testing.T) {
	// The project's own place, in a folder with a protected name, must not matter.
	const root = ".husky/app/"
	home := testkit.Tree(t, map[string]string{root + "prod.env": "", root + "shared/vars": "", root + "tools/hooks/pre-push": "",
		root + ".git/HEAD": "", root + "testdata/a.key": "", root + "cert.pem": "", root + "server.key": "", ".ssh/config": ""})
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	for link, target := range map[string]string{".env.local": "shared/vars", ".git/hooks": "../tools/hooks", "dot": ".git", "keys": home + "/.ssh"} {
		if err := os.Symlink(target, filepath.Join(home, root, link)); err != nil {
			t.Skip("cannot make links:", err)
		}
	}
	userConfig, err := config.UserPath("config.toml")
	testkit.Must(t, err)
	paths := protect.For(config.At(filepath.Join(home, root)))
	for _, want := range []struct {
		protected, secret bool
		paths             []string
	}{
		{false, false, strings.Fields(`. src/a.go .env.example .env.sample .gitignore .github/workflows/ci.yml .cursorrules .cursor/rules/a.mdc
			.devinify/archive.md environment.ts process.env cert.pem testdata/a.key keys/id_rsa.pub`)},
		{true, false, append(strings.Fields(`.git .git/config .GIT/hooks/new dot/config tools/hooks/pre-push .devinify/config.toml .mcp.json
			.cursor/hooks.json .github/hooks/a.json web/.claude/settings.json src/../.mcp.json`), userConfig)},
		{true, true, strings.Fields(`.env .ENV .env.production web/.env.local .envrc shared/vars`)},
		{false, true, strings.Fields(`prod.env server.key id_rsa keys/config keys/../.aws/credentials ../../.config/gh/hosts.yml`)},
	} {
		for _, path := range want.paths {
			if protected, secret := paths.Protected(path), paths.Secret(path); protected != want.protected || secret != want.secret {
				t.Errorf("%s: protected %v, secret %v", path, protected, secret)
			}
		}
	}
}

func TestASnapshotResolvesAsTheSystemDoes(t *testing.T) {
	root := testkit.Tree(t, map[string]string{"a/b/file": ""})
	for link, target := range map[string]string{"down": "a/b", "a/up": "..", "a/b/dangling": "../new"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip("cannot make links:", err)
		}
	}
	snapshot := protect.For(config.At(root)).Snapshot()
	names := []string{"a", "b", "down", "up", "dangling", "new", "..", ".", ""}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		path := root
		for range random.IntN(6) {
			path += "/" + names[random.IntN(len(names))]
		}
		if got, want := snapshot.Real(path), protect.Real(path); got != want {
			t.Fatalf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestALocalServerIsNotAskedForASecretFile(t *testing.T) {
	for address, refused := range map[string]bool{
		"http://localhost:8000/.env": true, "http://127.0.0.1:5173/@fs/app/.env.local?raw": true,
		"http://[::1]/web/%2EENV/": true, "http://localhost/a/../.git/config": true, "http://localhost/server.key": true,
		"http://localhost/.env.example": false, "http://localhost/docs/env": false, "http://localhost": false,
		"https://code.example/app/blob/main/.env": false,
	} {
		parsed, err := url.Parse(address)
		testkit.Must(t, err)
		if err := protect.CheckURL(parsed); (err != nil) != refused {
			t.Errorf("%s: %v", address, err)
		}
	}
}
