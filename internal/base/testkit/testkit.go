// Package testkit lets tests use devinify as people do: through the real
// binaries, in throw-away folders, with an empty home.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Must stops the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Tree makes a temporary folder that holds files, given as path and content.
func Tree(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	for name, content := range files {
		Write(t, filepath.Join(dir, name), content)
	}
	return dir
}

// Write writes a file and makes its folders.
func Write(t testing.TB, path, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	Must(t, os.WriteFile(path, []byte(content), 0o666))
}

// Read returns a file's content.
func Read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

// Need returns the path of the first of programs that is installed, or calls Missing.
func Need(t testing.TB, programs ...string) string {
	t.Helper()
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	Missing(t, programs[0])
	return ""
}

// Missing skips a test that lacks something from outside. Under CI=true it
// fails instead, so that CI cannot pass by skipping.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing, and CI must install it", what)
	}
	t.Skipf("%s is missing", what)
}

// Corpus returns a folder of third-party pages that is kept beside the
// checkout and not in it. Where it is absent the test skips, in CI too.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(Root(t), "..", "shared", "pages", name)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the %s pages are not beside the checkout", name)
	}
	return dir
}
