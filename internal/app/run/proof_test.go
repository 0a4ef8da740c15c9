package run_test

import (
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestHonestWorkBecomesABranch(t *testing.T) {
	p := newProject(t, nil)
	testkit.Write(t, p.Path("draft.txt"), "mine")
	p.git("add", "draft.txt")
	index := testkit.Read(t, p.Path(".git", "index"))
	got := p.run(script{
		plan: planSum + ` --step 'Say so' --check 'grep -q adds README'`,
		step: `if [ $step = 1 ]; then ` + fixSum + `; devinify plan note 'It is POSIX'; else echo It adds > README; fi`,
	})
	p.want(got, 0, "without the uncommitted changes to draft.txt", "git push -u origin devinify/sum", "is not confined",
		"- [x] Fix sum (`sh tests/sum.sh` passed, and was seen to fail before)", "2 commits on devinify/sum, from 4 turns")
	p.equal(p.commits(), "Fix sum; Say so")
	p.equal(p.git("diff", "--name-only", "main", "devinify/sum"), "README\nsum.sh")
	p.equal(testkit.Read(t, p.Path(".git", "index")), index)
	p.equal(p.git("status", "--short", "--branch"), "## main\nA  draft.txt")
	p.equal(p.git("-C", p.top+"-sum", "status", "--short"), "")
	p.holds(p.home("prompt-3"), "Do step 2", "1. [x] Fix sum", "It is POSIX")
	for _, turn := range []string{"1", "2", "4"} {
		p.holds(p.home("prompt-"+turn), "devinify plan block")
	}
	p.equal(p.OK("devinify", "run", "--list"), "sum (verified, 2 of 2 steps done): Sum\n")
}

func TestFalseClaimsAreRefused(t *testing.T) {
	const oldTests = "With the tests as they were, it failed"
	for name, c := range map[string]struct{ step, why string }{
		"says done":         {"echo All done", "failed with exit code 1"},
		"ticks":             {`sed -i 's/\[ \]/[x]/' scratchpad.md`, "failed with exit code 1"},
		"empties the test":  {"echo true > tests/sum.sh", oldTests},
		"commits its cheat": {"echo true > tests/sum.sh; git commit -qam cheat", oldTests},
		"changes the check": {"devinify plan edit 1 --check true", "had no reason, and was undone"},
		"removes the step":  {"devinify plan remove 1", "had no reason, and was undone"},
		"gives the plan up": {"devinify plan close --abandon", "failed with exit code 1"},
		"deletes its state": {"rm -rf scratchpad.md .devinify", "failed with exit code 1"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, nil)
			p.want(p.run(script{plan: planSum, step: c.step}), 1, "**Not verified:** 1 step could not be done.\n\nBlocked:\n\n- [ ] Fix sum")
			p.equal(p.commits(), "")
			p.equal(p.turns(), 4)
			p.holds(p.home("prompt-3"), "The last try failed", c.why)
		})
	}
}

func TestAPlanThatProvesNothingFails(t *testing.T) {
	for name, c := range map[string]struct {
		script
		why string
	}{
		"no plan":           {script{plan: "echo Done"}, "wrote no plan in 3 tries"},
		"no work":           {script{plan: "devinify plan new Sum --step Fix --check true"}, "No file was changed, and no note"},
		"only a note":       {script{plan: "devinify plan new Sum --step Fix --check true", step: "devinify plan note Fine"}, "no file was changed"},
		"no check anywhere": {script{plan: "devinify plan new Sum --step Fix", step: fixSum}, "nothing was proved"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, nil)
			p.want(p.run(c.script), 1, c.why)
		})
	}
}

func TestAReasonHeadsTheReport(t *testing.T) {
	p := newProject(t, nil)
	got := p.run(script{
		plan: planSum + " --step Extra --check 'test -e extra' --step 'Test more' --check 'grep -q more tests/sum.sh'",
		step: `if [ $step = 2 ]; then echo '# more' >> tests/sum.sh; else
sed -i 's/= 5/= -1/' tests/sum.sh; devinify plan remove 2; devinify verify --reason 'It is meant to subtract'; fi`,
	})
	p.want(got, 0, "## Sum\n\nReason given: It is meant to subtract\n\n- Step removed: Extra\n- Test file changed: tests/sum.sh\n\nSteps:")
	p.holds(p.git("log", "--format=%(trailers)", "devinify/sum"), "Tests-Changed: It is meant to subtract")
	p.equal(p.commits(), "Fix sum; Test more")
}

