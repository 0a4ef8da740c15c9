package memory

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/safety/guard"
)

// cleanGlob spells a glob as a path from the root. As in .gitignore, one with no slash inside matches at any depth.
func cleanGlob(glob string) string {
	glob = strings.TrimRight(strings.ReplaceAll(glob, `\`, "/"), "/")
	if !strings.Contains(glob, "/") {
		return "**/" + glob
	}
	return strings.TrimLeft(strings.TrimPrefix(glob, "./"), "/")
}

// anyGlobMatches takes names in lower case. A glob for a folder matches all below it.
func anyGlobMatches(globs, names []string) bool {
	if len(names) == 0 {
		return false
	}
	for _, glob := range globs {
		glob = strings.ToLower(cleanGlob(glob))
		// Most of a thousand globs fail at their first letters.
		start := glob[:strings.IndexAny(glob+"*", "*?[{")]
		if !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name+"/", start) }) {
			continue
		}
		// Frameworks name folders app/[id], which as a glob means something else.
		for _, form := range slices.Compact([]string{glob, escapeBrackets(glob)}) {
			below := form + "/**"
			for _, name := range names {
				if doublestar.MatchUnvalidated(below, name) || doublestar.MatchUnvalidated(form, name) {
					return true
				}
			}
		}
	}
	return false
}

func escapeBrackets(glob string) string { return strings.ReplaceAll(glob, "[", `\[`) }

// Covered returns those of names, from the root and with slashes, that one of globs matches.
func Covered(globs, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !anyGlobMatches(globs, []string{strings.ToLower(name)}) })
}

// searchable is text in lower case, with single spaces and no colours. Of a long text it keeps both ends.
func searchable(text string) string {
	const kept = 128 << 10
	if len(text) > 2*kept {
		text = text[:kept] + " " + text[len(text)-kept:]
	}
	parts := strings.Split(text, "\x1b[")
	for i := 1; i < len(parts); i++ {
		code := strings.TrimLeft(parts[i], "0123456789;")
		parts[i] = code[min(1, len(code)):]
	}
	return document.Unwrap(strings.ToLower(strings.Join(parts, "")))
}

// A haystack is output that hundreds of patterns are tried on. It notes each run of
// three bytes in it, so that most patterns fail without a search.
type haystack struct {
	text string
	runs [1 << 16]bool
}

func runAt(text string, i int) uint16 {
	return uint16(text[i])*1021 + uint16(text[i+1])*31 + uint16(text[i+2])
}

func newHaystack(output string) *haystack {
	h := &haystack{text: searchable(output)}
	for i := range len(h.text) - 2 {
		h.runs[runAt(h.text, i)] = true
	}
	return h
}

func (h *haystack) has(pattern string) bool {
	for part := range strings.SplitSeq(strings.Trim(pattern, "* "), "*") {
		for i := range len(part) - 2 {
			if !h.runs[runAt(part, i)] {
				return false
			}
		}
	}
	return containsPattern(h.text, pattern)
}

// containsPattern lets each * stand for a few lines at most, so that words far apart in a long log make no match.
func containsPattern(text, pattern string) bool {
	const maxGap = 400
	first, rest, _ := strings.Cut(strings.Trim(pattern, "* "), "*")
	for first != "" {
		_, after, found := strings.Cut(text, first)
		if !found {
			break
		}
		text = after
		for part := range strings.SplitSeq(rest, "*") {
			at := strings.Index(after[:min(len(after), maxGap+len(part))], part)
			if at < 0 {
				found = false
				break
			}
			after = after[at+len(part):]
		}
		if found {
			return true
		}
	}
	return false
}

// checkClauses refuses a value that could never match.
func checkClauses(clauses document.Clauses) error {
	for _, glob := range slices.Concat(clauses.Paths, clauses.NeverEdit) {
		if !doublestar.ValidatePattern(cleanGlob(glob)) {
			return fmt.Errorf("%q is not a glob: close its brackets", glob)
		}
		if strings.HasPrefix(glob, "~") || strings.HasPrefix(glob, "..") || filepath.VolumeName(glob) != "" {
			return fmt.Errorf("%q leads out of the project: write it from the project's root", glob)
		}
	}
	for _, command := range slices.Concat(clauses.Commands, clauses.Never) {
		if _, err := guard.ParsePattern(command); err != nil {
			return err
		}
	}
	for _, pattern := range clauses.Errors {
		if strings.Trim(pattern, "* ") == "" {
			return fmt.Errorf("%q would match any output: quote some of the message", pattern)
		}
	}
	return nil
}

// checkOwnCommands reports a clause that names devinify, which no lesson matches, so that a wrong lesson can always be corrected.
func checkOwnCommands(clauses document.Clauses) error {
	for _, command := range slices.Concat(clauses.Commands, clauses.Never) {
		if program, _, _ := strings.Cut(command, " "); program == "devinify" {
			return fmt.Errorf("%q is a command of devinify's own, which no lesson can match or deny", command)
		}
	}
	return nil
}

// BrokenClauses describes each lesson that has a clause which cannot be read, and so does nothing.
func (v View) BrokenClauses() []string {
	var problems []string
	for _, lesson := range v.st.copies() {
		if err := idleClause(lesson.Text); err != nil {
			problems = append(problems, fmt.Sprintf("%s, line %d: a clause of lesson %s does nothing: %v", lesson.File, lesson.Line(), lesson.ID(), err))
		}
	}
	return problems
}

// idleClause says why a clause in a lesson's text does nothing, if there is one.
func idleClause(text string) error {
	statement, clauses, err := document.SplitClauses(text)
	if err != nil {
		return err
	}
	if err := document.CheckPunctuation(statement); err != nil {
		return err
	}
	if err := checkClauses(clauses); err != nil {
		return err
	}
	return checkOwnCommands(clauses)
}
