package plain

import (
	"regexp"
	"strings"
	"sync"
)

// Pattern compiles a regular expression when it is first used, so that start-up does not pay for it.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var terminalCodes = Pattern(`\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)`)

// WithoutTerminalCodes takes colours, cursor movements and titles out of a program's output.
func WithoutTerminalCodes(output string) string {
	if !strings.Contains(output, "\x1b") {
		return output
	}
	return terminalCodes().ReplaceAllString(output, "")
}