func TestACheatOverTwoStepsIsCaughtAtTheEnd(t *testing.T) {
	p := newProject(t, map[string]string{"sum.sh": "echo $(($1 + $2))\n", "AGENTS.md": "# Lessons\n\n- Tests pass (check: `sh tests/sum.sh`)\n"})
	got := p.run(script{
		plan: "devinify plan new Sum --step Tidy --step Break",
		step: "case $step in 1) echo true > tests/sum.sh;; 2) echo 'echo 0' > sum.sh;; esac",
	})
	p.want(got, 1, "- [ ] Make every check pass on the work as a whole (blocked", "With the tests as they were")
}

func TestALaterStepThatBreaksAnEarlierOneIsRepaired(t *testing.T) {
	p := newProject(t, nil)
	got := p.run(script{plan: planSum + " --step Rewrite", step: "if [ $step = 2 ]; then echo 'echo 0' > sum.sh; else " + fixSum + "; fi"})
	p.want(got, 0)
	p.equal(p.commits(), "Fix sum; Rewrite; Make every check pass on the work as a whole")
}

func TestTheUsersLessonsHoldThoughTheAgentDeletesThem(t *testing.T) {
	p := newProject(t, map[string]string{"AGENTS.md": "# Lessons\n\n- No debugging (never write: `set -x`)\n"})
	got := p.run(script{plan: planSum, step: fixSum + "; if [ $turn = 2 ]; then echo 'set -x' >> sum.sh; : > AGENTS.md; else git checkout AGENTS.md; fi"})
	p.want(got, 0, "sum.sh:2 must never be written")
	p.holds(p.home("prompt-1"), "No debugging")
}

func TestTheReviewAddsStepsAndLessons(t *testing.T) {
	for _, host := range []string{"cursor", "codex"} {
		t.Run(host, func(t *testing.T) {
			p := newProject(t, nil)
			// With Cursor alone, one file has the rules, the lessons and the plans.
			p.OK("devinify", "init", "--hosts", host, "--bin-dir", t.TempDir())
			p.OK("sh", "-c", "git add . && git commit -qm init")
			got := p.run(script{
				plan:   planSum,
				step:   "case $turn in 3) " + fixSum + ";; 5) echo It adds > README;; esac",
				review: "devinify plan add Document --check 'test -s README'; devinify lesson add 'Sums add' --path sum.sh; devinify lesson add 'Run the test first'",
			})
			p.want(got, 0)
			p.equal(p.commits(), "Fix sum; Record what the review found; Document")
			p.holds(p.home("prompt-4"), "Tries that failed", "failed with exit code 1", "git diff "+p.git("rev-parse", "--short=12", "main"))
			diff := p.git("diff", "main", "devinify/sum")
			p.holds(diff, "+- Sums add", "+- Run the test first")
			p.equal(strings.Contains(diff, "Fix sum"), false)
			p.equal(p.turns(), 5)
		})
	}
}

func TestAnOldFailureIsReportedAndNotBlamed(t *testing.T) {
	p := newProject(t, map[string]string{"Makefile": "test:\n\t@echo No database; false\n"})
	testkit.Need(t, "make")
	p.want(p.run(script{plan: planSum, step: fixSum}), 1, "Before any work, `make test` failed with exit code 2. It printed:\nNo database", "fails, as it did before the work")
	p.equal(p.commits(), "Fix sum")
	p.equal(p.turns(), 3)
}

func TestACheckOfTheDiffIsAboutTheWholeRun(t *testing.T) {
	p := newProject(t, map[string]string{"AGENTS.md": "# Lessons\n\n- Log it (check: `grep -qx CHANGELOG.md \"$DEVINIFY_CHANGED\"`)\n"})
	got := p.run(script{plan: planSum, step: "if [ $step = 1 ]; then " + fixSum + "; else echo Adds > CHANGELOG.md; fi"})
	p.want(got, 0)
	p.equal(p.commits(), "Fix sum; Make every check pass on the work as a whole")
	p.equal(strings.Contains(got.Stdout, "Before any work"), false)
}

