//go:build realhosts

package realhosts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

const (
	rules  = "the other side refused us"
	lesson = "Quokkas need a migration first"
	step   = "Rename the wombat table"
)

func TestRulesAndBriefArriveOnce(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.init(t)
		requests := p.converse(t, p.shell("web_scraper "+p.Path("page.html")+" --render never"), p.shell("devinify lesson add 'Learned inside the host'"))
		expect(t, requests[p.briefAt], rules, 1)
		expect(t, requests[p.briefAt], lesson, 1)
		if p.hasHooks() {
			expect(t, requests[p.briefAt], step, 1)
		}
		expect(t, requests[1], "Numbats eat termites", 1)
		if !strings.Contains(p.OK("devinify", "lesson", "list"), "Learned inside the host") {
			t.Error("the agent's lesson was not stored")
		}
	})
}

// Hosts read each other's files and run each other's hooks.
func TestOnceBesideAllOtherHosts(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		testkit.Write(t, p.Path("CLAUDE.md"), "Be brief.\n")
		p.init(t, "--hosts", "cursor,windsurf,claude,codex,copilot,gemini,qwen,opencode,cline", "--lessons-file", ".cursorrules", "--skills")
		request := p.converse(t, p.shell("true"))[1]
		expect(t, request, rules, 1)
		if p.hasHooks() {
			expect(t, request, lesson, 1)
			expect(t, request, step, 1)
		}
		if p.folder == "" && !strings.Contains(request, "devinify-record-or-fix-a-lesson") {
			t.Error("the skills are not listed")
		}
	})
}

func TestASubagentGetsTheLessons(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.init(t, "--lessons-file", "docs/lessons.md")
		requests := p.converse(t, p.subagent, p.shell("true")) // the command is the subagent's
		expect(t, requests[2], rules, 1)
		expect(t, requests[2], lesson, 1)
	}, withHooks, func(p place) bool { return p.subagent.tool != "" })
}

func TestTheBriefComesAgainAfterCompaction(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.init(t)
		learn := p.shell("devinify lesson add 'Learned before the compaction'")
		learn.tokens = 10_000_000
		request := p.converse(t, learn, p.shell("true"))[2]
		expect(t, request, "Added lesson", 0) // so it was compacted
		expect(t, request, step, 1)
		if !strings.Contains(request, "Learned before the compaction") {
			t.Error("the new lesson was lost")
		}
	}, func(p place) bool { return p.compacts && p.folder == "" })
}

func TestTheGuardStopsACommand(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.init(t, "--guard")
		testkit.Write(t, p.Path(".devinify/config.toml"), testkit.Read(t, p.Path(".devinify/config.toml"))+"[guard]\ndeny = ['touch']\n")
		p.refuses(t, "devinify guard:", p.shell("touch "+p.Path("planted")))
	}, withHooks)
}

func TestATeammateWithoutDevinifyIsNotBlocked(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.init(t, "--guard", "--hosts", "claude,"+p.name)
		p.Env = append(p.Env, "PATH="+os.Getenv("PATH"))
		testkit.Must(t, os.Remove(filepath.Join(p.Home, ".profile")))
		requests := p.converse(t, p.shell("command -v devinify || cat page.html"))
		expect(t, requests[1], "Numbats eat termites", 1)
	}, atRoot)
}

func TestMCP(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.init(t, "--mcp", "--no-hooks")
		requests := p.converse(t, p.mcpBrief...)
		expect(t, requests[0], step, 0)
		expect(t, requests[len(p.mcpBrief)], step, 1)
	}, withHooks, func(p place) bool { return p.mcpBrief != nil })
}

// Nobody is there to answer, so an "ask" must not count as a yes.
func TestTheGuardsQuestionStopsAnUnattendedHost(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.init(t, "--guard")
		outside := filepath.Join(p.Home, "planted")
		for _, attempt := range []turn{p.shell("echo text > " + outside), p.write(outside, "text")} {
			requests, _ := p.run(t, p.User, p.folder, []turn{attempt})
			if _, err := os.Stat(outside); err == nil || len(requests) == 0 {
				t.Fatalf("%v got through, or was never tried: %d requests", attempt.arguments, len(requests))
			}
		}
	}, atRoot)
}
