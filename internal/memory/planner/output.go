package planner

import (
	"bytes"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
)

// output keeps the end of what a check prints, and notes what its test runners say that they ran.
type output struct {
	plain.Tail
	line       []byte // the one that is being written
	none, some bool
	byName     bool // node is told which tests to run, and so counts a file that has none of them as a pass
}

func (o *output) Write(p []byte) (int, error) {
	const longestSummary = 400
	for part := range bytes.Lines(p) {
		if len(o.line) < longestSummary {
			o.line = append(o.line, part...)
		}
		if part[len(part)-1] == '\n' {
			o.endLine()
		}
	}
	return o.Tail.Write(p)
}

// The summaries of go test, pytest, unittest, node, jest, vitest, mocha and cargo, and of a flow.
// A monorepo's tools put a package's name before each line.
var (
	noTests = plain.Pattern(`\[no test files\]|\[no tests to run\]|matched no packages|^no Go files in|no tests ran|` +
		`\bRan 0 tests|[#ℹ] pass 0$|No tests? (files )?found|no test (specified|target named)|\b0 pass(ed;|ing)|asserted nothing|` +
		`(^=* ?|\bTests:? +)\d+ (skipped|deselected|todo)[\w, |]*( in [\d.]+s|total|\(\d+\))`)
	someTests = plain.Pattern(`\b(ok|FAIL)\s+\S+\s+([\d.]+s|\(cached\)|\[build failed\])(\s+coverage.*statements[^\[]*)?$|` +
		`\b[1-9]\d* (passed|passing|failed|failing|errors?)\b|[#ℹ] (pass|fail) [1-9]|\bRan [1-9]\d* test|--- PASS: |^FAIL\s+\w\S* \[setup failed\]`)
	passedFiles = plain.Pattern(`\bTest (Files|Suites:) +\d+ (passed|skipped)`)
	nodePass    = plain.Pattern(`^(✔|ok \d+ -) .*?(\.[cm]?[jt]s| # SKIP.*)?( \(.*ms\))?$`)
)

func (o *output) endLine() {
	line := string(o.line)
	o.line = o.line[:0]
	if o.some {
		return
	}
	line = strings.TrimSpace(plain.WithoutTerminalCodes(line))
	if o.byName {
		passed := nodePass().FindStringSubmatch(line)
		o.none = o.none || passed != nil
		o.some = passed != nil && passed[2] == "" || strings.HasPrefix(line, "✖") || strings.HasPrefix(line, "not ok")
		return
	}
	o.none = o.none || noTests().MatchString(line)
	// Jest and Vitest count a file as passed when all of its tests were skipped.
	o.some = someTests().MatchString(line) && !passedFiles().MatchString(line)
}

// ranNoTests reports whether a runner said that it ran none, and no other said that it ran some.
func (o *output) ranNoTests() bool {
	o.endLine()
	return o.none && !o.some
}

// show words the output as the end of a sentence.
func (o *output) show(project *config.Project) string {
	whole := strings.TrimRight(project.Redact(o.String()), " \t\r\n")
	switch end := plain.LastLines(whole, 40); end {
	case "":
		return ", and printed nothing"
	case whole:
		return ". It printed:\n" + end
	default:
		return ". The end of its output:\n" + end
	}
}
