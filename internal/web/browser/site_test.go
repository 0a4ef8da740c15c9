package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/helper"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
)

func TestMain(m *testing.M) {
	helper.ServeIfAsked()
	os.Exit(m.Run())
}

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

// serveApps builds the Vite apps of testdata, and serves them at /react/, /vue/ and /menu/.
func (s *site) serveApps(t *testing.T) {
	browsertest.Installed(t)
	vite, _ := filepath.Abs("testdata/apps/node_modules/vite/bin/vite.js")
	if _, err := os.Stat(vite); err != nil {
		testkit.Missing(t, "Vite (npm ci --prefix internal/web/browser/testdata/apps)")
	}
	dist := t.TempDir()
	build := exec.Command(testkit.Need(t, "node"), vite, "build", "--outDir", dist)
	build.Dir = "testdata/apps"
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("vite build: %v\n%s", err, output)
	}
	s.Handle("/", http.FileServer(http.Dir(dist)))
}

// shell is an empty page with a script, in which root is its one element.
func shell(script string) string {
	return `<!doctype html><title>Shell</title><div id="root"></div><script>` + script + `</script>`
}

func newUser(t *testing.T) *testkit.User { return browsertest.User(t, testkit.NewUser(t, nil)) }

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
