package testkit

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// User runs programs as a new user would: an empty home, the binaries on PATH, and no keys.
type User struct {
	Dir  string // the current folder
	Home string
	Env  []string // append to it to set more; the last value wins

	t testing.TB
}

// NewUser returns a user whose current folder holds files.
func NewUser(t testing.TB, files map[string]string) *User {
	t.Helper()
	home := Tree(t, nil)
	return &User{Dir: Tree(t, files), Home: home, Env: environment(t, home), t: t}
}

func environment(t testing.TB, home string) []string {
	t.Helper()
	const nowhere = "http://127.0.0.1:1"
	env := []string{
		"PATH=" + BinDir(t) + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"HOME=" + home, "USERPROFILE=" + home,
		"APPDATA=" + filepath.Join(home, ".config"), "LOCALAPPDATA=" + filepath.Join(home, ".cache"),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		// A test that lacks the browser must fail, not download one.
		"PLAYWRIGHT_GO_NPM_REGISTRY=" + nowhere, "PLAYWRIGHT_DOWNLOAD_HOST=" + nowhere, "NODE_MIRROR=" + nowhere,
		"GORACE=atexit_sleep_ms=0 exitcode=66",
	}
	if root := os.Getenv("SYSTEMROOT"); root != "" {
		env = append(env, "SYSTEMROOT="+root)
	}
	return env
}

// Become gives the test's own process this user's environment, for code that it calls directly.
func (u *User) Become(t testing.TB) {
	t.Helper()
	Setenv(t, "XDG_CACHE_HOME=", "XDG_CONFIG_HOME=")
	Setenv(t, u.Env...)
}

// Setenv sets each NAME=VALUE until the test ends.
func Setenv(t testing.TB, settings ...string) {
	t.Helper()
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

// Command prepares one of our binaries, or any other program, to run as this user.
func (u *User) Command(name string, args ...string) *exec.Cmd {
	u.t.Helper()
	if ours, err := exec.LookPath(Binary(u.t, name)); err == nil {
		name = ours
	}
	cmd := exec.CommandContext(u.t.Context(), name, args...)
	cmd.Dir, cmd.Env = u.Dir, u.Env
	return cmd
}

// Result is what a finished program left.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a program to its end, with empty input.
func (u *User) Run(name string, args ...string) Result {
	u.t.Helper()
	return u.Pipe("", name, args...)
}

// Pipe is Run with input on stdin.
func (u *User) Pipe(input, name string, args ...string) Result {
	u.t.Helper()
	var stdout, stderr strings.Builder
	cmd := u.Command(name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		u.t.Fatalf("%s: %v", name, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// OK is Run for a program that must succeed. It returns stdout.
func (u *User) OK(name string, args ...string) string {
	u.t.Helper()
	result := u.Run(name, args...)
	if result.Code != 0 {
		u.t.Fatalf("%s %q: exit %d\n%s%s", name, args, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Path joins names below the user's current folder.
func (u *User) Path(names ...string) string { return filepath.Join(u.Dir, filepath.Join(names...)) }
