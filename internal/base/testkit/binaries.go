package testkit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/safefile"
)

// Taken before any test can change them.
var (
	startDir, _ = os.Getwd()
	startEnv    = os.Environ()
	cacheDir, _ = os.UserCacheDir()
)

var moduleRoot = sync.OnceValues(func() (string, error) {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("no go.mod above the test's folder")
})

// Root is the top of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	Must(t, err)
	return root
}

// BinDir returns the folder that holds devinify, built from this checkout, and
// the three tools as links to it, as in a release. All test packages share it,
// so nothing may write there.
func BinDir(t testing.TB) string {
	t.Helper()
	dir, err := build()
	Must(t, err)
	return dir
}

// Binary returns the path of one of the four binaries.
func Binary(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(BinDir(t), executable(name))
}

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

var build = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	sources, err := stampSources(root)
	if err != nil {
		return "", err
	}
	checkout := sha256.Sum256([]byte(root + os.Getenv("GOFLAGS")))
	dir := filepath.Join(cacheDir, "devinify-test", fmt.Sprintf("%x", checkout[:6]))
	unlock, err := safefile.Lock(context.Background(), dir+".lock", 10*time.Minute)
	if err != nil {
		return "", err
	}
	defer unlock()
	// Even with nothing to do, go build would cost each test package a second.
	builtFrom := filepath.Join(dir, ".sources")
	if last, _ := os.ReadFile(builtFrom); string(last) == sources {
		return dir, nil
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir+"/", "./cmd/devinify")
	cmd.Dir, cmd.Env = root, startEnv
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	for _, tool := range []string{"web_scraper", "search_engine", "llm_api"} {
		err := os.Symlink(executable("devinify"), filepath.Join(dir, executable(tool)))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	return dir, os.WriteFile(builtFrom, []byte(sources), 0o666)
})

// stampSources returns a text that changes whenever the binary could. Looking at each
// file is also how go test learns that a cached result is stale.
func stampSources(root string) (string, error) {
	var stamps strings.Builder
	fmt.Fprintln(&stamps, runtime.Version(), runtime.GOARCH)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testdata", "docs", "bench"}, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(path, "_test.go"):
			return nil
		}
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&stamps, path, safefile.StampOf(info))
		}
		return nil
	})
	return stamps.String(), err
}
