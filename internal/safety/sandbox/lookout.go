//go:build linux || darwin

package sandbox

import (
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/devinify/devinify/internal/base/safefile"
)

// A mount covers one file, not its name. When an editor or git replaces that file
// from outside, the new one lies open. A lookout notices, so that the command can be ended.
// It also notices a credential that arrives in a .env which had none. It is safe for concurrent use.
type lookout struct {
	jail    *jail
	covered map[string]*os.File // held open, so that no new file can get the same inode
	found   atomic.Pointer[string]
}

func newLookout(j *jail) *lookout {
	l := &lookout{jail: j, covered: map[string]*os.File{}}
	for path, r := range j.rules {
		isCover := r.access != writable && !r.access.conceals() && j.visible(filepath.Dir(path))
		if isCover && !j.byName {
			if file := hold(path); file != nil {
				l.covered[path] = file
			}
		}
	}
	return l
}

// folders lists where a change is worth a look.
func (l *lookout) folders() map[string]bool {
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
	if found := l.found.Load(); found != nil {
		return *found
	}
	found := l.look()
	if found != "" {
		l.found.Store(&found)
	}
	return found
}

func (l *lookout) look() string {
	for path, file := range l.covered {
		held, _ := file.Stat()
		if now, err := os.Lstat(path); err == nil && !os.SameFile(held, now) {
			return l.jail.relative(path) + " was replaced from outside, and the sandbox cannot cover the new file"
		}
	}
	for path, before := range l.jail.openEnv {
		if now, err := os.Stat(path); err == nil && safefile.StampOf(now) != before {
			content, _ := readSettings(path)
			if _, names := maskEnv(path, content); len(names) > 0 {
				return l.jail.relative(path) + " has gained a credential, which the sandbox can hide only from a new command"
			}
		}
	}
	return ""
}
