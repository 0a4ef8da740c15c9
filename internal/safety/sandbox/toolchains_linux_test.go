package sandbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestGoTest(t *testing.T) {
	t.Parallel()
	if os.Getenv("CI") != "true" || testing.Short() {
		t.Skip("it compiles the standard library into a new cache; set CI=true")
	}
	u := newUser(t, map[string]string{
		"go.mod":    "module example\n\ngo 1.21\n",
		"a_test.go": "package a\n\nimport \"testing\"\n\nfunc TestTemp(t *testing.T) { t.TempDir() }\n",
	})
	if got := mustRun(t, u, "go test -vet=off ./..."); !strings.HasPrefix(got, "ok") {
		t.Errorf("got %q", got)
	}
}

func TestNpmInstall(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "npm")
	u := newUser(t, map[string]string{"package.json": "{}"})
	packed := testkit.Tree(t, map[string]string{"package/package.json": `{"name":"tiny","version":"1.0.0"}`, "package/index.js": "console.log('tiny')"})
	u.OK("tar", "-C", packed, "-czf", filepath.Join(packed, "tiny.tgz"), "package")
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/tiny.tgz" {
			http.ServeFile(w, r, filepath.Join(packed, "tiny.tgz"))
			return
		}
		fmt.Fprintf(w, `{"name":"tiny","dist-tags":{"latest":"1.0.0"},
			"versions":{"1.0.0":{"name":"tiny","version":"1.0.0","dist":{"tarball":"http://%s/tiny.tgz"}}}}`, r.Host)
	}))
	defer registry.Close()
	testkit.Write(t, filepath.Join(u.Home, ".npmrc"), "registry="+registry.URL+"\naudit=false\nupdate-notifier=false\n")
	mustRun(t, u, "npm install tiny", "--network")
	if got := mustRun(t, u, "node node_modules/tiny"); got != "tiny\n" {
		t.Errorf("got %q", got)
	}
}

// The other tests run as whoever runs them. Under root, this one covers an ordinary account.
func TestUnprivileged(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	if os.Getuid() != 0 {
		t.Skip("the other tests are unprivileged already")
	}
	const nobody = 65534
	home, err := os.MkdirTemp("", "unprivileged")
	testkit.Must(t, err)
	defer func() { _ = os.RemoveAll(home) }()
	testkit.Must(t, os.WriteFile(filepath.Join(home, "devinify"), []byte(testkit.Read(t, testkit.Binary(t, "devinify"))), 0o755))
	testkit.Must(t, os.Chown(home, nobody, nobody))
	cmd := exec.Command("sh", "-ec", `mkdir .ssh project; echo key > .ssh/id_rsa; cd project; git init -q
		for flag in --network=false --network; do
			../devinify sandbox $flag sh -c 'echo a >> a; git add a; git -c user.name=a -c user.email=a@example.com commit -qm a
				cat ~/.ssh/id_rsa; touch ~/b .git/hooks/c' 2>/dev/null || :
		done
		../devinify sandbox sh -c 'mkdir .cursor; echo {} > .cursor/hooks.json; chmod 0 .cursor' 2>&1 | grep -o .cursor/hooks.json
		git rev-list --count HEAD; ls -A . ..; test ! -e .git/hooks/c; chmod 755 .cursor`)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin", "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	if got := strings.Join(strings.Fields(string(output)), " "); err != nil || got != ".cursor/hooks.json 2 .: .cursor .git a ..: .cache .ssh devinify project" {
		t.Errorf("%v: %s", err, got)
	}
}

func TestTheUsersBrowsersAreLentBesideNewOnes(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	testkit.Write(t, filepath.Join(u.Home, ".cache/ms-playwright/chromium-1/chrome"), "mine")
	for _, flag := range []string{"--network", "--network=false"} {
		script := `cd "$PLAYWRIGHT_BROWSERS_PATH" && mkdir -p firefox-2 && ! touch chromium-1/new && cat chromium-1/chrome`
		if got := mustRun(t, u, script, flag); got != "mine" {
			t.Errorf("%s: got %q", flag, got)
		}
	}
}

func TestTheCachesOfARemovedProjectGo(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	const fill = `mkdir -p $GOMODCACHE/a/b && chmod -R a-w $GOMODCACHE && printf %s "$XDG_CACHE_HOME"`
	kept := mustRun(t, u, fill, "--network")
	u.Dir = testkit.Tree(t, nil)
	gone := mustRun(t, u, fill, "--network")
	testkit.Must(t, os.RemoveAll(u.Dir))
	u.Dir = testkit.Tree(t, nil)
	mustRun(t, u, "true")
	u.OK("sh", "-c", `chmod -R u+w "$0" && test ! -e "$1" && test ! -e "$1.state"`, kept, gone)
}
