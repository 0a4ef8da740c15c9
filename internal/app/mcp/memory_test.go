//go:build unix

package mcp_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestLessonsAndPlan(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	user := testkit.NewUser(t, map[string]string{"escape.sh": "echo x > \"$HOME/escaped\"; echo ran the check; exit 1\n"})
	user.OK("devinify", "init")
	h := connect(t, user)
	h.ok("lessons", `{"action":"add","text":"Never edit vendor"}`)
	h.ok("lessons", `{"action":"search","text":"vendor"}`, "Never edit vendor")
	h.ok("plan", `{"action":"new","text":"Ship","steps":["Build"]}`)
	h.ok("plan", `{"action":"add","text":"Test","check":"sh escape.sh"}`)
	h.fails("plan", `{"action":"add","text":"Clean","check":"git clean -fd"}`, "approval")
	h.ok("plan", `{"action":"done","step":1}`)
	h.fails("plan", `{"action":"done","step":2}`, "ran the check")
	testkit.Write(t, user.Path("scratchpad.md"), "# Scratchpad\n")
	h.ok("plan", `{"action":"restore"}`)
	h.ok("brief", `{}`, "Never edit vendor", "[x]", "Test")
	if _, err := os.Stat(filepath.Join(user.Home, "escaped")); err == nil || testkit.Read(t, user.Path("escape.sh")) == "" {
		t.Error("a check ran unconfined")
	}
}

func TestLessonsActAndPlansAreProved(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	user := testkit.NewUser(t, nil)
	user.OK("devinify", "init")
	h, other := connect(t, user), connect(t, user)
	h.ok("lessons", `{"action":"add","text":"Use pnpm","never":["npm install"],"path":"","check":""}`, ".cursorrules")
	h.ok("lessons", `{"action":"add","text":"Cents","path":"billing/**"}`, "lessons.md")
	h.ok("lessons", `{"action":"match","command":"npm install","path":"billing/a.go"}`, "deny", "Cents")
	h.fails("lessons", `{"action":"match"}`, "give path, command or error")

	h.ok("plan", `{"action":"new","text":"Ship","steps":["Make a (check: `+"`test -e a`"+`)","Deploy"]}`)
	other.ok("plan", `{"action":"new","text":"Other work","steps":["Elsewhere"]}`, "This is plan other-work")
	testkit.Write(t, user.Path("a"), "")
	h.ok("plan", `{"action":"done","step":1}`, "Make a")
	h.ok("plan", `{"action":"add","text":"First","after":0}`, "2. [x] Make a")
	h.ok("plan", `{"action":"edit","step":1,"text":"Earliest"}`, "Earliest")
	h.ok("plan", `{"action":"remove","step":1}`)
	h.fails("plan", `{"action":"close"}`, "give the plan up with abandon")
	h.ok("plan", `{"action":"block","step":2,"text":"No key"}`)
	testkit.Must(t, os.Remove(user.Path("a")))
	h.fails("plan", `{"action":"verify"}`, "Step 1 is open again")
	testkit.Write(t, user.Path("a"), "")
	h.ok("plan", `{"action":"done","step":1}`)
	h.ok("plan", `{"action":"close"}`, "## Ship", "blocked: No key")
	h.ok("plan", `{"action":"list"}`, "[history] ship")
	other.ok("plan", `{"action":"resume","plan":"ship"}`, "Make a")
}
