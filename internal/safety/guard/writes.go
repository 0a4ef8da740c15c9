package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// checkWrite judges the place where a command may write.
func (c *command) checkWrite(name string) {
	path := c.resolve(name)
	switch {
	case name == "-" || isStream(path) || !c.isKnown(path):
	case policy.InList("disks", path) || policy.InList("system-files", path):
		c.note(alwaysDeny, "overwrites "+path+", which would wreck the system")
	case policy.InList("sockets", path):
		c.askFor("network")
	case c.Protected(absolute(c.dir, name)) || mayMatchEnv(name):
		c.changesProtected(path)
	case c.Secret(absolute(c.dir, name)):
		c.note(alwaysAsk, "may change "+c.show(path)+", which holds credentials")
	case !c.inProject(path) && !c.isScratch(path):
		c.ask("may write to " + c.show(path) + ", outside the project")
	case shell.IsList(path):
		c.walker.Spend(100)
		folder, pattern := listing(path)
		for _, found := range c.protectedIn(folder) {
			if matchesName(pattern, found) {
				c.changesProtected(filepath.Join(folder, found))
			}
		}
	}
}

func (c *command) changesProtected(path string) {
	// A sandbox cannot keep a host from loading a new file of settings.
	if !c.disposable || !protect.IsEnvFile(path) {
		c.insist(alwaysAsk, "may change "+c.show(path)+", which is protected: it holds keys, or decides what may run")
	}
}

// change is checkWrite for a file that the command is sure to change.
func (c *command) change(name string) {
	c.checkWrite(name)
	c.recordWrite(c.entry(name), c.resolve(name))
}

// fill judges the writing of unknown files into a folder.
func (c *command) fill(name string) {
	c.checkWrite(name)
	if c.HoldsProtected(absolute(c.dir, name)) {
		c.changesProtected(c.resolve(name))
	}
}

// disturb judges a change to a folder and to all that is in it.
func (c *command) disturb(name, verb string) {
	path := c.resolve(name)
	// To delete a link is harmless, but for one such as /bin.
	isOwnLink := isLink(c.entry(name)) && strings.Count(absolute(c.dir, name), "/") > 1
	if part := c.vitalPart(path); part != "" && !isOwnLink {
		c.note(alwaysDeny, verb+" "+c.show(path)+", which would wreck "+part)
	}
	if protect.Inside(path, c.Root) {
		c.note(alwaysAsk, verb+" the whole project")
	}
	c.fill(name)
}

// receive judges a stream's output arriving in a file, and remembers it in case the line goes on to use it.
func (c *command) receive(name, content string, appends bool) {
	c.change(name)
	if !appends {
		c.replace(name, content)
	}
	path := c.resolve(name)
	earlier, written := c.written[path]
	// What is added to a file that the line has not written is not all of it.
	if name == "-" || isStream(path) || appends && !written && safefile.Taken(path) && !shell.IsFetched(content) {
		return
	}
	// Earlier content stays, since this write may be on a branch that is not taken.
	if written && earlier != content {
		c.walker.Spend(len(earlier) / 1024)
		content = earlier + "\n" + content
	}
	c.written[path] = content
}

// replace judges the overwriting of a file. Text that the line spells out is an edit.
// Nothing at all, or who knows what in place of someone's work, is a loss.
func (c *command) replace(name, content string) {
	path := c.resolve(name)
	base := strings.ToLower(filepath.Base(path))
	info, err := os.Stat(path)
	isProgram := err == nil && filepath.Ext(path) == "" && info.Mode()&0o111 != 0
	need := required
	switch {
	case strings.TrimSpace(content) == "":
	case !shell.Marked(content):
		need = attempted
	case policy.InList("logs", base) || policy.InList("compiled", base) || isProgram:
		need = optional
	case policy.InList("generated", base) || c.isOutputFolder(filepath.Dir(path)):
		need = attempted
	}
	c.loseContent(name, need)
}

func (d *disk) isOutputFolder(path string) bool {
	below, ok := strings.CutPrefix(path, d.Root)
	return ok && anyInList("output-folders", strings.Split(filepath.ToSlash(below), "/")...)
}

// overwrite judges a file that a program writes afresh. If that is also its input, as in `sort -o a a`, it is an edit.
func (c *command) overwrite(name string) {
	if c.Entry.Pure {
		c.change(name)
	} else {
		c.checkWrite(name) // what a compiler or a generator makes is not among the effects
	}
	if slices.Contains(c.Of(policy.Read), name) {
		c.loseContent(name, attempted)
	} else {
		c.replace(name, shell.Unknown)
	}
}

func (c *command) edit(name string) {
	c.read(name)
	c.change(name)
	if c.printsNothing() {
		c.loseContent(name, required)
	} else {
		c.loseContent(name, attempted)
	}
	c.loseLink(name) // sed -i puts a file in its place
}

// remove judges the deleting of a file or a folder.
func (c *command) remove(name string) {
	// A rule such as "rm" or "rm -f" names no files, and so means any in the project.
	level := byArgument
	if c.allowed.bare || c.wouldAllow.bare {
		level = byPurpose
	}
	path := c.entry(name)
	c.discard(name, level, "deletes "+c.show(path))
	c.recordWrite(path)
	c.disturb(name, "deletes")
}

// revert judges git's putting back of its own version of a file.
func (c *command) revert(name string) {
	level := byArgument
	if c.Entry.Operands[0].Role == policy.Revert {
		level = byPurpose // it is all that the command is for
	}
	if c.isFolder(c.resolve(name)) {
		c.noteReason(level, "discards")
		c.recordWrite(c.resolve(name))
		return
	}
	c.change(name)
	c.discard(name, level, "can discard work in "+c.show(c.entry(name))+" that exists nowhere else")
}

// patch judges the files that a diff changes, or a patch for apply_patch.
func (c *command) patch(diff string) {
	if strings.Contains(diff, "*** Begin Patch") {
		c.applyPatch(diff)
		return
	}
	c.isKnown(diff)
	if strings.Contains(diff, "\n+++ /dev/null") || strings.Contains(diff, "\ndeleted file mode") {
		c.ask("deletes a file")
	}
	for _, header := range diffHeader().FindAllStringSubmatch(diff, -1) {
		// Whether the first folder counts is up to -p, so both are judged.
		prefix, stripped, _ := strings.Cut(header[1], "/")
		for _, name := range []string{header[1], stripped} {
			if name == "" || header[1] == "/dev/null" {
				continue
			}
			c.checkWrite(name)
			if name == stripped && len(prefix) == 1 || c.exists(name) {
				c.change(name)
				c.loseContent(name, attempted)
			}
		}
	}
}

var (
	diffHeader  = plain.Pattern(`(?m)^(?:\+\+\+|---|\*\*\*|rename to|rename from|copy to) "?([^\t\r\n"]+)`)
	patchHeader = plain.Pattern(`(?m)^\s*\*\*\* (Add File|Update File|Delete File|Move to): +(.*\S)`)
)

func (c *command) applyPatch(patch string) {
	for _, header := range patchHeader().FindAllStringSubmatch(patch, -1) {
		if name := header[2]; header[1] == "Delete File" {
			c.remove(name)
		} else {
			c.change(name)
			c.loseContent(name, attempted)
		}
	}
}
