package guard

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

// windowsExtensions may be left out of a program's name.
var windowsExtensions = []string{".exe", ".cmd", ".bat"}

func hasDrive(path string) bool {
	return len(path) >= 3 && path[0]|0x20 >= 'a' && path[0]|0x20 <= 'z' && path[1] == ':' && (path[2] == '/' || path[2] == '\\')
}

// nativeRoot makes a path on a drive absolute on this system. Windows knows Git bash's /c/ as C:/,
// and anywhere else a drive is taken to be where WSL mounts it.
func nativeRoot(path string) string {
	switch {
	case runtime.GOOS != "windows" && hasDrive(path):
		return "/mnt/" + strings.ToLower(path[:1]) + strings.ReplaceAll(path[2:], `\`, "/")
	case runtime.GOOS == "windows" && len(path) >= 3 && path[0] == '/' && hasDrive(path[1:2]+":"+path[2:]):
		return strings.ToUpper(path[1:2]) + ":" + path[2:]
	}
	return path
}

// windowsPath spells an argument as the rest of the guard expects a path: with forward slashes, and under its plain name.
func (c *call) windowsPath(arg string) string {
	if flag, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(flag, "-") && !strings.HasPrefix(value, "-") {
		return flag + "=" + c.windowsPath(value)
	}
	if strings.EqualFold(arg, "nul") {
		return "/dev/null"
	}
	if len(arg) > 3 && strings.HasPrefix(arg, `\\`) {
		c.noteReason(askUnlessExactRule, "network")
	}
	arg = strings.ReplaceAll(strings.ReplaceAll(arg, `\\`, "/"), `\`, "/")
	if arg == "~" || strings.HasPrefix(arg, "~/") {
		arg = filepath.ToSlash(c.paths.Home) + arg[1:]
	}
	if strings.HasSuffix(strings.ToUpper(arg), "::$DATA") {
		arg = arg[:len(arg)-len("::$DATA")]
	}
	// Windows drops the dots and spaces that end a name.
	parts := strings.Split(arg, "/")
	for i, part := range parts {
		if trimmed := strings.TrimRight(part, ". "); trimmed != "" {
			parts[i] = trimmed
		}
	}
	return nativeRoot(strings.Join(parts, "/"))
}

var shortName = lazy(`[^/]~\d`)

// hasColonOrShortName reports whether a path may be on a drive such as env:, or name a file as in ENV~1.
func hasColonOrShortName(path string) bool {
	if hasDrive(path) {
		path = path[2:]
	}
	return strings.Contains(path, ":") || strings.Contains(path, "~") && shortName().MatchString(path)
}

// withMatches returns the files that an argument matches as a wildcard: in any case, and hidden ones too.
// As with bash, the argument stays if it shows an intent, as DIR/* does, or matches nothing.
func (c *call) withMatches(arg string) []string {
	if !strings.ContainsAny(arg, "*?[") || marked(arg) {
		return []string{arg}
	}
	matches := []string{""}
	for part := range strings.SplitSeq(arg, "/") {
		var next []string
		for _, folder := range matches {
			for _, name := range c.namesMatching(folder, part) {
				next = append(next, folder+name+"/")
			}
		}
		matches = next
	}
	var all []string
	if len(matches) == 0 || strings.HasSuffix(arg, "*") {
		all = []string{arg}
	}
	for _, match := range matches {
		all = append(all, strings.TrimSuffix(match, "/"))
	}
	return all
}

func (c *call) namesMatching(folder, pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}
	}
	if !c.spend(1) {
		return nil
	}
	entries, _ := os.ReadDir(c.absolute(folder))
	c.spend(len(entries) / 8)
	var names []string
	for _, entry := range entries {
		if matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(entry.Name())); matched {
			names = append(names, entry.Name())
		}
	}
	return names
}
