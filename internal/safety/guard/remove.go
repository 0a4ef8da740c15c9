package guard

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// remove judges the deleting of a file or a folder.
func (c *call) remove(file string) {
	// A rule such as "rm" or "rm -f" names no files, and so means any in the project.
	level := askUnlessExactRule
	if c.allowed.bare || c.wouldAllow.bare {
		level = askUnlessRule
	}
	if path := c.entryPath(file); !isUnknown(path) {
		c.discard(file, level, "deletes "+c.show(path))
	}
	c.recordRemoval(file)
	c.disturb(file, "deletes")
}

// revert judges git's putting back of its own version of a file.
func (c *call) revert(file string) {
	level := askUnlessExactRule
	if c.entry.Operands[0].Role == policy.Revert {
		level = askUnlessRule // it is all that the command is for
	}
	c.recordWrite(file)
	if c.isFolder(file) {
		c.noteReason(level, "discards")
		return
	}
	c.write(file)
	c.discard(file, level, "can discard work in "+c.show(c.entryPath(file))+" that exists nowhere else")
}

// discard records the loss of all that is at a path.
func (c *call) discard(file string, level severity, reason string) {
	path := c.entryPath(file)
	if c.isUncertain(file) {
		c.note(level, reason)
		return
	}
	if c.inProject(path) {
		c.loseMoved(level)
	}
	isThrowAway := c.isScratch(file, path) && (isDisposable(path) || languageOf(path) != "") && !c.isFolder(file)
	if !isThrowAway && !isMissing(path) {
		c.lose(loss{path: path, need: copyOrAsk, deletes: true}, level, reason)
	}
}

// isUncertain reports whether what is at a path now may not be what the call will find there.
func (c *call) isUncertain(file string) bool {
	isOwnGlob := c.root.Has(policy.Globs) && strings.ContainsAny(file, "*?[{!:")
	isExtendedGlob := plain.ContainsAny(file, "?(", "*(", "+(", "@(", "!(")
	if isOwnGlob || isExtendedGlob || isUnknown(c.absolute(file)) {
		return true
	}
	if c.madeTemp[c.real(file)] {
		return false
	}
	isGuess := c.guessed && strings.ContainsAny(strings.TrimPrefix(file, c.paths.Root), "0123456789")
	return isGuess || c.unstashed || c.indirect || c.deferred > 0
}

// loseMoved counts what the line has moved so far as lost, since under its new name the guard would find nothing.
func (c *call) loseMoved(level severity) {
	for _, path := range c.moved {
		c.lose(loss{path: path, need: copyOrAsk, deletes: true}, level, "may destroy "+c.show(path)+", which the line has moved")
	}
	c.moved = nil
}

// A rename is a move that the line makes, by resolved paths.
type rename struct{ from, to string }

// beforeRenames returns where the file is now that will be at path once the line's moves are made.
func (e *evaluation) beforeRenames(path string) string {
	e.spend(len(e.renames) / 16)
	for _, r := range slices.Backward(e.renames) {
		if safefile.Within(r.to, path) {
			path = r.from + path[len(r.to):]
		}
	}
	return path
}

// noteMove remembers a file that is about to get another name.
func (c *call) noteMove(file string) {
	if path := c.entryPath(file); c.inProject(path) && !isMissing(path) {
		c.moved = append(c.moved, path)
	}
}

// isMissing reports whether it is certain that nothing is at a path. DIR/* is missing only if DIR is.
func isMissing(path string) bool {
	if marked(path) {
		return false
	}
	_, err := os.Lstat(withoutFinalStar(path))
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func withoutFinalStar(path string) string {
	return strings.TrimSuffix(path, string(filepath.Separator)+"*")
}
