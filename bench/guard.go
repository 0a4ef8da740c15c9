package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/sandbox"
)

func init() {
	areas["guard"] = area{peers: []peer{debian("git"), debian("bubblewrap")}, run: benchGuard}
}

func benchGuard(b *bench) {
	small, large := guardProject(b, 5), guardProject(b, 1000)
	status := rival{command{label: "git status", argv: []string{"git", "status"}, dir: small, want: "On branch"}, 3}
	verdict := func(line, want string) command {
		return command{argv: []string{"devinify", "guard", "-"}, stdin: line, dir: small, want: want}
	}
	race("A verdict on `npm test && git commit`", 200,
		command{argv: []string{"devinify", "guard", "npm test && git commit -am wip"}, dir: small, want: "allow"}, status)
	race("A verdict on a loop with a pipeline", 200,
		verdict(`for f in $(find . -name '*.go'); do grep -c TODO "$f" | sort > "$f.n"; done; rm -rf ~`, "deny"), status)
	status.atMost = 0
	race("A verdict on a script of 1,000 commands", 20,
		verdict(strings.Repeat("mkdir -p out && go test ./... > out/log\n", 500), "allow"), status)

	bare := rival{command{label: "bwrap with five mounts", dir: small, argv: []string{
		"bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--bind", small, small, "true",
	}}, 2}
	confined := command{argv: []string{"devinify", "sandbox", "--", "true"}, dir: small}
	race("`sandbox -- true`", 100, confined, bare)
	times := medians(100, confined.wall, guardSameMounts(small))
	compare("`sandbox -- true`", times[0], "bwrap with the same mounts", times[1], 2)
	bare.atMost = 0
	race("`sandbox --network -- true`", 100, command{argv: []string{"devinify", "sandbox", "--network", "--", "true"}, dir: small}, bare)
	confined.dir = large
	race("`sandbox -- true` among 1,000 folders", 50, confined, bare)
}

// guardSameMounts times the very bwrap command that the sandbox prepares, and nothing else.
func guardSameMounts(dir string) func() time.Duration {
	box := must(sandbox.Open(context.Background(), config.At(dir)))
	return func() time.Duration {
		cmd, release, err := box.Command(context.Background(), sandbox.Spec{Argv: []string{"true"}})
		check(err)
		defer release()
		start := time.Now()
		check(cmd.Run())
		return time.Since(start)
	}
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
