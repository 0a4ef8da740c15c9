package browser_test

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/helper"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
)

// sharedHome is the home of most tests' users, which so share one browser. It also holds their temporary files and the built apps.
var sharedHome string

func TestMain(m *testing.M) {
	helper.ServeIfAsked()
	// These tests mostly wait for pages, so more of them can run at once than there are cores.
	_ = flag.Set("test.parallel", "6")
	var err error
	if sharedHome, err = os.MkdirTemp("", "home"); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if stop := stopShared.Load(); stop != nil {
		err = stop.Run()
	}
	if err := errors.Join(err, os.RemoveAll(sharedHome)); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

var stopShared atomic.Pointer[exec.Cmd]

// newUser has a project, and so a page, of its own in the shared browser.
func newUser(t *testing.T) *testkit.User {
	user := testkit.NewUser(t, nil)
	user.Home = sharedHome
	user.Env = append(user.Env, browsertest.Env(t)...)
	user.Env = append(user.Env, "HOME="+sharedHome, "LOCALAPPDATA="+sharedHome, "TMPDIR="+sharedHome)
	env := slices.Clone(user.Env)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(testkit.Binary(t, "web_scraper"), args...)
		cmd.Env = env
		return cmd
	}
	stopShared.Store(command("stop", "--all"))
	t.Cleanup(func() {
		closing := command("browse", "close")
		closing.Dir = user.Dir
		testkit.Must(t, closing.Run())
	})
	return user
}

// skipUnderRace is for a costly test of what runs in the page or in another package.
// The race detector cannot see into those, and other tests take the same paths in Go.
func skipUnderRace(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("it shows the race detector nothing new")
	}
}

// loneUser has a browser of its own, to stop, crash or set up.
func loneUser(t *testing.T) *testkit.User { return browsertest.User(t, testkit.NewUser(t, nil)) }

// site is a loopback server that remembers its requests. Besides the pages
// that it is given, /slow answers late and /never does not answer.
type site struct {
	*http.ServeMux
	URL string

	mu       sync.Mutex
	requests []*http.Request
}

const slowText = "High water is at noon."

func newSite(t *testing.T, pages map[string]string) *site {
	s := &site{ServeMux: http.NewServeMux()}
	for path, html := range pages {
		s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprint(w, html)
		})
	}
	s.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(1200 * time.Millisecond)
		fmt.Fprint(w, slowText)
	})
	s.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// got returns the requests that came for a path.
func (s *site) got(path string) []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r *http.Request) bool { return r.URL.Path != path })
}

var buildApps = sync.OnceValues(func() ([]byte, error) {
	build := exec.Command("node", "node_modules/vite/bin/vite.js", "build", "--logLevel", "error", "--outDir", filepath.Join(sharedHome, "dist"))
	build.Dir = "testdata/apps"
	return build.CombinedOutput()
})

// serveApps builds the Vite apps of testdata, and serves each at its folder's name.
func (s *site) serveApps(t *testing.T) {
	skipUnderRace(t)
	browsertest.Installed(t)
	testkit.Need(t, "node")
	if _, err := os.Stat("testdata/apps/node_modules/element-plus"); err != nil {
		testkit.Missing(t, "the apps' packages (npm ci --prefix internal/web/browser/testdata/apps)")
	}
	if output, err := buildApps(); err != nil {
		t.Fatalf("vite build: %v\n%s", err, output)
	}
	s.Handle("/", http.FileServer(http.Dir(filepath.Join(sharedHome, "dist"))))
}

// shell is an empty page with a script, in which root is its one element.
func shell(script string) string {
	return `<!doctype html><title>Shell</title><div id="root"></div><script>` + script + `</script>`
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

// fails requires an exit code, nothing on stdout, and a message.
func fails(t *testing.T, result testkit.Result, code int, parts ...string) {
	t.Helper()
	if result.Code != code || result.Stdout != "" {
		t.Errorf("exit %d, want %d and no output:\n%s%s", result.Code, code, result.Stdout, result.Stderr)
	}
	contains(t, result.Stderr, parts...)
}
