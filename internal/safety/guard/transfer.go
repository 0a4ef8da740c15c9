package guard

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// transfer judges one source of cp, mv or ln.
func (c *command) transfer(role policy.Role, from string) {
	to := c.destinationOf(from, role)
	if role == policy.Link && c.HasFlag("-s") && !c.HasFlag("-r") {
		from = absolute(filepath.Dir(absolute(c.dir, to)), from)
	}
	c.checkLocal(from)
	c.checkLocal(to)
	c.readTree(from)
	c.change(to)
	c.fill(to)
	if c.HasFlag("--delete") {
		c.disturb(to, "deletes files in")
	}
	source := c.resolve(from)
	if c.isFolder(source) {
		for _, name := range c.protectedIn(source) {
			c.checkWrite(to + "/" + name)
		}
	}
	lossesBefore := len(c.losses)
	// To ln, -n does not mean that nothing is replaced.
	if !c.HasFlag("-n") || c.HasFlag("-f") {
		c.clobber(role, from, to)
	}
	if content, written := c.written[source]; written {
		c.written[c.resolve(to)] = content
	}
	switch role {
	case policy.Move:
		c.recordWrite(c.entry(from))
		c.disturb(from, "moves")
		if c.inProject(source) && !c.inProject(c.resolve(to)) {
			c.ask("moves " + c.show(source) + " out of the project")
		}
		if len(c.losses) > lossesBefore {
			c.lose(loss{path: c.entry(from)}, byArgument, "") // to undo a move over a file is to bring back both
		}
		c.moves = append(c.moves, move{c.entry(from), c.entry(to)})
	case policy.Link:
		c.fill(from) // whoever can write the link can write its target
		c.moves = append(c.moves, move{source, c.entry(to)})
	}
}

// checkLocal asks about what rsync or tar would take for HOST:PATH.
func (c *command) checkLocal(name string) {
	if strings.Contains(name, ":") && !filepath.IsAbs(nativeRoot(name)) {
		c.askFor("network")
	}
}

// clobber tells the loss of the file at to from an edit of it, such as `jq . a > a.tmp && mv a.tmp a`.
func (c *command) clobber(role policy.Role, from, to string) {
	source := c.resolve(from)
	_, isFresh := c.written[source]
	isBackup := strings.HasPrefix(from, to+".")
	switch {
	case role != policy.Copy && isLink(c.entry(to)):
		c.loseLink(to)
	case role == policy.Copy && c.isFolder(source) && c.isFolder(c.resolve(to)):
		entries, _ := os.ReadDir(source)
		for _, entry := range entries {
			c.clobber(role, from+"/"+entry.Name(), to+"/"+entry.Name())
		}
	case source == "/dev/null":
		c.loseContent(to, required)
	case isFresh || isBackup || c.isScratch(source) || shell.IsList(to):
		c.loseContent(to, attempted)
	case role != policy.Copy || strings.HasPrefix(source, "/dev/"):
		c.loseContent(to, required)
	default:
		c.replace(to, shell.Unknown)
	}
}

func (c *command) destinationOf(from string, role policy.Role) string {
	destinations := c.Of(policy.Destination)
	if len(destinations) == 0 {
		return filepath.Base(from)
	}
	to := destinations[0]
	hasSlash := c.Program.Has(policy.SlashContents) && strings.HasSuffix(from, "/")
	contentsOnly := hasSlash || role == policy.Link && isLink(c.entry(to)) || c.HasFlag("-T")
	intoFolder := c.isFolder(c.resolve(to)) || strings.HasSuffix(to, "/") || len(c.Of(role)) > 1
	if intoFolder && !contentsOnly {
		return strings.TrimSuffix(to, "/") + "/" + filepath.Base(from)
	}
	return to
}

// belowDestination places a name in the folder that a flag such as tar's -C chooses.
func (c *command) belowDestination(name string) string {
	return absolute(append(c.Of(policy.Destination), ".")[0], name)
}

// pack judges a file that is replaced with its compressed form, or the reverse.
func (c *command) pack(name string) {
	c.read(name)
	c.change(name)
	for _, extension := range []string{".gz", ".bz2", ".xz", ".zst"} {
		result, isPacked := strings.CutSuffix(name, extension)
		if !isPacked {
			result += extension
		}
		if c.HasFlag("-f") || c.HasFlag("--force") {
			c.loseContent(result, attempted)
		}
		c.moves = append(c.moves, move{c.entry(name), c.entry(result)})
	}
}

func (c *command) archive(name string) {
	c.checkLocal(name)
	c.read(name)
	if len(c.Of(policy.Member)) > 0 {
		c.overwrite(name)
	}
}

// unpack judges files that come out of an archive. They can replace none that matter in a new or a throw-away folder.
func (c *command) unpack(member string, overwrites bool) {
	name := c.belowDestination(member)
	c.fill(name)
	if !overwrites {
		return
	}
	c.loseContent(name, attempted)
	path := c.resolve(name)
	if entries, _ := os.ReadDir(path); len(entries) > 0 && !c.isScratch(path) && !c.isOutputFolder(path) {
		c.ask("may replace files that are already there. Unpack it in a new folder")
	}
}
