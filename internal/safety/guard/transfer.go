package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// transfer judges one source of cp, mv or ln.
func (c *call) transfer(role policy.Role, from string) {
	to := c.destinationOf(from, role)
	isSymlink := role == policy.Link && c.hasFlag("-s")
	if isSymlink && !filepath.IsAbs(from) && !c.hasFlag("-r") {
		from = filepath.Dir(c.absolute(to)) + "/" + from
	}
	if isRemote(from) || isRemote(to) {
		c.noteReason(askUnlessExactRule, "network")
	}
	c.readTree(from)
	switch role {
	case policy.Move:
		c.recordRemoval(from)
		c.disturb(from, "moves")
		if c.inProject(c.real(from)) && !c.inProject(c.real(to)) {
			c.note(askUnlessExactRule, "moves "+c.show(c.real(from))+" out of the project")
		}
	case policy.Link:
		// Whoever can write the link can write its target.
		c.fill(from)
	}
	c.recordWrite(to)
	c.fill(to)
	if c.hasFlag("--delete") {
		c.disturb(to, "deletes files in")
	}
	if c.isFolder(from) {
		for _, name := range c.protectedIn(c.real(from)) {
			c.write(to + "/" + name)
		}
	}
	lossesBefore := len(c.losses)
	// To ln, -n does not mean that nothing is replaced.
	if !c.hasFlag("-n") || c.forces() {
		c.clobber(role, from, to)
	}
	if role == policy.Move {
		if len(c.losses) > lossesBefore && !isMissing(c.entryPath(from)) {
			// To undo a move over a file is to bring back both.
			c.losses = append(c.losses, loss{path: c.entryPath(from), need: copyIfPossible})
		}
		c.noteMove(from)
		c.renames = append(c.renames, rename{c.entryPath(from), c.entryPath(to)})
	}
	if _, written := c.files[c.real(from)]; written || isStream(c.real(from)) {
		c.store(to, c.content(from))
	}
	if role == policy.Link || role == policy.Move && c.isLink(from) {
		c.links[c.real(to)] = c.real(from)
	}
}

// isRemote reports whether rsync would take a path for HOST:PATH.
func isRemote(path string) bool { return strings.Contains(path, ":") && !filepath.IsAbs(path) }

// clobber tells the loss of the file at to from an edit of it, such as `jq . a > a.tmp && mv a.tmp a`.
func (c *call) clobber(role policy.Role, from, to string) {
	source := c.real(from)
	content, fresh := c.files[source]
	isBackup := strings.HasPrefix(from, to+".")
	switch {
	case role != policy.Copy && c.isLink(to):
		c.loseLink(to)
	case role == policy.Copy && c.isFolder(from) && c.isFolder(to):
		entries, _ := os.ReadDir(source)
		for _, entry := range entries {
			if c.spend(1) {
				c.clobber(role, from+"/"+entry.Name(), to+"/"+entry.Name())
			}
		}
	case fresh && marked(content) && slices.Contains(c.reads, c.real(to)):
		c.loseContent(to, copyIfSaving)
	case fresh || isStream(source):
		c.replace(to, c.content(from))
	case isBackup || c.isScratch(from, source) || strings.Contains(to, anyName):
		c.loseContent(to, copyIfSaving)
	case role != policy.Copy || strings.HasPrefix(source, "/dev/"):
		c.loseContent(to, copyOrAsk)
	default:
		c.replace(to, unknown)
	}
}

func (c *call) destinationOf(from string, role policy.Role) string {
	destinations := c.withRole(policy.Destination)
	if len(destinations) == 0 {
		return filepath.Base(from)
	}
	to := destinations[0]
	hasSlash := c.root.Has(policy.SlashContents) && strings.HasSuffix(from, "/")
	replacesLink := role == policy.Link && c.isLink(to)
	contentsOnly := hasSlash || replacesLink || c.hasFlag("-T")
	intoFolder := c.isFolder(to) || strings.HasSuffix(to, "/") || len(c.withRole(role)) > 1
	if intoFolder && !contentsOnly {
		return strings.TrimSuffix(to, "/") + "/" + filepath.Base(from)
	}
	return to
}
