package codesearch

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/devinify/devinify/internal/config"
)

// ignoreRule is one line of a .gitignore.
type ignoreRule struct {
	base                           string // the folder of its file, from the top of the repository, with a final slash
	pattern                        string
	anchored, foldersOnly, negated bool
}

// ignoreRules are in rising order of strength.
type ignoreRules []ignoreRule

// with returns the rules extended by those of a file. Like git, it does not follow a link to one.
func (rules ignoreRules) with(file, base string) ignoreRules {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return rules
	}
	opened, err := os.Open(file)
	if err != nil {
		return rules
	}
	defer opened.Close()
	text, _ := io.ReadAll(config.DecodeText(io.LimitReader(opened, maxFileBytes)))
	return append(slices.Clip(rules), parseIgnore(string(text), base)...)
}

func parseIgnore(text, base string) ignoreRules {
	var rules ignoreRules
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
		rule := ignoreRule{base: base}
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

// ignore reports whether a path, from the top of the repository, is ignored. Its folders must not be.
func (rules ignoreRules) ignore(name string, isFolder bool) bool {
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
