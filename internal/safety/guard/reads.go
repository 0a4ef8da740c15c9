package guard

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

func (c *call) read(file string) {
	resolved := c.real(file)
	c.reads = append(c.reads, resolved)
	switch {
	case file == "-" || isStream(resolved):
	case isUnknown(resolved):
		c.needsValue()
	case isSocket(resolved):
		c.noteReason(askUnlessExactRule, "network")
	case leadsToAnyFile(resolved):
		c.note(askUnlessExactRule, "reads "+c.show(resolved)+", which can lead to any file")
	case c.isOrLinksTo(c.paths.Secret, file) || couldMatchEnv(file):
		c.readsSecret(resolved)
	case strings.Contains(resolved, anyName):
		c.readTree(file)
	}
}

func isSocket(path string) bool {
	return strings.HasPrefix(path, "/dev/tcp/") || strings.HasPrefix(path, "/dev/udp/")
}

func leadsToAnyFile(path string) bool {
	if strings.HasPrefix(path, "/proc/") {
		return plain.ContainsAny(path+"/", "/root/", "/cwd/", "/fd/", "/mem/")
	}
	return policy.InList("disks", path)
}

// isOrLinksTo tries a test on a file, and on where the links that the line makes would lead.
func (c *call) isOrLinksTo(test func(string) bool, file string) bool {
	return test(c.absolute(file)) || len(c.links) > 0 && test(c.real(file))
}

func (c *call) readsSecret(resolved string) {
	c.note(askUnlessExactRule, "reads "+c.show(resolved)+", which holds credentials")
}

// couldMatchEnv catches a glob that is aimed at .env while there is none.
func couldMatchEnv(file string) bool {
	pattern := strings.ReplaceAll(path.Base(file), anyName, "*")
	return strings.HasPrefix(pattern, ".e") && strings.ContainsAny(pattern, "*?[") && matchesName(pattern, ".env")
}

func matchesName(pattern, file string) bool {
	matched, err := path.Match(strings.ToLower(pattern), strings.ToLower(filepath.Base(file)))
	return matched || err != nil
}

// listing splits a path from a list of files into the folder that was listed and a pattern for the names.
func listing(resolved string) (folder, pattern string) {
	before, _, found := strings.Cut(resolved, anyName)
	if !found {
		return resolved, "*"
	}
	return filepath.Dir(before + "x"), strings.ReplaceAll(filepath.Base(resolved), anyName, "*")
}

// browse judges a look through a folder that leaves out the project's own hidden files.
func (c *call) browse(file string) (folder, pattern string) {
	if !strings.Contains(c.absolute(file), anyName) || isUnknown(c.absolute(file)) {
		c.read(file)
	}
	folder, pattern = listing(c.real(file))
	if isUnknown(folder) || c.inProject(folder) && !protect.Inside(folder, c.paths.Home) {
		return folder, pattern
	}
	isInFolder := func(store string) bool { return protect.Inside(folder, store) }
	if c.paths.Secret(folder) || slices.ContainsFunc(c.paths.Credentials(), isInFolder) {
		c.note(askUnlessExactRule, "reads all of "+c.show(folder)+", credentials included")
		return unknown, pattern
	}
	return folder, pattern
}

// secretsIn returns the secret files that a command would meet below a folder.
func (c *call) secretsIn(file string) []string {
	folder, pattern := c.browse(file)
	if c.inspecting {
		return nil
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() || !c.spend(1) {
		return nil
	}
	includes, excludes := c.withRole(policy.Include), c.withRole(policy.Exclude)
	secrets, scanned := c.secrets[folder]
	if !scanned {
		var folders int
		secrets, _, folders = c.paths.Scan(folder, nil)
		c.secrets[folder] = secrets
		c.spend(min(folders, maxSteps/5))
	}
	return slices.DeleteFunc(slices.Clone(secrets), func(found string) bool {
		matches := func(pattern string) bool { return matchesName(pattern, found) }
		included := len(includes) == 0 || slices.ContainsFunc(includes, matches)
		return !matches(pattern) || !included || slices.ContainsFunc(excludes, matches)
	})
}

func (c *call) readTree(file string) {
	if found := c.secretsIn(file); len(found) > 0 {
		c.readsSecret(found[0])
	}
}

// search judges a grep. Below a folder it matters only if the pattern would print a line with a credential.
func (c *call) search(file string) {
	for _, found := range c.secretsIn(file) {
		content, _ := c.smallText(found)
		for line := range strings.Lines(content) {
			// Only a value's first few characters are tried, or verdicts would spell it out.
			end := strings.IndexAny(line, "=:") + len("=sk-")
			if protect.SecretLine(line) && c.patternMatches(line[:min(end, len(line))]) {
				c.note(askUnlessExactRule, "would print a credential from "+c.show(found)+". Leave that file out")
				return
			}
		}
	}
}

// searchListed is search for each file in another command's output.
func (c *call) searchListed(list string) {
	for line := range strings.Lines(list) {
		if file := strings.TrimSpace(line); !isUnknown(file) {
			c.search(file)
		}
	}
}

func (c *call) patternMatches(line string) bool {
	patterns := c.withRole(policy.Pattern)
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		if c.hasFlag("-i") {
			pattern = "(?i)" + pattern
		}
		if !c.spend(1+len(pattern)/16) || marked(pattern) {
			return true
		}
		compiled, err := regexp.Compile(strings.ReplaceAll(pattern, `\|`, "|"))
		return err == nil && compiled.MatchString(line)
	})
}

// content is what is known of a file's text without reading it.
func (c *call) content(file string) string {
	resolved := c.real(file)
	content, written := c.files[resolved]
	switch {
	case file == "-" || resolved == "/dev/stdin":
		return c.input
	case resolved == "/dev/null":
		return ""
	case !written:
		return unknown
	case c.partial[resolved]:
		return content + unknown
	}
	return content
}

// fileText returns what a file will hold when the command reads it.
func (c *call) fileText(path string) string {
	c.read(path)
	if content := c.content(path); content != unknown {
		return content
	}
	if content, ok := c.smallText(path); ok {
		return content
	}
	return unknown
}

// smallText returns a file's content, if it is a text of a size worth reading.
func (c *call) smallText(path string) (string, bool) {
	content, err := safefile.ReadSmall(c.onDisk(path), 256<<10)
	if err != nil || !c.spend(100) {
		return "", false
	}
	return string(content), utf8.Valid(content)
}
