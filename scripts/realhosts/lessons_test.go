//go:build realhosts

package realhosts

import (
	"testing"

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
		requests := p.converse(t, p.shell("echo 'mkdir is only named here' | tr a-z A-Z"))
		expect(t, requests[1], "MKDIR IS ONLY", 1)
	}, withHooks)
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
