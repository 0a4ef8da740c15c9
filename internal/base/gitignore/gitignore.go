// Package gitignore matches paths against .gitignore files, without running git.
package gitignore

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/devinify/devinify/internal/base/config"
)

const maxFileBytes = 1 << 20

// rule is one line of a .gitignore.
type rule struct {
	base                           string // the folder of its file, from the top of the repository, with a final slash
	pattern                        string
	anchored, foldersOnly, negated bool
}

// Rules are in rising order of strength.
type Rules []rule

// With returns the rules extended by those of a file. Like git, it does not follow a link to one.
func (rules Rules) With(file, base string) Rules {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return rules
	}
	opened, err := os.Open(file)
	if err != nil {
		return rules
	}
	defer opened.Close()
	text, _ := io.ReadAll(config.DecodeText(io.LimitReader(opened, maxFileBytes)))
	return append(slices.Clip(rules), Parse(string(text), base)...)
}

// Parse reads the text of a .gitignore in the folder base, which is empty or ends in a slash.
func Parse(text, base string) Rules {
	var rules Rules
	// Braces are plain characters to git.
	plainBraces := strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		rule := rule{base: base}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.foldersOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		rule.pattern = plainBraces.Replace(strings.TrimPrefix(line, "/"))
		// To git, dir/** is what dir holds, and not dir itself.
		if strings.HasSuffix(rule.pattern, "/**") {
			rule.pattern += "/*"
		}
		if doublestar.ValidatePattern(rule.pattern) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Ignore reports whether a path, from the top of the repository, is ignored. Its folders must not be.
func (rules Rules) Ignore(name string, isFolder bool) bool {
	base := path.Base(name)
	for _, rule := range slices.Backward(rules) {
		subject := base
		if rule.anchored {
			subject = name[len(rule.base):]
		}
		if (isFolder || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.pattern, subject) {
			return !rule.negated
		}
	}
	return false
}
