package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/safety/guard"
)

func init() {
	areas["guard"] = area{peers: []peer{debian("git")}, run: benchGuard}
}

func benchGuard(b *bench) {
	small := guardProject(b, 5)
	status := rival{command{label: "git status", argv: []string{"git", "status"}, dir: small, want: "On branch"}, 3}
	verdict := func(line, want string) command {
		return command{argv: []string{"devinify", "guard", "-"}, stdin: line, dir: small, want: want}
	}
	race("A verdict on `npm test && git commit`", 200,
		command{argv: []string{"devinify", "guard", "npm test && git commit -am wip"}, dir: small, want: "allow"}, status)
	race("A verdict on a loop with a pipeline", 200,
		verdict(`for f in $(find . -name '*.go'); do grep -c TODO "$f" | sort > "$f.n"; done; rm -rf ~`, "deny"), status)
	race("A verdict on a PowerShell pipeline", 200, command{dir: small, want: "allow",
		argv: []string{"devinify", "guard", "--shell", "powershell", "npm test 2>&1 | Select-Object -Last 20"}}, status)

	// Each run adds a copy, so the last ones meet a store that is full.
	status.atMost = 5
	for _, c := range []struct{ what, line, want string }{
		{"A verdict with a copy of one file", "rm part0/package0/a.go", "is saved"},
		{"A verdict with a copy of a folder", "rm -r part1", "is saved"},
	} {
		race(c.what, 300, command{argv: []string{"devinify", "guard", "--save", c.line}, dir: small, want: c.want}, status)
	}
	guardPatterns(small)

	status.atMost = 0
	race("A verdict on a script of 1,000 commands", 20,
		verdict(strings.Repeat("mkdir -p out && go test ./... > out/log\n", 500), "allow"), status)
}

// guardPatterns times the matching of many lessons' patterns against one line.
func guardPatterns(dir string) {
	effects := guard.Inspect(config.At(dir), guard.Request{Line: "cd web && npm run build 2>&1 | tail -5 && git commit -am wip"})
	times := medians(200, func() time.Duration {
		start := time.Now()
		for i := range 1000 {
			text := []string{"npm run task", "git push --force remote", "tool"}[i%3] + strconv.Itoa(i)
			if effects.Runs(must(guard.ParsePattern(text))) {
				check(fmt.Errorf("%q matched", text))
			}
		}
		return time.Since(start)
	})
	figure("1,000 patterns, parsed and tried on a line", milliseconds(times[0]), goal("≤ 1 ms", times[0] <= time.Millisecond))
}

func guardProject(b *bench, folders int) string {
	dir := b.tempDir()
	for i := range folders {
		folder := filepath.Join(dir, fmt.Sprint("part", i%20), fmt.Sprint("package", i))
		check(os.MkdirAll(folder, 0o777))
		check(os.WriteFile(filepath.Join(folder, "a.go"), []byte("package a\n"), 0o666))
	}
	check(os.WriteFile(filepath.Join(dir, ".env"), []byte("PORT=3000\nAPI_KEY=made-up-value\n"), 0o666))
	command{argv: []string{"git", "init", "-q"}, dir: dir}.run()
	command{argv: []string{"devinify", "init"}, dir: dir}.run()
	return dir
}
