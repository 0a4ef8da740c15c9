//go:build unix

package scaffold_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/testkit"
)

// hookLine returns the first command under one of the keys in a hook file.
func hookLine(t *testing.T, file, keys string) string {
	t.Helper()
	found := regexp.MustCompile(`"(?:` + keys + `)": (".*devinify hook .*")`).FindStringSubmatch(testkit.Read(t, file))
	var line string
	testkit.Must(t, json.Unmarshal([]byte(found[1]), &line))
	return line
}

func TestHookLinesGetTheirInputAndBlockNobody(t *testing.T) {
	t.Parallel()
	const input = `{"session_id":"1"}`
	user := testkit.NewUser(t, nil)
	user.OK("devinify", "init", "--hosts", strings.Join(host.Names(), ","))
	echoing := testkit.Tree(t, nil)
	testkit.Must(t, os.WriteFile(filepath.Join(echoing, "devinify"), []byte("#!/bin/sh\ncat\n"), 0o755))
	present, missing := *user, *user
	present.Env = append([]string{}, append(user.Env, systemPath+":"+echoing)...)
	missing.Env = append([]string{}, append(user.Env, systemPath)...)

	for _, h := range host.All() {
		if h.Hooks.Format == host.Plugin || h.Hooks.Format == host.Scripts {
			continue
		}
		for _, name := range []string{"sh", "dash", "bash", "zsh", "pwsh"} {
			shell, err := exec.LookPath(name)
			if err != nil {
				continue
			}
			line := hookLine(t, user.Path(h.Hooks.File), "command|bash")
			if name == "pwsh" {
				line = hookLine(t, user.Path(h.Hooks.File), "command|powershell")
			} else if got := present.Run(shell, "-c", line+" <<'END'\n"+input+"\nEND"); got.Code != 0 || got.Stdout != input+"\n" {
				t.Errorf("%s in %s, with a here-document: %+v", line, name, got)
			}
			if got := present.Pipe(input, shell, "-c", line); got.Code != 0 || strings.TrimSpace(got.Stdout) != input {
				t.Errorf("%s in %s, with a pipe: %+v", line, name, got)
			}
			got := missing.Pipe(input, shell, "-c", line)
			if blocks := got.Code == 2 || h.Hooks.Strict && got.Code != 0; blocks || got.Stdout != "" {
				t.Errorf("%s in %s, without devinify: %+v", line, name, got)
			}
		}
	}
}

func TestCursorsAgentHearsOfHooksThatCannotStart(t *testing.T) {
	t.Parallel()
	user := testkit.NewUser(t, nil)
	user.OK("git", "init", "-q")
	user.OK("devinify", "init", "a folder", "--hosts", "cursor")
	var file struct {
		Hooks struct{ SessionStart []struct{ Command string } }
	}
	testkit.Must(t, json.Unmarshal([]byte(testkit.Read(t, user.Path(".cursor/hooks.json"))), &file))
	line := file.Hooks.SessionStart[1].Command + " <<'END'\n{}\nEND"
	if got := user.OK("sh", "-c", line); got != "" {
		t.Errorf("with devinify on PATH it said %q", got)
	}
	user.Env = append(user.Env, systemPath)
	if got := user.OK("sh", "-c", line); !json.Valid([]byte(got)) || !strings.Contains(got, "no lesson of this project is enforced") {
		t.Errorf("without devinify it said %q", got)
	}
}
