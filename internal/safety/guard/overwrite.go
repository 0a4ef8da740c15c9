package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// maxDisposableCopy is the size up to which a log or a compiled file is still worth a copy.
// Larger ones would soon push the copies that matter out of the store.
const maxDisposableCopy = 20 << 20

// replace judges the overwriting of a file. Text that the line spells out is an
// edit; nothing at all, or who knows what in place of someone's work, is a loss.
func (c *call) replace(file, content string) {
	switch {
	case strings.TrimSpace(content) == "":
		c.loseContent(file, copyOrAsk)
	case marked(content):
		c.loseContent(file, c.needOfOutput(file))
	default:
		c.loseContent(file, copyIfSaving)
	}
}

// needOfOutput judges, by its name and place, a file that a command's output replaces.
func (c *call) needOfOutput(file string) copyNeed {
	path := c.real(file)
	name := strings.ToLower(filepath.Base(path))
	switch {
	case isDisposable(path) || policy.InList("compiled", name) || c.isCompiledProgram(path):
		return copyIfPossible
	case c.inOutputFolder(path) || policy.InList("generated", name):
		return copyIfSaving
	case policy.InList("outputs", name) && !policy.InList("manifests", name):
		return copyUnlessInGit
	}
	return copyOrAsk
}

func isDisposable(path string) bool { return policy.InList("logs", filepath.Base(path)) }

func (c *call) isCompiledProgram(path string) bool {
	info, err := os.Stat(path)
	if err != nil || filepath.Ext(path) != "" || info.Mode()&0o111 == 0 {
		return false
	}
	content, isText := c.smallText(path)
	return !isText || strings.Contains(content, "\x00")
}

func (c *call) inOutputFolder(path string) bool {
	below, ok := strings.CutPrefix(filepath.Dir(path), c.paths.Root)
	isOutput := func(folder string) bool { return policy.InList("output-folders", folder) }
	return ok && slices.ContainsFunc(strings.Split(filepath.ToSlash(below), "/"), isOutput)
}

// loseContent records that what is in a file goes.
func (c *call) loseContent(file string, need copyNeed) {
	path := c.real(file)
	if filepath.Ext(path) == ".log" {
		need = copyIfPossible
	}
	if strings.Contains(path, anyName) {
		if need == copyOrAsk {
			c.note(askUnlessExactRule, "throws away what is in "+c.show(path))
		} else {
			c.lose(loss{path: path, need: min(need, copyIfSaving)}, askUnlessExactRule, "changes "+c.show(path))
		}
		return
	}
	// A move may be on a branch that is not taken, so both count.
	for _, path := range slices.Compact([]string{path, c.beforeRenames(path)}) {
		c.loseFile(file, path, need)
	}
	for _, path := range c.otherNumbers(path) {
		c.loseFile(file, c.real(path), copyIfPossible)
	}
}

func (c *call) loseFile(written, resolved string, need copyNeed) {
	info, err := os.Stat(resolved)
	if err == nil && isWorthCopying(info, need) && !c.isScratch(written, resolved) {
		c.lose(loss{path: resolved, need: need}, askUnlessExactRule, "throws away what is in "+c.show(resolved))
	}
}

// standIn matches someWord, also where it stands for a field of a date, such as %Y.
var standIn = lazy(someWord + `[A-Za-z]?`)

// otherNumbers returns the files that a name such as run$i.txt may stand for.
func (c *call) otherNumbers(path string) []string {
	name := strings.TrimPrefix(path, c.paths.Root)
	if !c.guessed || !c.inProject(path) || !strings.Contains(name, someWord) || !c.spend(100) {
		return nil
	}
	pattern := standIn().ReplaceAllString(filepath.ToSlash(name[1:]), "[0-9]*")
	found, _ := fs.Glob(os.DirFS(c.paths.Root), pattern)
	if !c.spend(len(found)) {
		return nil
	}
	for i, name := range found {
		found[i] = filepath.Join(c.paths.Root, name)
	}
	return found
}

func isWorthCopying(info fs.FileInfo, need copyNeed) bool {
	if need == copyIfPossible && info.Size() > maxDisposableCopy {
		return false
	}
	return info.Mode().IsRegular() && info.Size() > 0
}

// overwrite judges a file that a program writes afresh. If that is also its input, as in `sort -o a a`, it is an edit.
func (c *call) overwrite(file string) {
	c.write(file)
	if slices.Contains(c.withRole(policy.Read), file) {
		c.loseContent(file, copyIfSaving)
	} else {
		c.replace(file, unknown)
	}
}

// unpackOver judges the replacing of unknown files in a folder, which does no harm in a new or a throw-away one.
func (c *call) unpackOver(folder string) {
	path := c.real(folder)
	entries, _ := os.ReadDir(path)
	if len(entries) > 0 && !c.isScratch(folder, path) && !c.inOutputFolder(path+"/x") {
		c.noteReason(askUnlessExactRule, "overwrites")
	}
}

// truncate judges a redirection with >. The shell empties the file first, so
// `sort a > a` finds nothing to read. That is a mistake, even with a copy.
func (c *call) truncate(file, content string) {
	c.replace(file, content)
	path := c.real(file)
	if !slices.Contains(c.reads[c.pipelineStart:], path) || c.isScratch(file, path) || filepath.Ext(path) == ".log" {
		return
	}
	if info, err := os.Stat(path); err == nil && isWorthCopying(info, copyOrAsk) {
		c.note(askUnlessExactRule, "empties "+c.show(path)+" before it is read")
	}
}

func (c *call) edit(file string) {
	c.recordWrite(file)
	c.read(file)
	c.write(file)
	c.loseContent(file, copyIfSaving)
	c.loseLink(file) // sed -i puts a file in its place
	c.partial[c.real(file)] = true
}

// loseLink records the replacing of a symbolic link, which never asks.
func (c *call) loseLink(file string) {
	if c.isLink(file) {
		c.lose(loss{path: c.entryPath(file), need: copyIfPossible}, askUnlessExactRule, "")
	}
}

// pack judges a file that is replaced with its compressed form, or the reverse.
func (c *call) pack(file string) {
	c.recordRemoval(file)
	c.read(file)
	c.write(file)
	c.noteMove(file)
	if !c.forces() {
		return
	}
	for _, extension := range []string{".gz", ".bz2", ".xz", ".zst"} {
		result, isPacked := strings.CutSuffix(file, extension)
		if !isPacked {
			result += extension
		}
		c.loseContent(result, copyIfSaving)
	}
}

func (c *call) forces() bool { return c.hasFlag("-f") || c.hasFlag("--force") }

func (c *call) tee(file string) {
	c.recordWrite(file)
	c.write(file)
	c.receive(file, c.input, c.hasFlag("-a"))
}

// receive judges a stream's output arriving in a file.
func (c *call) receive(file, content string, appends bool) {
	if !appends {
		c.truncate(file, content)
	} else if path := c.real(file); !isMissing(path) {
		c.partial[path] = true
	}
	c.store(file, content)
}

func (c *call) download(file string) {
	c.recordWrite(file)
	c.overwrite(file)
	c.store(file, fetched)
}

func (c *call) empty(file string) {
	c.recordWrite(file)
	c.write(file)
	c.loseContent(file, copyOrAsk)
}

func (c *call) ddOperand(operand string) {
	switch name, path, _ := strings.Cut(operand, "="); name {
	case "if":
		c.read(path)
	case "of":
		c.empty(path)
	}
}
