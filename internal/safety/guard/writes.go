package guard

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

func (c *call) write(file string) {
	resolved := c.real(file)
	switch {
	case file == "-" || isStream(resolved):
	case isUnknown(resolved):
		c.needsValue()
	case policy.InList("disks", resolved) || policy.InList("system-files", resolved):
		c.note(alwaysDeny, "overwrites "+resolved+", which would wreck the system")
	case isSocket(resolved):
		c.noteReason(askUnlessExactRule, "network")
	case c.isOrLinksTo(c.paths.Protected, file) || couldMatchEnv(file):
		c.changesProtected(resolved)
	case c.paths.Secret(c.absolute(file)):
		c.note(alwaysAsk, "may change "+c.show(resolved)+", which holds credentials")
	case !c.inProject(resolved) && !c.isScratch(file, resolved):
		c.note(askUnlessExactRule, "may write to "+c.show(resolved)+", outside the project")
	case strings.Contains(resolved, anyName):
		folder, pattern := listing(resolved)
		for _, found := range c.protectedIn(folder) {
			if matchesName(pattern, found) || pattern == "*" {
				c.changesProtected(filepath.Join(folder, found))
				return
			}
		}
	}
}

func (c *call) changesProtected(resolved string) {
	c.note(alwaysAsk, "may change "+c.show(resolved)+", which is protected: it holds keys, or decides what may run")
}

// protectedIn lists the protected files that exist below a folder, relative to it.
func (c *call) protectedIn(folder string) []string {
	c.spend(100)
	var found []string
	for _, name := range append(protect.Settings(), ".git/config", ".git/HEAD", ".git/index", ".env", ".env.local") {
		for _, path := range []string{filepath.Join(folder, name), filepath.Join(c.paths.Root, name)} {
			if _, err := os.Lstat(path); err == nil && protect.Inside(folder, path) {
				relative, _ := filepath.Rel(folder, path)
				found = append(found, relative)
			}
		}
	}
	return found
}

// store remembers what the line puts in a file, in case it goes on to run it.
// Earlier content is kept, since the write may be on a branch that is not taken.
func (c *call) store(file, content string) {
	resolved := c.real(file)
	if old, ok := c.files[resolved]; ok && old != content && c.spend(len(old)/1024) {
		content = old + "\n" + content
	}
	if file != "-" && !isStream(resolved) {
		c.files[resolved] = content
	}
}

func (c *call) makeFolder(dir string) {
	c.write(dir)
	for made := c.real(dir); made != filepath.Dir(made) && !c.folders[made]; made = filepath.Dir(made) {
		c.folders[made] = true
	}
}

// fill judges the writing of unknown files into a folder.
func (c *call) fill(dir string) {
	c.write(dir)
	if !isUnknown(c.absolute(dir)) && c.paths.HoldsProtected(c.absolute(dir)) {
		c.changesProtected(c.real(dir))
	}
}

// disturb judges a change to a folder and to all that is in it.
func (c *call) disturb(file, verb string) {
	if resolved := c.real(file); !isUnknown(resolved) {
		if part := c.vitalPart(resolved); part != "" && !c.isLink(file) {
			c.note(alwaysDeny, verb+" "+c.show(resolved)+", which would wreck "+part)
		}
		if protect.Inside(resolved, c.paths.Root) {
			c.note(alwaysAsk, verb+" the whole project")
		}
	}
	c.fill(file)
}

func (c *call) isLink(file string) bool {
	info, err := os.Lstat(c.absolute(file))
	return err == nil && info.Mode()&os.ModeSymlink != 0 && strings.Count(c.absolute(file), "/") > 1
}

func (c *call) own(file string) {
	if policy.InList("risky-modes", file) {
		c.note(askUnlessExactRule, "gives files a mode that locks you out or lets everyone in")
	}
	c.disturb(file, "changes the permissions of")
}
