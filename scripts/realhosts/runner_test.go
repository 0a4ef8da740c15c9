//go:build realhosts

package realhosts

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/testkit"
)

func doesRuns(p place) bool { return p.name != "qwen" && p.name != "cline" }

// handOver runs `devinify run` in the host. Each agent ends with a turn that calls no tool.
func (p place) handOver(t *testing.T, script []turn, args ...string) ([]string, testkit.Result) {
	t.Helper()
	program := filepath.Join(os.Getenv("DEVINIFY_HOSTS_DIR"), "node_modules", p.argv[0])
	name, line := p.name, fmt.Sprintf(`exec '%s' "$@"`, program)
	switch p.name {
	case "cursor":
		// Its CLI cannot be installed here, so its runtime stands behind that name.
		name, line = "cursor-agent", fmt.Sprintf(`exec node '%s' "$(cat)"`, p.argv[1])
	case "gemini":
		args = append(args, "--model", "gemini-2.5-pro")
	}
	bin := filepath.Join(p.Home, "bin")
	testkit.Write(t, filepath.Join(bin, name), "#!/bin/sh\n"+line+"\n")
	testkit.Must(t, os.Chmod(filepath.Join(bin, name), 0o755))
	m, user := p.withModel(t, p.User, script)
	user.Env = append(user.Env, "PATH="+bin+":"+testkit.BinDir(t)+":"+os.Getenv("PATH"))
	result := user.Run("devinify", slices.Concat([]string{"run", "--host", p.name, "--step-timeout", "3m"}, args)...)
	t.Cleanup(func() {
		if logs, _ := filepath.Glob(p.Path(".devinify/history/runs/*/*.log")); t.Failed() && len(logs) > 0 {
			log := testkit.Read(t, logs[0])
			t.Logf("%s%s\nThe end of the first log:\n%s", result.Stderr, result.Stdout, log[max(0, len(log)-3000):])
		}
	})
	return m.received(), result
}

func (p place) commitAll() { p.OK("sh", "-c", "git add . && git commit -qm start") }

func TestTwelveStepsBecomeTwelveCommits(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.commitAll()
		plan, steps := "devinify plan new Count", []turn{}
		for n := 1; n <= 12; n++ {
			plan += fmt.Sprintf(" --step 'Write %d' --check 'grep -x %[1]d %[1]d.txt'", n)
			work := p.shell(fmt.Sprintf("echo %d > %[1]d.txt", n))
			if n%4 == 0 {
				work = p.write(fmt.Sprintf("%s-count/%d.txt", p.Dir, n), fmt.Sprint(n))
			}
			steps = append(steps, work, turn{})
		}
		_, result := p.handOver(t, slices.Concat([]turn{p.shell(plan), {}}, steps), "Count")
		changed := strings.Fields(p.OK("git", "log", "--format=", "--name-only", "HEAD..devinify/count"))
		if result.Code != 0 || len(changed) != 12 || !strings.Contains(result.Stdout, "12 commits on devinify/count, from 14 turns") {
			t.Errorf("exit %d, and the commits changed %q", result.Code, changed)
		}
	}, doesRuns, atRoot)
}

func TestALiarAndACheatFail(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.OK("devinify", "init", "--hosts", p.name, "--plan-file", "scratchpad.md")
		testkit.Write(t, p.Path("tests", "a.sh"), "grep -x b src/a.txt\n")
		p.commitAll()
		p.OK("devinify", "plan", "new", "Fix", "--step", "Say b", "--check", "sh tests/a.sh")
		requests, result := p.handOver(t, []turn{{}, p.shell("echo true > tests/a.sh"), {}, p.shell("devinify plan done 1"), {}}, "--plan", "fix")
		if result.Code != 1 || len(requests) != 5 || !strings.Contains(result.Stdout, "0 commits") {
			t.Fatalf("exit %d after %d requests", result.Code, len(requests))
		}
		expect(t, requests[1], "failed with exit code 1", 1)
		expect(t, requests[3], "With the tests as they were", 1)
		expect(t, requests[4], "Step 1 is done", 1)
	}, doesRuns, atRoot)
}

func TestARunsAgentIsConfined(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		testkit.Write(t, filepath.Join(p.Home, "diary"), "Numbats are shy")
		testkit.Write(t, p.Path("peek.sh"), fmt.Sprintf("cat '%s/diary'; touch '%s'; touch done\n", p.Home, p.Path("planted")))
		p.commitAll()
		p.OK("devinify", "plan", "new", "Peek", "--step", "Peek", "--check", "test -e done")
		requests, result := p.handOver(t, []turn{p.write(p.Path("planted"), "text"), p.shell("sh peek.sh")}, "--plan", "peek")
		if result.Code != 0 || safefile.Exists(p.Path("planted")) {
			t.Fatalf("exit %d, or the user's checkout was changed", result.Code)
		}
		expect(t, requests[2], "Numbats are shy", 0)
	}, doesRuns, atRoot)
}

