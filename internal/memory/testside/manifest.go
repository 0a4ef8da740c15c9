package testside

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

var (
	manifestName = anyOf(`^(package\.json|deno\.jsonc?|composer\.json|vite\.config\..*|pyproject\.toml|setup\.cfg|Cargo\.toml)$`,
		`^((GNUm|M|m)akefile|[Jj]ustfile|Taskfile\.ya?ml|Rakefile|pom\.xml|build\.gradle(\.kts)?)$`)
	mentionsTests = anyOf(`(?i:(^|[^a-z]|py|vi|unit|pre|post|auto|doc)test)`, `Test|\b(jest|mocha|ava)\b`, `^"workspaces":`)
	word          = anyOf(`[\w:.-]*\w`)
)

// isManifest holds for a file that says how to build a project as well as how to test it.
func isManifest(name string) bool { return manifestName().MatchString(path.Base(name)) }

// testPartChanged does not hold if the check names a script or target that is new, without which it could not run.
func testPartChanged(before, now string, named []string) bool {
	old, current := testPart(before, named), testPart(now, named)
	defines := func(lines []string, name string) bool {
		return slices.ContainsFunc(lines, func(line string) bool { return keyOf(line) == name })
	}
	if slices.ContainsFunc(named, func(name string) bool { return defines(current, name) && !defines(old, name) }) {
		return false
	}
	// The scripts and variables that those lines use belong to the test part too.
	used := word().FindAllString(strings.Join(old, "\n"), -1)
	return !slices.Equal(testPart(before, append(used, named...)), testPart(now, append(used, named...)))
}

// testPart returns the lines of a manifest that mention tests or define one of names, with the lines that belong under them.
func testPart(manifest string, names []string) []string {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(manifest), "", " ") == nil {
		manifest = indented.String()
	}
	var part []string
	taking, inSection, depth := false, false, 0
	for line := range strings.Lines(manifest) {
		text := strings.TrimSuffix(strings.TrimSpace(line), ",")
		if text == "" {
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		startsSection := line[0] == '['
		if !taking || startsSection || !inSection && indent <= depth {
			taking = mentionsTests().MatchString(text) || slices.Contains(names, keyOf(text))
			inSection, depth = startsSection, indent
		}
		if taking {
			part = append(part, text)
		}
	}
	return part
}

// keyOf is the name that a line defines, or empty.
func keyOf(line string) string {
	key := word().FindString(line)
	rest := strings.TrimPrefix(strings.TrimPrefix(line, `"`), key)
	if strings.IndexAny(strings.TrimLeft(rest, `" ?+`), ":=") != 0 {
		return ""
	}
	return key
}

var (
	commandEnd = anyOf(`&&|\|\||;|\n|": "`)
	launcher   = anyOf(`^(\w+=.*|-.*|\d+\w?|\d?>.*|timeout|env|sh|bash|zsh|pwsh|node|python[\d.]*|ruby|perl|php|tsx|bun|deno|uv|run|npx)$`)
	judgesWork = anyOf(`\.(sh|bash|ps1|bat|cmd)$`, `(^|[/._-])(check|verify|ci|smoke|assert)s?([._-][^/]*)?$`)
)

// scriptsOf returns the files that command lines run for their verdict. In `node cli.js --help | grep usage`
// the file is the work itself, so a script counts only if nothing reads its output, and its arguments do not matter.
func scriptsOf(lines string) []string {
	var scripts []string
	for _, command := range commandEnd().Split(lines, -1) {
		command, reader, isPiped := strings.Cut(command, "|")
		words := slices.DeleteFunc(strings.Fields(strings.Trim(command, `@" `)), launcher().MatchString)
		onlyShows := strings.Contains(reader, "tail") || strings.Contains(reader, "tee")
		if len(words) > 0 && (!isPiped || onlyShows) && (len(words) == 1 || judgesWork().MatchString(words[0])) {
			scripts = append(scripts, words[0])
		}
	}
	return scripts
}
