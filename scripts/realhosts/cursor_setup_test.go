//go:build realhosts

package realhosts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestASubprojectHasItsHooksAndServer(t *testing.T) {
	const reason = "Platypuses forbid this"
	everywhere(t, func(t *testing.T, p place) {
		inner := *p.User
		inner.Dir = p.Path(p.folder)
		sub := place{realHost: p.realHost, User: &inner}
		sub.init(t, "--mcp")
		sub.OK("devinify", "lesson", "add", reason, "--never-edit", "planted")
		requests := sub.converse(t, p.mcpBrief...)
		expect(t, requests[0], rules, 1)
		expect(t, requests[0], step, 1)
		expect(t, requests[1], step, 2)
		sub.refuses(t, reason, p.shell("echo text > planted"), p.write(sub.Path("planted"), "text"))
		if report := sub.Run("devinify", "doctor").Stdout; !strings.Contains(report, "its hooks last ran") {
			t.Error(report)
		}
	}, only("cursor"), func(p place) bool { return !atRoot(p) })
}

func TestOneProcessAnswersBesideClaudeCode(t *testing.T) {
	const reason = "Platypuses forbid this"
	everywhere(t, func(t *testing.T, p place) {
		p.init(t, "--hosts", "cursor,claude", "--guard")
		p.OK("devinify", "lesson", "add", reason, "--never", "mkdir")
		log, counting := filepath.Join(p.Home, "log"), filepath.Join(p.Home, "devinify")
		script := fmt.Sprintf("#!/bin/sh\necho \"$2\" >> '%s'\nexec '%s' \"$@\"\n", log, testkit.Binary(t, "devinify"))
		testkit.Must(t, os.WriteFile(counting, []byte(script), 0o755))
		testkit.Write(t, filepath.Join(p.Home, ".profile"), "PATH=$HOME:$PATH\n")

		requests := p.converse(t, p.shell("mkdir planted"), p.write(p.Path("a.txt"), "text"))
		expect(t, strings.TrimPrefix(requests[1], requests[0]), reason, 1)
		// Cursor takes no matcher at the start, so one copy of Claude Code's hook runs there.
		if got := strings.Fields(testkit.Read(t, log)); strings.Join(got, " ") != "start start shell prompt shell prompt stop" {
			t.Errorf("the hooks that ran: %q", got)
		}
	}, only("cursor"), atRoot)
}

func TestALoginShellThatDropsDevinify(t *testing.T) {
	const reason, notice = "Platypuses forbid this", "no lesson of this project is enforced"
	everywhere(t, func(t *testing.T, p place) {
		p.init(t)
		p.OK("devinify", "lesson", "add", reason, "--never", "mkdir")
		// As Debian's profiles have it.
		testkit.Write(t, filepath.Join(p.Home, ".profile"), "PATH=/usr/bin:/bin\n[ -d ~/.local/bin ] && PATH=~/.local/bin:$PATH\n")
		expect(t, p.converse(t)[0], notice, 1)

		p.OK("devinify", "init")
		expect(t, p.converse(t)[0], notice, 0)
		p.refuses(t, reason, p.shell("mkdir planted"))
	}, only("cursor"), atRoot)
}
