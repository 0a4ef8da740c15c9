//go:build realhosts

package realhosts

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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

func TestARefusedRunExitsThree(t *testing.T) {
	for why, status := range map[string]int{"was refused": http.StatusUnauthorized, "has a usage limit": http.StatusTooManyRequests} {
		refuse := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"error":{"code":%d,"message":"No."}}`, status)
		})
		t.Run(why, func(t *testing.T) {
			everywhere(t, func(t *testing.T, p place) {
				p.commitAll()
				p.backend = func(*model) http.Handler { return refuse }
				if _, result := p.handOver(t, nil, "Count", "--max-time", "5m"); result.Code != 3 || !strings.Contains(result.Stderr, why) {
					t.Errorf("exit %d", result.Code)
				}
			}, doesRuns, atRoot, func(p place) bool { return p.backend == nil })
		})
	}
}
