package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/web/search/searchtest"
)

// The Go packages are this module's own dependencies, and the standard library.
var (
	askedNPM = []string{
		"zod@4.7.0", "commander@14.0.3", "axios@1.23.0", "express@5.3.0", "@types/express@5.0.6", "date-fns@4.4.0", "typescript@5.9.3",
	}
	askedCrates = map[string]string{"regex": "1.7.1", "serde_json": "1.0.87"}
)

func init() {
	areas["packages"] = area{
		peers: []peer{
			debian("python3-requests"), debian("python3-click"), debian("python3-jinja2"),
			debian("librust-regex-dev"), debian("librust-serde-json-dev"),
		},
		prepare: installAskedPackages,
		run:     benchPackages,
	}
}

func (b *bench) packagesProject() string { return filepath.Join(b.cache, "packages") }

// installAskedPackages makes one project that depends on all the packages that the questions ask about.
func installAskedPackages(b *bench) {
	dir := b.packagesProject()
	write := func(name, content string) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	link := func(name, target string) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.RemoveAll(filepath.Join(dir, name)))
		check(os.Symlink(target, filepath.Join(dir, name)))
	}
	write(".devinify/config.toml", "")
	check(loudly(append([]string{"npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund"}, askedNPM...)...).Run())

	write("go.mod", string(must(os.ReadFile("go.mod"))))
	link(".modules", strings.TrimSpace(command{argv: []string{"go", "env", "GOMODCACHE"}}.run().stdout))

	write(".venv/pyvenv.cfg", "")
	link(".venv/lib/python3/site-packages", "/usr/lib/python3/dist-packages")

	var lock strings.Builder
	for name, version := range askedCrates {
		fmt.Fprintf(&lock, "[[package]]\nname = %q\nversion = %q\nsource = \"registry\"\n", name, version)
		link("vendor/"+name, "/usr/share/cargo/registry/"+name+"-"+version)
	}
	write("Cargo.lock", lock.String())
}

func benchPackages(b *bench) {
	ask := func(name, query string) command {
		dir := b.packagesProject()
		return command{argv: []string{"search_engine", "--package", name, query}, dir: dir, env: []string{"GOMODCACHE=" + dir + "/.modules"}, want: "==="}
	}
	for _, c := range []struct {
		name, query string
		goal        time.Duration
	}{
		{"cobra", "require one of two flags", 200 * time.Millisecond},
		{"click", "hide what the user types", 200 * time.Millisecond},
		{"zod", "make a field optional with a default", 200 * time.Millisecond},
		{"typescript", "print a syntax tree as code", time.Second},
	} {
		took := medians(9, ask(c.name, c.query).wall)[0]
		figure("`--package "+c.name+"`", milliseconds(took), goal("≤ "+milliseconds(c.goal), took <= c.goal))
	}

	// The questions, the guessed names and the answers are model-labelled. Tune on the "tune" set alone.
	asked, alone, withNames := map[string]int{}, map[string]int{}, map[string]int{}
	for line := range strings.Lines(string(must(os.ReadFile("bench/testdata/package_questions.jsonl")))) {
		var q struct{ Set, Package, Question, Names, Answer string }
		check(json.Unmarshal([]byte(line), &q))
		asked[q.Set]++
		if searchtest.Holds(ask(q.Package, q.Question).run().stdout, q.Answer) {
			alone[q.Set]++
		}
		if searchtest.Holds(ask(q.Package, q.Question+" "+q.Names).run().stdout, q.Answer) {
			withNames[q.Set]++
		}
	}
	for _, set := range []string{"tune", "held"} {
		report := func(way string, answered, percent int) {
			aim := goal(fmt.Sprintf("≥ %d%%", percent), answered*100 >= percent*asked[set])
			figure("`--package` questions answered "+way+", "+set+" set", fmt.Sprintf("%d of %d", answered, asked[set]), aim)
		}
		report("alone", alone[set], 75)
		report("with guessed names", withNames[set], 92)
	}
}
