package memory

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// splitExceptions parts a clause's values into the plain ones, and those that start with "!".
func splitExceptions(values []string) (wanted, excepted []string) {
	for _, value := range values {
		if exception, found := strings.CutPrefix(value, "!"); found {
			excepted = append(excepted, exception)
		} else {
			wanted = append(wanted, value)
		}
	}
	return wanted, excepted
}

// Covers reports whether a clause's globs hold for a name, which is from the root and has slashes.
// A clause of nothing but exceptions holds for all other names.
func Covers(globs []string, name string) bool {
	wanted, excepted := splitExceptions(globs)
	matches := func(glob string) bool { return globMatches(strings.ToLower(cleanGlob(glob)), strings.ToLower(name)) }
	return (len(wanted) == 0 || slices.ContainsFunc(wanted, matches)) && !slices.ContainsFunc(excepted, matches)
}

// CoversAny is Covers for some names, and for a clause that may not be there.
func CoversAny(globs, names []string) bool {
	return len(globs) > 0 && slices.ContainsFunc(names, func(name string) bool { return Covers(globs, name) })
}

// cleanGlob spells a glob as a path from the root. As in .gitignore, one with no slash inside matches at any depth.
func cleanGlob(glob string) string {
	glob = strings.TrimRight(strings.ReplaceAll(glob, `\`, "/"), "/")
	if !strings.Contains(glob, "/") {
		return "**/" + glob
	}
	return strings.TrimLeft(strings.TrimPrefix(glob, "./"), "/")
}

// globMatches also holds for all below a folder that the glob matches.
func globMatches(glob, name string) bool {
	// Most of a thousand globs fail at their first letters.
	if start := glob[:strings.IndexAny(glob+"*", "*?[{")]; !strings.HasPrefix(name+"/", start) {
		return false
	}
	// Frameworks name folders app/[id], which as a glob means something else.
	for _, form := range slices.Compact([]string{glob, strings.ReplaceAll(glob, "[", `\[`)}) {
		if doublestar.MatchUnvalidated(form+"/**", name) || doublestar.MatchUnvalidated(form, name) {
			return true
		}
	}
	return false
}
