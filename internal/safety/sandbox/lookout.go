//go:build linux || darwin

package sandbox

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/devinify/devinify/internal/base/safefile"
)

// A mount covers one file, not its name. When an editor or git replaces that file
// from outside, the new one lies open. A lookout notices, so that the command can be ended.
// It also notices a credential that arrives in a .env which had none. It is safe for concurrent use.
type lookout struct {
	jail    *jail
	covered map[string]heldFile

	looking sync.Mutex
	found   string
}

// A heldFile stays open, so that no new file can get the same inode.
type heldFile struct {
	file *os.File
	info os.FileInfo
}

func newLookout(j *jail) *lookout {
	l := &lookout{jail: j, covered: map[string]heldFile{}}
	for path, r := range j.rules {
		isCover := r.access != writable && !r.access.conceals() && j.visible(filepath.Dir(path))
		if isCover && !j.byName {
			file := hold(path)
			if info, err := file.Stat(); err == nil {
				l.covered[path] = heldFile{file, info}
			}
		}
	}
	return l
}

// folders lists where a change is worth a look.
func (l *lookout) folders() map[string]bool {
	l.looking.Lock()
	defer l.looking.Unlock()
	folders := map[string]bool{}
	for path := range l.covered {
		folders[filepath.Dir(path)] = true
	}
	for path := range l.jail.openEnv {
		folders[filepath.Dir(path)] = true
	}
	return folders
}

// breach says what lies open, or has done so. It is empty if all is well.
func (l *lookout) breach() string {
	l.looking.Lock()
	defer l.looking.Unlock()
	if l.found == "" {
		l.found = l.look()
	}
	return l.found
}

func (l *lookout) look() string {
	for path, file := range l.covered {
		if now, err := os.Lstat(path); err == nil && !os.SameFile(file.info, now) {
			return l.jail.relative(path) + " was replaced from outside"
		}
	}
	repo := l.jail.repo
	for path, before := range l.jail.openEnv {
		now, err := os.Stat(path)
		if err != nil || safefile.StampOf(now) == before {
			continue
		}
		content, _ := readSettings(path)
		if _, names := maskEnv(path, content); len(names) > 0 {
			// A switch of branch writes its files first, and the index that has their content last.
			if safefile.Exists(filepath.Join(repo.gitDir, "index.lock")) {
				continue
			}
			if !hasContent(repo.read("index"), content) {
				return l.jail.relative(path) + " has gained a credential"
			}
		}
		l.jail.openEnv[path] = safefile.StampOf(now)
	}
	return ""
}
