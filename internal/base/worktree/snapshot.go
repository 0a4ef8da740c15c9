package worktree

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
)

// A hook takes snapshots, so it reads only so much. Beyond that a file counts by its size and time.
const (
	maxReadFiles = 2000
	maxReadBytes = 32 << 20
	maxFileBytes = 4 << 20
)

// A Snapshot is the files at one moment: a commit, and those files that are not as it has them.
type Snapshot struct {
	Commit string           `json:"commit,omitempty"`
	Files  map[string]Entry `json:"files,omitempty"`

	contents map[string][]byte // of the files that were read, by name
}

// An Entry names two contents of a file. Either is empty where there is no such file.
type Entry struct {
	ID        string `json:"id,omitempty"`
	Committed string `json:"committed,omitempty"`
}

// ID is the same for equal snapshots.
func (s Snapshot) ID() string {
	encoded, _ := json.Marshal(s) // plain data cannot fail
	return plain.Digest(string(encoded))
}

// Snapshot looks at all files that git does not ignore. Where git cannot answer, it walks the folder.
func (t Tree) Snapshot(ctx context.Context) Snapshot {
	s := Snapshot{Files: map[string]Entry{}, contents: map[string][]byte{}}
	var err error
	s.Commit, err = t.status(ctx, "", s.Files)
	if err != nil {
		names, _ := t.walk(ctx)
		for _, name := range names {
			s.Files[name] = Entry{}
		}
	}
	room := maxReadBytes
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		entry := s.Files[name]
		if entry.ID == "" && !t.skips(name) {
			var content []byte
			entry.ID, content = identify(t.Path(name), room > 0 && len(s.contents) < maxReadFiles)
			if content != nil {
				s.contents[name] = content
				room -= len(content)
			}
		}
		s.Files[name] = entry
		if t.skips(name) || Same(entry.ID, entry.Committed) {
			delete(s.Files, name)
		}
	}
	return s
}

// status adds an entry for each file that git sees as changed, also in submodules, and returns HEAD's commit.
func (t Tree) status(ctx context.Context, prefix string, files map[string]Entry) (commit string, err error) {
	if !t.inGit {
		return "", errNoRepository
	}
	// Git must not look into a submodule itself, whose settings could name a program.
	lines, err := t.WithoutFilters(ctx).list(ctx, "status", "-z", "--porcelain=v2", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
	for _, line := range lines {
		switch line[0] {
		case '#':
			if id, found := strings.CutPrefix(line, "# branch.oid "); found && id != "(initial)" {
				commit = id
			}
		case '1':
			fields := strings.SplitN(line, " ", 9)
			files[prefix+fields[8]] = Entry{Committed: blobID(fields[6])}
		case 'u':
			fields := strings.SplitN(line, " ", 11)
			files[prefix+fields[10]] = Entry{Committed: blobID(fields[8])}
		case '?':
			// A name that ends in a slash is a repository of its own, such as another agent's worktree.
			if name := prefix + line[2:]; !strings.HasSuffix(name, "/") {
				files[name] = Entry{Committed: files[name].Committed}
			}
		}
	}
	for _, name := range t.submodules() {
		inner, _ := Tree{Root: t.Path(name), inGit: true}.status(ctx, prefix+name+"/", files)
		if entry, moved := files[prefix+name]; moved {
			files[prefix+name] = Entry{ID: inner, Committed: entry.Committed}
		}
	}
	return commit, err
}

// submodules names those that are checked out.
func (t Tree) submodules() []string {
	settings, _ := safefile.ReadSmall(t.Path(".gitmodules"), 1<<20)
	var names []string
	for line := range strings.Lines(string(settings)) {
		key, value, _ := strings.Cut(line, "=")
		name := strings.TrimSpace(value)
		isBelow := filepath.IsLocal(name) && filepath.Clean(name) != "."
		if strings.TrimSpace(key) == "path" && isBelow && config.IsRepository(t.Path(name)) {
			names = append(names, name)
		}
	}
	return names
}

// blobID is empty for the zeros that git prints where there is no file.
func blobID(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

// identify returns the name that git would give a file's content. A file with
// CRLF line ends has two names, since git may store it either way.
func identify(path string, mayRead bool) (id string, content []byte) {
	info, err := os.Lstat(path)
	if err != nil || info.IsDir() {
		return "", nil
	}
	if target, err := os.Readlink(path); err == nil {
		return hashBlob([]byte(target)), nil
	}
	if mayRead {
		content, err = safefile.ReadSmall(path, maxFileBytes)
	}
	if !mayRead || err != nil {
		return fmt.Sprintf("(%d %d)", info.Size(), info.ModTime().UnixNano()), nil
	}
	id = hashBlob(content)
	if crlf := []byte("\r\n"); bytes.Contains(content, crlf) {
		id += "-" + hashBlob(bytes.ReplaceAll(content, crlf, []byte("\n")))
	}
	return id, content
}

func hashBlob(content []byte) string {
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00%s", len(content), content)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Same reports whether two IDs name one content.
func Same(a, b string) bool {
	if a == "" || b == "" {
		return a == b
	}
	return strings.Contains(a, b) || strings.Contains(b, a)
}