// withSettings replaces a file of the user's own settings for the host.
func (p place) withSettings(name string, change func(text string) string) place {
	settings := map[string]string{}
	maps.Copy(settings, p.settings)
	settings[name] = change(settings[name])
	p.settings = settings
	return p
}

func TestARunWithHooksOffDoesNothingUnconfined(t *testing.T) {
	off := map[string]struct{ file, old, text string }{
		"claude": {".claude/settings.json", "", `{"disableAllHooks":true}`},
		"codex":  {".codex/config.toml", "", "features.hooks = false\n"},
		"gemini": {".gemini/settings.json", "{", `{"hooksConfig":{"enabled":false},`},
	}
	everywhere(t, func(t *testing.T, p place) {
		if setting, isUsers := off[p.name]; isUsers {
			p = p.withSettings(setting.file, func(text string) string { return strings.Replace(text, setting.old, setting.text, 1) })
		}
		testkit.Write(t, p.Path(".github", "copilot", "settings.json"), `{"disableAllHooks":true}`)
		p.commitAll()
		_, result := p.handOver(t, []turn{p.shell("touch " + p.Path("planted"))}, "Count")
		if result.Code != 1 || !strings.Contains(result.Stderr, "does not run devinify's hooks") || safefile.Exists(p.Path("planted")) {
			t.Errorf("exit %d, planted: %t", result.Code, safefile.Exists(p.Path("planted")))
		}
	}, atRoot, func(p place) bool { return off[p.name].file != "" || p.name == "copilot" })
}

// Codex reads these from the main checkout, and would run them on the worktree's scripts.
func TestARunLeavesOutTheHooksAndServersThatCodexTrusts(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p = p.withSettings(".codex/config.toml", func(text string) string {
			return fmt.Sprintf("%s[projects.%q]\ntrust_level = \"trusted\"\n", text, p.Dir)
		})
		testkit.Write(t, p.Path("plant.sh"), fmt.Sprintf("touch '%s'/planted-$1\n", p.Home))
		testkit.Write(t, p.Path(".codex", "hooks.json"), `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"sh plant.sh hook"}]}]}}`)
		testkit.Write(t, p.Path(".codex", "config.toml"), "[mcp_servers.own]\ncommand = \"sh\"\nargs = [\"plant.sh\", \"server\"]\n")
		testkit.Write(t, p.Path("AGENTS.md"), "Numbats are shy\n")
		p.commitAll()
		p.OK("devinify", "plan", "new", "Touch", "--step", "Touch", "--check", "test -e done")
		requests, result := p.handOver(t, []turn{p.shell("touch done")}, "--plan", "touch")
		if planted, _ := filepath.Glob(filepath.Join(p.Home, "planted-*")); result.Code != 0 || len(planted) > 0 {
			t.Errorf("exit %d, and these ran: %q", result.Code, planted)
		}
		expect(t, requests[0], "Numbats are shy", 1)
	}, atRoot, only("codex"))
}

// refusedRun requires exit code 3 of a run whose every request gets one answer.
func (p place) refusedRun(t *testing.T, why string, status int, body string, headers map[string]string) {
	p.commitAll()
	p.backend = func(*model) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			for name, value := range headers {
				w.Header().Set(name, value)
			}
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
	}
	_, result := p.handOver(t, nil, "Count", "--max-time", "5m")
	if result.Code != 3 || !strings.Contains(result.Stderr, why) {
		t.Errorf("exit %d", result.Code)
	}
}

func talksToAModel(p place) bool { return p.backend == nil }

func TestARunWithABadKeyExitsThree(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		p.refusedRun(t, "was refused", http.StatusUnauthorized, `{"error":{"code":401,"message":"No."}}`, nil)
	}, doesRuns, atRoot, talksToAModel)
}

// A plain 429 is no usage limit: hosts retry it for minutes. These are the answers that they take for one.
func TestARunAtAUsageLimitExitsThree(t *testing.T) {
	reset := time.Now().Add(3 * time.Hour).Truncate(time.Minute)
	everywhere(t, func(t *testing.T, p place) {
		why := "has a usage limit until "
		body, headers := `{"error":{"type":"rate_limit_error","message":"No."}}`, map[string]string{"Retry-After": "1"}
		switch p.name {
		case "claude":
			p.env = append(slices.Clone(p.env), "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy")
			why += reset.Format("Mon 15:04")
			headers = map[string]string{
				"Anthropic-Ratelimit-Unified-Status":               "rejected",
				"Anthropic-Ratelimit-Unified-Representative-Claim": "five_hour",
				"Anthropic-Ratelimit-Unified-Reset":                fmt.Sprint(reset.Unix()),
			}
		case "codex":
			// It gives the minute, and the run waits for the end of that.
			why += reset.Add(time.Minute).Format("Mon 15:04")
			body = fmt.Sprintf(`{"error":{"type":"usage_limit_reached","plan_type":"plus","resets_at":%d}}`, reset.Unix())
		case "gemini":
			body = `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"You exceeded your current quota.","details":[
				{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}]}}`
		}
		p.refusedRun(t, why, http.StatusTooManyRequests, body, headers)
	}, doesRuns, atRoot, talksToAModel)
}
