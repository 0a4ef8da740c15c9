package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func init() {
	areas["proof"] = area{peers: []peer{debian("git"), debian("bubblewrap"), debian("curl")}, run: benchProof}
}

func benchProof(b *bench) {
	benchOldTests(b, 50, 0)
	benchOldTests(b, 5000, 30_000)
	benchNeverWrite(b, 0)
	benchNeverWrite(b, 2000)
	benchWithServer(b)
}

func writeIn(dir, name, text string) {
	path := filepath.Join(dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, []byte(text), 0o666))
}

// benchOldTests times verify before and after a test has changed. The difference is the copy.
func benchOldTests(b *bench, files, dependencies int) {
	const runs = 5
	dir := memoryProject(b, 20)
	writeIn(dir, ".gitignore", "node_modules/\n")
	writeIn(dir, "tests/a.sh", "true\n")
	for i := range dependencies {
		writeIn(dir, fmt.Sprintf("node_modules/package%d/file%d.js", i/30, i), "module.exports = 1")
	}
	addFiles(dir, files)
	devinifyIn(dir, "", "Started", "plan", "new", "Ship", "--step", "Test", "--check", "sh tests/a.sh").run()
	devinifyIn(dir, "", "passed", "plan", "done", "1").run()

	server := startMCP(command{argv: []string{"devinify", "mcp"}, dir: dir})
	b.later(server.stop)
	verify := devinifyIn(dir, "", "Verified", "verify", "--plan", "ship")
	overMCP := func() time.Duration {
		start := time.Now()
		server.request("tools/call", `{"name":"plan","arguments":{"action":"verify","plan":"ship"}}`, "Verified")
		return time.Since(start)
	}
	same := medians(runs, verify.wall, overMCP)
	writeIn(dir, "tests/a.sh", "true # changed\n")
	changed := medians(runs, verify.wall, overMCP)
	for i, door := range []string{"`verify`", "`verify` over MCP"} {
		added := changed[i] - same[i]
		what := fmt.Sprintf("%s of an empty check, %d files and %d in node_modules", door, files, dependencies)
		figure(what, milliseconds(same[i]), "")
		figure("What the old tests add to that", milliseconds(added), goal("< 1 s", added < time.Second))
	}
}

// benchNeverWrite times an edit's hook, and the stop hook and verify after 20 files have changed.
func benchNeverWrite(b *bench, files int) {
	const patterns, runs = 100, 50
	dir := memoryProject(b, 20)
	lessons := []byte("# Lessons\n\n")
	for i := range patterns {
		pattern := []string{"legacy%d(", "import * from 'old%d'", `/\bunsafe%d\(.*\)/`}[i%3]
		lessons = fmt.Appendf(lessons, "- %s (never write: `"+pattern+"`)\n", memoryLesson(i), i)
	}
	writeIn(dir, ".devinify/lessons.md", string(lessons))
	addFiles(dir, files)
	source := strings.Repeat("export function total(items) { return items.reduce((a, b) => a + b.price, 0) }\n", 200)
	write := func(text, want string) memoryCommand {
		fields := fmt.Sprintf(`,"tool_name":"Write","tool_input":{"file_path":"src/new.js","content":%q}`, text)
		return memoryCommand{nth: func(n int) command { return hookIn(dir, "tool", n, fields, want) }}
	}
	stop := memoryCommand{nth: func(n int) command {
		hookIn(dir, "start", n, "", "").run()
		for i := range 20 {
			writeIn(dir, fmt.Sprintf("src/new%d.js", i), fmt.Sprintf("%slegacy0(%d)\n", source, n))
		}
		return hookIn(dir, "stop", n, "", "must never be written")
	}}
	status := gitStatus(dir)
	atMost := 3.0
	if files == 0 {
		atMost = 0
	}
	times := medians(runs, status.wall, write(source, "").job(), write(source+"legacy0()", "deny").job(), stop.job())
	for i, what := range []string{"Hook before a write of 200 lines", "Hook denying one", "Stop hook after 20 such files"} {
		compare(fmt.Sprintf("%s, %d patterns, %d more files", what, patterns, files), times[i+1], status.label, times[0], atMost)
	}
}

func benchWithServer(b *bench) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	port := listener.Addr().(*net.TCPAddr).Port
	check(listener.Close())
	url, server := fmt.Sprint("http://127.0.0.1:", port), fmt.Sprint("python3 -m http.server --bind 127.0.0.1 ", port)
	dir := b.tempDir()
	loop := fmt.Sprintf("%s 2>/dev/null & until curl -s %s >/dev/null; do :; done; curl -s %[2]s; kill $!; wait", server, url)
	race("`with-server` around one request", 11,
		devinifyIn(dir, "", "Directory", "with-server", server, "--url", url, "--", "curl", "-s", url),
		rival{command{label: "a shell loop", argv: []string{"bash", "-c", loop}, dir: dir, want: "Directory"}, 0})
}
