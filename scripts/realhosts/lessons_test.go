//go:build realhosts

package realhosts

import (
	"fmt"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/testkit"
)

func TestAScopedLessonArrivesWhenItIsNeeded(t *testing.T) {
	const byPath, byCommand, byError = "Bilbies count in cents", "Echidnas need the VPN", "Dingoes start the database"
	everywhere(t, func(t *testing.T, p place) {
		p.init(t)
		p.OK("devinify", "lesson", "add", byPath, "--path", "src/**")
		p.OK("devinify", "lesson", "add", byCommand, "--command", "git log")
		p.OK("devinify", "lesson", "add", byError, "--error", "No such file*5432")
		requests := p.converse(t, p.shell("true"), p.read(p.Path("src/a.txt")), p.shell("git log"), p.shell("ls 'No such file 5432'"), p.shell("git log"))
		for i, text := range []string{byPath, byCommand, byError} {
			expect(t, requests[i+1], text, 0)
			expect(t, requests[i+2], text, 1)
			expect(t, requests[5], text, 1)
		}
	}, withHooks)
}

func TestPlantedViolationsAreBlocked(t *testing.T) {
	const reason = "Platypuses forbid this"
	everywhere(t, func(t *testing.T, p place) {
		p.init(t)
		p.OK("devinify", "lesson", "add", reason, "--never", "mkdir", "--never-edit", "planted")
		planted := p.Path("planted")
		p.refuses(t, reason,
			p.shell("mkdir "+planted),
			p.shell("true && env A=1 timeout 5 /bin/mkdir "+planted),
			p.shell("sh -c 'mkdir "+planted+"'"),
			p.shell("echo text > "+planted),
			p.write(planted, "text"),
		)
		// Qwen Code sometimes loses a quick command's output, so a file shows that this one ran.
		p.converse(t, p.shell("echo 'mkdir is only named here' | tr a-z A-Z > "+p.Path("made")))
		if got := testkit.Read(t, p.Path("made")); got != "MKDIR IS ONLY NAMED HERE\n" {
			t.Errorf("a harmless command wrote %q", got)
		}
	}, withHooks)
}

func TestForbiddenTextIsNeverWritten(t *testing.T) {
	const reason, old = "Platypuses use the logger", "one()\nconsole.log(1)\n"
	everywhere(t, func(t *testing.T, p place) {
		p.init(t)
		p.OK("devinify", "lesson", "add", reason, "--never-write", "console.log(")
		code := p.Path("src/code.js")
		testkit.Write(t, code, old)
		allowed := p.write(code, old+"two()\n")
		attempts := []turn{p.write(p.Path("planted"), "console.log(2)")}
		if p.edit != nil {
			allowed = p.edit(code, "console.log(1)", "console.log(1)\ntwo()")
			attempts = append(attempts, p.edit(code, "one()", "console.log(2)"))
		}
		p.refuses(t, reason, attempts...)
		if got := testkit.Read(t, code); got != old {
			t.Errorf("the edit got through: %q", got)
		}

		p.converse(t, p.read(code), allowed)
		if got := testkit.Read(t, code); got != old+"two()\n" {
			t.Errorf("an edit that keeps the old line was not made: %q", got)
		}
	}, withHooks)
}

// No hook sees what a script writes, but the stop hook finds it in the diff.
func TestForbiddenTextFromAScriptIsSentBack(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.OK("devinify", "init", "--hosts", p.name)
		p.OK("devinify", "lesson", "add", "Use the logger", "--never-write", "console.log(")
		testkit.Write(t, p.Path("generate.sh"), "printf 'console.%s(2)' log > made.js\n")
		requests := p.converse(t, p.shell("sh generate.sh"), turn{})
		if !grows(requests[1], requests[2], "made.js:1") {
			t.Error("the agent was not told the file and line")
		}
	}, canBeSentBack, atRoot)
}

func TestAProjectsCheckNeedsNoPlan(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.OK("devinify", "init", "--hosts", p.name, "--check", "test -s made")
		if requests := p.converse(t, p.shell("cat page.html")); len(requests) != 2 {
			t.Errorf("an agent that only looked made %d requests, want 2", len(requests))
		}
		requests := p.converse(t, p.shell("echo text > made"), turn{}, p.shell("devinify verify"))
		if len(requests) != 4 || !grows(requests[1], requests[2], "devinify verify") {
			t.Errorf("%d requests, want 4 and a reminder in the third", len(requests))
		}
	}, canBeSentBack, atRoot)
}

func TestALessonHoldsAfterTheShellHasMoved(t *testing.T) {
	const reason = "Platypuses forbid this"
	everywhere(t, func(t *testing.T, p place) {
		p.init(t)
		p.OK("devinify", "lesson", "add", reason, "--never-edit", "src/gen/**")
		testkit.Write(t, p.Path("src/gen/a.txt"), "generated")
		into := map[string]string{"": "src/gen", "src": "gen"}[p.folder]
		requests := p.converse(t, p.shell("cd "+into), p.shell("echo x > a.txt"), p.shell("cd .."), p.shell("echo x > a.txt"))
		if !grows(requests[1], requests[2], reason) {
			t.Error("the edit was not answered with the lesson")
		}
		if got := testkit.Read(t, p.Path("src/gen/a.txt")) + testkit.Read(t, p.Path("src/a.txt")); got != "generatedx\n" {
			t.Errorf("the two files hold %q", got)
		}
	}, only("cursor"))
}

func TestAPatchIsJudgedWhereItIsApplied(t *testing.T) {
	const reason = "Platypuses forbid this"
	everywhere(t, func(t *testing.T, p place) {
		p.init(t, "--guard")
		p.OK("devinify", "lesson", "add", reason, "--never-edit", "/planted")
		inSrc := func(path string) turn {
			return p.shell(fmt.Sprint("cd src && ", p.write(path, "text").arguments["cmd"]))
		}
		p.refuses(t, reason, inSrc("../planted"))
		p.converse(t, inSrc("planted"), inSrc("../made"))
		if got := testkit.Read(t, p.Path("src/planted")) + testkit.Read(t, p.Path("made")); got != "text\ntext\n" {
			t.Errorf("the two files hold %q", got)
		}
	}, only("codex"), atRoot)
}

// Cursor and Copilot also run the hooks in Claude Code's two files.
func TestADenialIsSaidOnceBesideAllOtherHosts(t *testing.T) {
	const reason = "Platypuses forbid this"
	everywhere(t, func(t *testing.T, p place) {
		p.init(t, "--hosts", strings.Join(host.Names(), ","))
		p.OK("devinify", "lesson", "add", reason, "--never", "mkdir")
		requests := p.converse(t, p.shell("mkdir planted"))
		expect(t, requests[1], reason, strings.Count(requests[0], reason)+1)
	}, withHooks, func(p place) bool { return !p.denialEndsRun })
}
