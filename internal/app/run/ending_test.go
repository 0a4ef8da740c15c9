package run_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/testkit"
)

func TestARunThatGetsNowhereEnds(t *testing.T) {
	p := newProject(t, nil)
	p.want(p.run(script{plan: planSum + " --step Two --check 'test -e 2' --step Three --check 'test -e 3'"}), 1, "2 steps in a row could not be done")
	p.equal(p.turns(), 7)
}

func TestAHostThatCannotStartSpendsNoTry(t *testing.T) {
	p := newProject(t, nil)
	got := p.runClaude(script{plan: inShell(planSum), step: "echo 'unknown option --verbose' >&2; exit 1"})
	p.want(got, 1, "claude failed 3 times before it did anything: unknown option --verbose", "Steps:\n\n- [ ] Fix sum\n")
}

// leaveProcess starts one in a session of its own, as some hosts' shells are.
const leaveProcess = `setsid sleep 600 >/dev/null 2>&1 & echo $! > ~/pid`

func (p project) hasLeftProcess() bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%s/status", strings.TrimSpace(p.home("pid"))))
	return err == nil && !strings.Contains(string(status), "zombie")
}

func TestAStepEndsWithAllThatItStarted(t *testing.T) {
	p := newProject(t, nil)
	p.OK("bash", "-c", planSum)
	p.install("agent", "", script{step: "if [ $turn = 1 ]; then " + leaveProcess + "; sleep 600; fi; " + fixSum}, "")
	p.want(p.Run("devinify", "run", "--plan", "sum", "--command", "agent", "--step-timeout", "3s"), 0)
	p.holds(p.home("prompt-2"), "The agent was stopped after 3s")
	p.equal(p.hasLeftProcess(), false)
}

func TestAHostThatHangsAfterItsResultIsEnded(t *testing.T) {
	p := newProject(t, nil)
	p.want(p.runClaude(script{plan: inShell(planSum), step: inShell(fixSum) + `; echo '{"type":"result"}'; sleep 600`}), 0)
}

func TestSilenceIsNoStall(t *testing.T) {
	p := newProject(t, nil)
	p.want(p.runClaude(script{plan: inShell(planSum), step: inShell("sleep 2") + "; " + inShell(fixSum)}), 0)
	p.equal(p.turns(), 3)
}

func TestTheLimitsOfTimeAndCost(t *testing.T) {
	t.Run("time", func(t *testing.T) {
		p := newProject(t, nil)
		p.want(p.run(script{plan: "sleep 600"}, "--max-time", "2s"), 1, "has reached --max-time, 2s", "--resume sum")
	})
	t.Run("cost", func(t *testing.T) {
		p := newProject(t, nil)
		p.want(p.runClaude(script{plan: inShell(planSum)}, "--max-cost", "0.5"), 1, "has reached --max-cost, $0.50", "for $0.50.")
		p.equal(p.turns(), 2)
		p.want(p.run(script{}, "--max-cost", "1"), 2, "reports no cost")
	})
}

func limitEvents(reset string) string {
	return `echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(date -d '` + reset + `' +%s)'}}'
echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":429,"result":"You have hit your limit"}'; exit 1`
}

func TestAUsageLimitIsWaitedFor(t *testing.T) {
	p := newProject(t, nil)
	// With two failed tries, one more that counted would block the step.
	step := "case $turn in 4) " + limitEvents("5 seconds") + ";; 5) " + inShell(fixSum) + ";; esac"
	p.want(p.runClaude(script{plan: inShell(planSum), step: step}), 0, "has reached a usage limit. Waiting until")
}

func TestARefusalEndsTheRunAtOnce(t *testing.T) {
	retry := `echo '{"type":"system","subtype":"api_retry","error_status":401}'; `
	for why, plan := range map[string]string{
		"which is past --max-time":     limitEvents("9 hours"),
		"has a usage limit until":      strings.Replace(limitEvents("9 hours"), "your limit", "your limit. Use /login to switch", 1),
		"the key or login was refused": retry + retry + "sleep 600",
		"Please run /login":            `echo '{"type":"result","is_error":true,"result":"Not logged in. Please run /login"}'; exit 1`,
	} {
		t.Run(why, func(t *testing.T) {
			p := newProject(t, nil)
			p.want(p.runClaude(script{plan: plan}), 3, why)
			p.equal(p.turns(), 1)
		})
	}
}

func TestProseIsNoLimit(t *testing.T) {
	p := newProject(t, nil)
	const prose = "I handled the usage limit: on 429 or 401 it will try again in 9 hours"
	step := inShell(fixSum) + `; echo '{"type":"result","is_error":false,"result":"` + prose + `"}'; echo '` + prose + `' | tee /dev/stderr`
	p.want(p.runClaude(script{plan: inShell(planSum), step: step}), 0)
}

