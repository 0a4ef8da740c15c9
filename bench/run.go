package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

func init() {
	areas["run"] = area{peers: []peer{debian("git"), debian("bubblewrap"), npm("ralphy-cli@4.7.2")}, run: benchRun}
}

// instantClaude does each step at once, so that all the time is the runner's own.
const instantClaude = `#!/bin/sh
step=$({ cat; echo "$@"; } | grep -o -m1 'Write step-[0-9]*$' | head -n 1)
echo '{}' | devinify hook start --host claude >/dev/null
[ -z "$step" ] || echo done > "${step#Write }"
echo '{"type":"result","subtype":"success","is_error":false,"result":"Done"}'
`

func benchRun(b *bench) {
	const steps, runs = 12, 3
	bin := b.tempDir()
	check(os.WriteFile(filepath.Join(bin, "claude"), []byte(instantClaude), 0o755))
	env := []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	plan, tasks := []string{"plan", "new", "Count"}, ""
	for n := range steps {
		plan = append(plan, "--step", fmt.Sprint("Write step-", n), "--check", fmt.Sprint("test -s step-", n))
		tasks += fmt.Sprintf("- [ ] Write step-%d\n", n)
	}
	for _, files := range []int{20, 2000, 20_000} {
		dir := filepath.Join(b.tempDir(), "app")
		check(os.Mkdir(dir, 0o777))
		command{argv: []string{"git", "init", "-q"}, dir: dir}.run()
		addFiles(dir, files)
		devinifyIn(dir, "", "Started", plan...).run()

		ours := devinifyIn(dir, "", fmt.Sprint(steps, " commits"), "run", "--plan", "count", "--host", "claude")
		ours.env = env
		theirs := command{argv: []string{"ralphy", "--claude"}, dir: dir, env: env, want: fmt.Sprint("Completed: ", steps)}
		theirs.before = func() { check(os.WriteFile(filepath.Join(dir, "PRD.md"), []byte(tasks), 0o666)) }
		times := medians(runs, ours.wall, theirs.wall)

		what, step := fmt.Sprintf("A step of %d, with the worktree and the last checks, %d files", steps, files), times[0]/steps
		compare(what, step, "ralphy, which runs no check and makes no commit", times[1]/steps, 0)
		if files == 2000 {
			figure("The same", milliseconds(step), goal("< 500 ms", step < 500*time.Millisecond))
		}
	}
}