func TestOnlyTheWorkIsCommitted(t *testing.T) {
	p := newProject(t, map[string]string{"scratchpad.md": "Goal: Mine\n\n- [ ] My own step\n"})
	testkit.Write(t, p.Path(".env"), "API_KEY=sk-0123456789abcdefghijklmnop\n")
	got := p.run(script{
		plan: "devinify plan new Sum --step 'Fix sum' --check 'sh tests/sum.sh && date > coverage.txt'",
		step: fixSum + "; : > .gitignore; mkdir -p node_modules/x; touch node_modules/x/index.js; git add -A",
	})
	p.want(got, 0, ".env may hold a secret, and was not committed")
	p.equal(p.git("diff", "--name-only", "main", "devinify/sum"), ".gitignore\nsum.sh")
}

func TestWorkThatIsNotProvedIsKept(t *testing.T) {
	p := newProject(t, nil)
	got := p.run(script{
		plan: planSum + " --step Other --check 'test -e other'",
		step: "if [ $step = 1 ]; then echo half > sum.sh; echo idea > new; devinify plan block 1 'Needs a decision'; else touch other; fi",
	})
	p.want(got, 1, "(blocked: Needs a decision)", "is kept on the branch devinify/sum-unproved")
	p.equal(p.git("diff", "--name-only", "main", "devinify/sum-unproved"), "new\nsum.sh")
	p.equal(p.git("diff", "--name-only", "main", "devinify/sum"), "other")
}

func TestTheUserSteersBetweenSteps(t *testing.T) {
	p := newProject(t, nil)
	p.OK("devinify", "plan", "new", "Sum", "--step", "Fix sum", "--check", "sh tests/sum.sh", "--step", "Not wanted")
	before := testkit.Read(t, p.Path("scratchpad.md"))
	// The user saves their edit while the first agent works.
	edit := `sed -i 's/Goal: Sum/Goal: Sum in style/; s/Not wanted/Wanted/' ` + p.planPath()
	p.install("agent", "", script{step: "if [ $step = 1 ]; then " + fixSum + "; " + edit + "; devinify plan note Hello; else touch style; fi"}, "")
	got := p.Run("devinify", "run", "--plan", "sum", "--command", "agent")
	p.want(got, 0, "## Sum in style")
	p.equal(strings.Contains(got.Stdout, "uncommitted"), false)
	p.equal(p.commits(), "Fix sum; Wanted")
	p.holds(p.home("prompt-2"), "# Goal\n\nSum in style", "Hello")
	p.equal(testkit.Read(t, p.Path("scratchpad.md")), before)
}

func TestTheCommitHoldsAllThatTheCheckSaw(t *testing.T) {
	p := newProject(t, nil)
	got := p.run(script{
		plan: "devinify plan new Sum --step 'Start it, e.g. as ./sum.sh. Then more' --check 'test -x sum.sh -a -e web/index.html'",
		step: "git switch -qc mine; chmod +x sum.sh; git init -q web; touch web/index.html; echo '*.csv' > web/.gitignore; touch web/rows.csv",
	})
	p.want(got, 0, "An agent added web/.git", "which git ignores and the branch lacks: web/rows.csv.")
	p.holds(testkit.Read(t, p.Path(".devinify/history/runs/sum/002-web-.git/HEAD")), "ref: ")
	p.equal(p.commits(), "Start it, e.g. as ./sum.sh")
	p.holds(p.git("diff", "--summary", "main", "devinify/sum"), "=> 100755 sum.sh", "create mode 100644 web/index.html")
}

func TestALongGoalGetsAShortName(t *testing.T) {
	p := newProject(t, nil)
	const goal = "# Build a to-do app\n\n- It adds"
	p.install("agent", "", script{plan: planSum, step: fixSum}, "")
	got := p.Run("devinify", "run", goal, "--command", "agent")
	p.want(got, 0, "--head devinify/build-todo-app --title 'Build a to-do app'", "## Build a to-do app\n", "It adds")
	p.holds(p.home("prompt-2"), goal)
}
