package sandbox

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/sandbox/review"
)

// A file that the sandbox holds in place can fall out of step with git: a branch switch cannot
// replace it, or the replacement is refused. The next `git commit -a` would then record the
// old content as a change. While the command runs, filterPinnedFiles and stopCommits prevent
// that. Outside, git's skip-worktree bit does, and the command fails with a note.

// gitIndex is the index as bytes, because to run git for it would double the sandbox's cost.
type gitIndex []byte

func readIndex(gitDir string) gitIndex {
	index, _ := safefile.ReadSmall(filepath.Join(gitDir, "index"), maxIndexBytes)
	entries, _ := os.ReadDir(gitDir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "sharedindex.") {
			content, _ := safefile.ReadSmall(filepath.Join(gitDir, entry.Name()), maxIndexBytes)
			index = append(index, content...)
		}
	}
	return index
}

const maxIndexBytes = 1 << 30

// blobIDs are git's names for content, under both of its hash functions.
func blobIDs(content []byte) [2][]byte {
	blob := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
	short, long := sha1.Sum(blob), sha256.Sum256(blob)
	return [2][]byte{short[:], long[:]}
}

func (index gitIndex) shortensNames() bool {
	return bytes.HasPrefix(index, []byte("DIRC\x00\x00\x00\x04"))
}

// has reports whether the index gives the file of that name this content.
func (index gitIndex) has(name string, content []byte) bool {
	ids := blobIDs(content)
	if index.shortensNames() {
		return bytes.Contains(index, ids[0]) || bytes.Contains(index, ids[1])
	}
	// An entry ends in its ID, 2 or 4 bytes of flags and its name.
	parts := bytes.Split(index, []byte(name+"\x00"))
	return slices.ContainsFunc(parts[:len(parts)-1], func(before []byte) bool {
		before = before[max(0, len(before)-sha256.Size-4):]
		return bytes.Contains(before, ids[0]) || bytes.Contains(before, ids[1])
	})
}

// tracks reports whether git has a file just as it is given.
func (r *repository) tracks(path string, content []byte) bool {
	return r.gitDir != "" && r.loadIndex().has(r.name(path), content)
}

// mayTrack reports whether git may have a file or anything in a folder. It errs towards yes.
func (r *repository) mayTrack(path string) bool {
	if r.gitDir == "" || safefile.Within(r.common, path) {
		return false
	}
	index := r.loadIndex()
	return index.shortensNames() || bytes.Contains(index, []byte(r.name(path)))
}

func (r *repository) loadIndex() gitIndex {
	if r.index == nil {
		r.index = readIndex(r.gitDir)
	}
	return r.index
}

// indexChanged reports whether git has written its index since the last call. If so, it will be read again.
func (r *repository) indexChanged() bool {
	info, err := os.Stat(filepath.Join(r.gitDir, "index"))
	if r.gitDir == "" || err != nil || safefile.StampOf(info) == r.indexStamp {
		return false
	}
	r.index, r.indexStamp = nil, safefile.StampOf(info)
	return true
}

func (r *repository) name(path string) string { return strings.TrimPrefix(path, r.top+"/") }

// A pinnedFile is one that git cannot replace, because it is a mount or is read-only.
type pinnedFile struct {
	path    string
	shown   []byte
	tracked bool // git had just this content at the start
}

func (l *layout) pinnedFiles() (files []pinnedFile) {
	for _, r := range l.rules {
		inWorkTree := l.repo.top != "" && strings.HasPrefix(r.path, l.paths.Root+"/") && !strings.Contains(r.path, "/.git/")
		switch {
		case !inWorkTree:
		case r.access == rewritten:
			files = append(files, pinnedFile{path: r.path, shown: r.content})
		case r.access == reviewed && !isFolder(r.path), r.access == readable && !l.canReview:
			files = append(files, l.trackedFiles(r.path)...)
		}
	}
	return files
}

func (l *layout) trackedFiles(top string) (files []pinnedFile) {
	const most = 500
	seen := 0
	_ = filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error {
		seen++
		if seen > most {
			return fs.SkipAll
		}
		if content, err := readSettings(path); err == nil && l.repo.tracks(path, content) {
			files = append(files, pinnedFile{path: path, shown: content, tracked: true})
		}
		return nil
	})
	return files
}

// filterPinnedFiles has git take a pinned file that the command has not edited for whatever the index says it is.
func (l *layout) filterPinnedFiles(files []pinnedFile, dir string) error {
	if len(files) == 0 {
		return nil
	}
	attributes := append(l.userAttributes(), '\n')
	const fromIndex = "git cat-file blob :%f 2>/dev/null"
	clean := []byte("case $(git hash-object --no-filters -- %f) in ")
	for _, file := range files {
		attributes = fmt.Appendf(attributes, "%q filter=devinify\n", "/"+l.repo.name(file.path))
		otherwise := "cat"
		if !file.tracked {
			otherwise = "{ echo devinify sandbox: %f has hidden values, so it cannot be added. Have git ignore it >&2; false; }"
		}
		ids := blobIDs(file.shown)
		clean = fmt.Appendf(clean, "%x|%x) %s || %s;; ", ids[0], ids[1], fromIndex, otherwise)
	}
	path := filepath.Join(dir, "attributes")
	l.gitSettings = append(l.gitSettings, [][2]string{
		{"core.attributesFile", path}, {"filter.devinify.clean", string(clean) + "*) cat;; esac"},
		{"filter.devinify.smudge", "cat"}, {"filter.devinify.required", "true"},
	}...)
	return os.WriteFile(path, attributes, 0o600)
}

// steerGit gives the command's git a folder of settings that the supervisor can change meanwhile.
func (l *layout) steerGit(pinned []pinnedFile, dir string) error {
	if l.repo.gitDir == "" {
		return nil
	}
	l.set(dir, readable)
	l.repo.liveConfig = filepath.Join(dir, "config")
	l.gitSettings = append(l.gitSettings, [2]string{"include.path", l.repo.liveConfig})
	return l.filterPinnedFiles(pinned, dir)
}

// stopCommits makes the command's later commits fail, if a file is about to be taken from its work tree.
func (r *repository) stopCommits(path string) {
	if r.liveConfig != "" && !safefile.Within(r.common, path) {
		// Of git's commands, only commit stops at a bad value here, and it quotes the value.
		_ = safefile.Write(r.liveConfig, []byte("[commit]\ncleanup = refused-by-devinify-sandbox\n"), 0o600)
	}
}

func (l *layout) userAttributes() []byte {
	path := filepath.Join(l.paths.Home, ".config", "git", "attributes")
	settings, _ := readSettings(filepath.Join(l.paths.Home, ".gitconfig"))
	if chosen := review.ParseGitConfig(settings).Last("core.attributesfile"); chosen != "" {
		path = strings.Replace(chosen, "~", l.paths.Home, 1)
	}
	content, _ := readSettings(path)
	return content
}

// outOfStep lists the files of which git has taken a version that the sandbox did not let through.
func (l *layout) outOfStep(pinned []pinnedFile, refusals []review.Refusal) (paths []string) {
	for _, file := range pinned {
		content, _ := readSettings(file.path)
		if file.tracked && bytes.Equal(content, file.shown) && !l.repo.tracks(file.path, content) {
			paths = append(paths, file.path)
		}
	}
	for _, refusal := range refusals {
		if content, err := readSettings(refusal.SavedAs); err == nil && l.repo.tracks(refusal.Path, content) {
			paths = append(paths, refusal.Path)
		}
	}
	return paths
}
