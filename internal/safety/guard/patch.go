package guard

import (
	"slices"
	"strings"
)

// patch judges the files that a diff changes.
func (c *call) patch(diff string) {
	if isUnknown(diff) {
		c.needsValue()
	}
	for line := range strings.Lines(diff) {
		line = strings.TrimRight(line, "\r\n")
		if line == "+++ /dev/null" || strings.HasPrefix(line, "deleted file mode") {
			c.note(askUnlessExactRule, "deletes a file")
		}
		for _, prefix := range []string{"+++ ", "--- ", "*** ", "rename to ", "rename from ", "copy to "} {
			if name, ok := strings.CutPrefix(line, prefix); ok {
				name, _, _ = strings.Cut(strings.Trim(name, `"`), "\t")
				c.patchedFile(name)
			}
		}
	}
}

// patchedFile judges a name from a diff with and without its first folder, since -p decides which is meant.
func (c *call) patchedFile(name string) {
	if name == "/dev/null" {
		return
	}
	prefix, stripped, _ := strings.Cut(name, "/")
	for _, path := range slices.Compact([]string{name, stripped}) {
		if path == "" {
			continue
		}
		c.write(path)
		isGitStyle := path == stripped && len(prefix) == 1
		if isGitStyle || c.exists(path) {
			c.recordWrite(path)
			c.loseContent(path, copyIfSaving)
		}
	}
}