func TestARunGoesOnAfterItWasEnded(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			p := newProject(t, nil)
			p.install("agent", "", script{
				plan: planSum + " --step Two --check 'test -e half -a -e whole'",
				step: "case $turn in 2) " + fixSum + ";; 3) touch half; devinify plan note Halfway; " + leaveProcess + "; sleep 600;; 4) touch whole;; esac",
			}, "")
			cmd := p.Command("devinify", "run", "Sum", "--command", "agent")
			var report strings.Builder
			cmd.Stdout = &report
			testkit.Must(t, cmd.Start())
			testkit.Eventually(t, "the second step", func() bool { return safefile.Exists(filepath.Join(p.Home, "pid")) })
			p.holds(p.OK("devinify", "run", "--list"), "sum (running, 1 of 2")
			p.want(p.Run("devinify", "run", "--resume", "sum"), 1, "under way in another process")
			testkit.Must(t, cmd.Process.Signal(signal))
			_ = cmd.Wait()
			if signal == syscall.SIGINT {
				p.equal(cmd.ProcessState.ExitCode(), 130)
				p.holds(report.String(), "Changes that are not proved are still in "+p.top+"-sum: half.")
			}
			p.holds(p.OK("devinify", "run", "--list"), "sum (stopped, 1 of 2")

			p.want(p.Run("devinify", "run", "--resume", "sum"), 0)
			p.equal(p.git("diff", "--name-only", "main", "devinify/sum"), "half\nsum.sh\nwhole")
			p.holds(p.home("prompt-4"), "Halfway")
			p.equal(p.hasLeftProcess(), false)
		})
	}
}

func TestARunGoesOnAfterAKillInAnyOtherPhase(t *testing.T) {
	// The first of its kind waits to be killed.
	const wait = "if [ ! -e ~/killed ]; then touch ~/killed; sleep 600; fi"
	for phase, c := range map[string]struct{ setup, plan, check, review string }{
		"setup":    {setup: "mkdir node_modules || exit; " + wait},
		"planning": {plan: wait},
		"check":    {check: wait},
		"review":   {review: wait},
	} {
		t.Run(phase, func(t *testing.T) {
			p := newProject(t, map[string]string{"tests/sum.sh": sumFiles["tests/sum.sh"] + "[ $? = 0 ] || exit 1\n" + c.check})
			p.install("agent", "", script{plan: planSum + "\n" + c.plan, step: fixSum, review: c.review}, "")
			cmd := p.Command("devinify", "run", "Sum", "--command", "agent", "--setup", c.setup, "--no-sandbox")
			testkit.Must(t, cmd.Start())
			testkit.Eventually(t, phase, func() bool { return safefile.Exists(filepath.Join(p.Home, "killed")) })
			testkit.Must(t, cmd.Process.Kill())
			_ = cmd.Wait()
			p.want(p.Run("devinify", "run", "--resume", "sum", "--no-sandbox"), 0)
			p.equal(p.git("diff", "--name-only", "main", "devinify/sum"), "sum.sh")
		})
	}
}

func TestARunGoesOnWithoutItsWorktree(t *testing.T) {
	p := newProject(t, nil)
	s := script{
		plan: planSum + " --step Two --check 'test -e two'",
		step: "case $turn in 2) " + fixSum + "; echo 'touch ~/ran' > setup.sh;; 3) devinify plan block 2 Later;; 5) touch two;; esac",
	}
	p.want(p.run(s, "--setup", "! test -e setup.sh"), 1, "blocked: Later")
	testkit.Must(t, os.RemoveAll(p.top+"-sum"))
	p.OK("sed", "-i", "s/ (blocked: Later)//", p.planPath())
	p.want(p.Run("devinify", "run", "--resume", "sum"), 0)
	p.equal(p.commits(), "Fix sum; Two")
	p.equal(p.git("diff", "--name-only", "main", "devinify/sum"), "setup.sh\nsum.sh\ntwo")

	testkit.Must(t, os.RemoveAll(p.Path(".devinify")))
	p.want(p.Run("devinify", "run", "--resume", "sum"), 1, "Proved work stays on the branch devinify/sum")
}

func TestAnAgentThatStartsANewRepositoryStopsTheRun(t *testing.T) {
	p := newProject(t, nil)
	p.want(p.run(script{plan: planSum, step: "rm .git; git init -q; " + fixSum}), 1, "is no longer a worktree of the project")
}

func TestRunsGoSideBySide(t *testing.T) {
	p := newProject(t, nil)
	p.install("agent", "", script{plan: planSum, step: fixSum}, "")
	p.OK("bash", "-c", "devinify run Sum --command agent & first=$!; devinify run Sum --command agent && wait $first")
	p.equal(p.OK("devinify", "run", "--list"), "sum (verified, 1 of 1 step done): Sum\nsum-2 (verified, 1 of 1 step done): Sum\n")
}
