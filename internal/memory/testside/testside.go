// Package testside tells a project's tests from the code that they test.
//
// A check's test side is all that decides what it tests: tests and fixtures, known by their
// names; a runner's settings; the test part of a manifest; and the scripts that the check runs.
package testside

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/worktree"
)

// Files gives a file's text by its name in the tree. A file that is not there has none.
type Files struct {
	Before, Now func(name string) string
}

// Changed returns those of changes that are on the test side of a check, which runs in the folder dir of the tree.
// A check that names a new test could not have run before. That test then stays, with all that it may need.
func Changed(dir, check string, changes []worktree.Change, files Files) []worktree.Change {
	named := strings.FieldsFunc(check, func(r rune) bool { return strings.ContainsRune(" \t;&|'\"()=:", r) })
	scripts := scriptsOf(check)
	for _, manifest := range []string{"package.json", "Makefile"} {
		for _, read := range []func(string) string{files.Before, files.Now} {
			scripts = append(scripts, scriptsOf(strings.Join(testPart(read(path.Join(dir, manifest)), named), "\n"))...)
		}
	}
	// The check may have gone into a folder first.
	isAmong := func(words []string, name string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			module := strings.ReplaceAll(word, ".", "/") + ".py"
			return path.Join(dir, word) == name || strings.HasSuffix(name, "/"+path.Clean(word)) || path.Join(dir, module) == name
		})
	}
	var changed, old []worktree.Change
	namesNewTest := false
	for _, change := range changes {
		switch name := change.Name; {
		case !IsTest(name) && !isAmong(scripts, name):
			if isManifest(name) && testPartChanged(files.Before(name), files.Now(name), named) {
				changed = append(changed, change)
			}
		case IsTest(name) && onlyReads(check):
		case change.Before == "" && isAmong(named, name), looksForNewTest(check, name, files):
			namesNewTest = true
		default:
			changed = append(changed, change)
			if change.Before != "" && (isAmong(named, name) || !sharedName().MatchString(name)) {
				old = append(old, change)
			}
		}
	}
	if namesNewTest {
		return old
	}
	return changed
}

var reader = anyOf(`^(cd|echo|test|\[|grep|rg|wc|ls|find|cat|head|tail|gofmt|ruff|black|flake8|mypy|pyright|prettier|biome|tsc)( |$)`,
	`^((go|cargo|make|just|npm|pnpm|yarn) )?([\w-]*lint|vet|clippy|fmt|format|type-?check)(:\w+)?( |$)`)

// onlyReads holds for a check that searches or lints files. To that the tests are work like any other, and may need mending.
func onlyReads(check string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(check), "")
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			words := slices.DeleteFunc(strings.Fields(check[call.Pos().Offset():call.End().Offset()]), launcher().MatchString)
			// What is left of "bun test" looks like the shell's own test.
			if line := strings.Join(words, " "); !reader().MatchString(line) || words[0] == "test" && call.Args[0].Lit() != "test" {
				return false
			}
		}
	}
	return true
}

// sharedName is for what tests have in common, as opposed to a test.
var sharedName = anyOf(`(?i:conftest|fixture|testdata|helper|util|support|setup|mock|factor|config)`)

var (
	grepPattern = anyOf(`\b(?:grep|rg)(?: +-\S+)* +(?:-- +)?(?:'([^']+)'|"([^"]+)"|(\S+))`, `\w\.(test_\w+)`)
	testWord    = anyOf(`\b[Tt]est[A-Z_]\w+`)
	verdictWord = anyOf(`(?i)^\W*(ok|pass|fail|error|success)\w*\W*$`)
)

// looksForNewTest holds for such a check as `go test -v | grep 'PASS: TestExport'`, or
// `python -m unittest tests.Export.test_csv`, if that test is new in the file.
func looksForNewTest(check, name string, files Files) bool {
	for _, match := range grepPattern().FindAllStringSubmatch(check, -1) {
		pattern := strings.Join(match[1:], "")
		for _, text := range append(testWord().FindAllString(pattern, -1), pattern) {
			if !verdictWord().MatchString(text) && strings.Contains(files.Now(name), text) && !strings.Contains(files.Before(name), text) {
				return true
			}
		}
	}
	return false
}

var testName = anyOf(
	// Folders.
	`(?i:(^|/)(tests?|spec|e2e|cypress|testdata|fixtures?|golden|__(tests|fixtures|snapshots|mocks)__)/)`,
	// Files.
	`(?i:(^|[/._-])(tests?|expected|golden)([._-][^/]*)?$)`,
	`[._]spec\.\w+$|\w(Tests?|Spec)\.\w+$|\.(snap|flow|feature|bats)$`,
	// What a runner loads by itself.
	`(^|/)(conftest|pytest|unittest|sitecustomize|noxfile|tox|phpunit|nextest)\.[^/]*$`,
	`(^|/)(jest|vitest|playwright|karma|cypress|ava)\.(conf|config|setup|workspace)\.[^/]*$`,
	`(^|/)pnpm-workspace\.yaml$`,
	`(^|/)\.(mocharc[^/]*|rspec|npmrc|pytest\.ini|coveragerc|cargo/config\.toml)$`,
)

// IsTest reports whether a file's name makes it a test, a fixture or a runner's settings.
func IsTest(name string) bool { return testName().MatchString(name) }

func anyOf(forms ...string) func() *regexp.Regexp { return plain.Pattern(strings.Join(forms, "|")) }

var (
	quietExit = anyOf(`\b(process\.exit|sys\.exit|os\._exit|os\.Exit|syscall\.Exit|process::exit|SystemExit)\(0?\)`)
	program   = anyOf(`\A#!`, `__main__|(?m:^package main$)|fn main\(|argv|argparse|import (click|typer)|process\.on(ce)?\(`)
)

// ExitsEarly reports whether code that is no program has begun to end its process
// with success. A test that reaches that line stops there, and its runner takes it for a pass.
func ExitsEarly(name string, files Files) bool {
	isCode := slices.Contains([]string{".go", ".py", ".rs", ".js", ".mjs", ".cjs", ".ts"}, path.Ext(name))
	// The stop hook asks about every changed file, so the cheap questions come first.
	if !isCode || !strings.Contains(files.Now(name), "xit(") || IsTest(name) {
		return false
	}
	if now := files.Now(name); !quietExit().MatchString(now) || program().MatchString(now) {
		return false
	}
	before := files.Before(name)
	return before != "" && !quietExit().MatchString(before)
}
