package guard

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/secret"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// resolve returns where a name leads.
func (c *command) resolve(name string) string {
	path := absolute(c.dir, name)
	c.walker.Spend(1 + len(path)/64)
	if shell.IsUnknown(path) || len(path) > 4096 {
		return shell.Unknown
	}
	// These would lead to the guard's own streams and folders, which are not the command's.
	if clean := filepath.ToSlash(filepath.Clean(path)); isStream(clean) || strings.HasPrefix(clean, "/proc/") {
		return clean
	}
	return c.Real(path)
}

// entry is resolve, but for a link in the last place, which is not followed.
func (c *command) entry(name string) string {
	folder, last := filepath.Split(absolute(c.dir, name))
	if strings.Trim(last, ".") == "" || shell.IsUnknown(folder+last) {
		return c.resolve(name)
	}
	return filepath.Join(c.resolve(folder), last)
}

// exists reports whether any of names is there, or is written by the line.
func (c *command) exists(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, written := c.written[c.resolve(name)]
		return written || safefile.Taken(absolute(c.dir, name))
	})
}

// isProgramFolder reports whether dir is a place where programs are installed.
func (c *command) isProgramFolder(dir string) bool {
	if strings.HasPrefix(dir, "@") {
		return !c.exists(dir) // the scope of an npm package
	}
	path := c.resolve(dir)
	inPath := filepath.IsAbs(dir) && slices.Contains(filepath.SplitList(os.Getenv("PATH")), dir)
	isTemporary := c.tempFolderOf(path) != "" && !c.inProject(path) && !c.inHome(path)
	return inPath || policy.InList("program-folders", filepath.Base(path)) && !isTemporary && !shell.Marked(path)
}

func (c *command) read(name string) {
	path := c.resolve(name)
	c.recordRead(path)
	switch {
	case name == "-" || isStream(path) || !c.isKnown(path):
	case policy.InList("sockets", path):
		c.askFor("network")
	case policy.InList("disks", path) || policy.InList("ways-to-any-file", path):
		c.ask("reads " + c.show(path) + ", which can lead to any file")
	case c.Secret(absolute(c.dir, name)) || mayMatchEnv(name):
		c.ask("reads " + c.show(path) + ", which holds credentials")
	case shell.IsList(path):
		c.readTree(name)
	}
}

// mayMatchEnv catches a glob that is aimed at .env while there is none.
func mayMatchEnv(name string) bool {
	pattern := strings.ReplaceAll(filepath.Base(name), shell.AnyName, "*")
	return strings.HasPrefix(pattern, ".e") && matchesName(pattern, ".env")
}

// browse judges a look through a folder that leaves out the project's own hidden files. It reports whether that is harmless.
func (c *command) browse(name string) bool {
	path := c.resolve(name)
	if !shell.IsList(path) {
		c.read(name)
	}
	folder, _ := listing(path)
	if c.inProject(folder) && !protect.Inside(folder, c.Home) {
		return true
	}
	if c.Secret(folder) || slices.ContainsFunc(c.Credentials(), func(store string) bool { return protect.Inside(folder, store) }) {
		c.ask("reads all of " + c.show(folder) + ", credentials included")
		return false
	}
	return true
}

// secretsIn returns the secret files that the command would meet below a folder.
func (c *command) secretsIn(name string) []string {
	folder, pattern := listing(c.resolve(name))
	if !c.browse(name) || !c.judging || !safefile.IsDir(folder) {
		return nil
	}
	if _, scanned := c.secrets[folder]; !scanned {
		var folders int
		c.secrets[folder], _, folders = c.Scan(folder, nil)
		c.walker.Spend(min(folders, 20_000))
	}
	includes := c.Of(policy.Include)
	return slices.DeleteFunc(slices.Clone(c.secrets[folder]), func(path string) bool {
		matches := func(pattern string) bool { return matchesName(pattern, path) }
		included := len(includes) == 0 || slices.ContainsFunc(includes, matches)
		return !matches(pattern) || !included || slices.ContainsFunc(c.Of(policy.Exclude), matches)
	})
}

func (c *command) readTree(name string) {
	if found := c.secretsIn(name); len(found) > 0 {
		c.ask("reads " + c.show(found[0]) + ", which holds credentials")
	}
}

// search judges a grep. Below a folder it matters only if the pattern would print a line with a credential.
func (c *command) search(name string) {
	for _, path := range c.secretsIn(name) {
		content, _ := c.smallText(path)
		source := strings.ReplaceAll(strings.Join(c.Of(policy.Pattern), "|"), `\|`, "|")
		if c.HasFlag("-i") || c.language != Bash {
			source = "(?i)" + source
		}
		pattern, err := regexp.Compile(source)
		for line := range strings.Lines(content) {
			// Only a value's first few characters are tried, or verdicts would spell it out.
			start := line[:min(len(line), strings.IndexAny(line, "=:")+len("=sk-"))]
			if secret.InLine(line) && (shell.Marked(source) || err == nil && pattern.MatchString(start)) {
				c.ask("would print a credential from " + c.show(path) + ". Leave that file out")
				return
			}
		}
	}
}

// content is what is known of a file's text without reading it.
func (c *command) content(name string) string {
	path := c.resolve(name)
	content, written := c.written[path]
	switch {
	case name == "-" || path == "/dev/stdin":
		return c.input
	case written || path == "/dev/null":
		return content
	}
	return shell.Unknown
}

// fileText returns what a file will hold when the command reads it.
func (c *command) fileText(name string) string {
	c.read(name)
	if content, ok := c.smallText(absolute(c.dir, name)); ok && c.content(name) == shell.Unknown {
		return content
	}
	return c.content(name)
}

// smallText returns a file's content, if it is a text of a size worth reading.
func (c *command) smallText(path string) (string, bool) {
	c.walker.Spend(100)
	content, err := safefile.ReadSmall(path, 256<<10)
	return string(content), err == nil && utf8.Valid(content)
}
