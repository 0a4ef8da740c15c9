package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func init() { areas["memory"] = area{peers: []peer{debian("git")}, run: benchMemory} }

func benchMemory(b *bench) {
	const few, many, runs = 200, 2000, 100
	small, large := memoryProject(b, few), memoryProject(b, many)
	status := command{label: "git status", argv: []string{"git", "status"}, dir: small, want: "branch"}
	for i, ours := range memoryCommands(small) {
		times := medians(runs, ours.job(), status.wall, memoryCommands(large)[i].job())
		compare(fmt.Sprintf("`%s`, %d lessons", ours.label, few), times[0], status.label, times[1], 5)
		compare(fmt.Sprintf("`%s`, %d lessons", ours.label, many), times[2], fmt.Sprint("with ", few), times[0], 10)
	}
}

// memoryCommand is a command that must differ each time, since a repeat takes a shorter path.
type memoryCommand struct {
	label string
	nth   func(n int) command
}

func (m memoryCommand) job() func() time.Duration {
	n := 0
	return func() time.Duration {
		n++
		return m.nth(n).wall()
	}
}

func memoryCommands(dir string) []memoryCommand {
	devinify := func(stdin, want string, args ...string) command {
		return command{argv: append([]string{"devinify"}, args...), dir: dir, stdin: stdin, want: want}
	}
	return []memoryCommand{
		{"brief", func(int) command { return devinify("", "Lessons learned", "brief") }},
		{"hook start", func(n int) command {
			return devinify(fmt.Sprintf(`{"session_id":"%d"}`, n), "Lessons learned", "hook", "start", "--host", "claude")
		}},
		{"hook stop", func(n int) command {
			stop := devinify(fmt.Sprintf(`{"session_id":"%d"}`, n), "is not finished", "hook", "stop", "--host", "claude")
			stop.before = func() { devinify("", "Added", "plan", "note", fmt.Sprint("note ", n)).run() }
			return stop
		}},
		{"hook shell", func(int) command {
			return devinify(`{"command":"go test ./... 2>&1 | tail"}`, "allow", "hook", "shell", "--host", "cursor")
		}},
		{"lesson add", func(n int) command { return devinify("", "Added lesson", "lesson", "add", memoryLesson(-n)) }},
	}
}

// memoryProject is a small repository after `devinify init`, with a plan and so many lessons committed.
func memoryProject(b *bench, lessons int) string {
	dir := b.tempDir()
	run := func(argv ...string) { command{argv: argv, dir: dir}.run() }
	run("git", "init", "-q")
	run("devinify", "init", "--hosts", "cursor,windsurf,claude")
	run("devinify", "plan", "add", "Write the exporter", "--check", "go test ./export")
	rules := filepath.Join(dir, ".cursorrules")
	const placeholder = "PLACEHOLDER"
	run("devinify", "lesson", "add", placeholder)
	texts := make([]string, lessons)
	for i := range texts {
		texts[i] = memoryLesson(i)
	}
	check(os.WriteFile(rules, []byte(strings.Replace(string(must(os.ReadFile(rules))), placeholder, strings.Join(texts, "\n- "), 1)), 0o666))
	run("git", "add", ".")
	run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Start")
	return dir
}

// memoryLesson is a sentence of about a hundred characters.
func memoryLesson(n int) string {
	words := strings.Fields(`run the migration before tests because cache build fails when docker image is stale use pnpm never npm
		lockfile postgres port timeout retry queue worker must be restarted after changing config schema client token header`)
	dice := rand.New(rand.NewPCG(uint64(n), 0))
	dice.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	return fmt.Sprintf("In `pkg%d` %s", n, strings.Join(words[:14], " "))
}
