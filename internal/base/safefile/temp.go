package safefile

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// New content waits in a temporary file beside its target. A process that is
// killed leaves that file behind, so each writer holds its own for as long as
// it needs it, and removes those in the same folder that nobody holds.
const (
	tempPrefix = ".devinify-"
	tempSuffix = ".tmp"
)

// What cannot be held, such as a link, counts as abandoned by its age.
const abandonedAfter = time.Hour

// createTemp makes the temporary file and holds it.
func (s *Staged) createTemp(perm fs.FileMode) (*os.File, error) {
	dir := filepath.Dir(s.target)
	if _, done := swept.LoadOrStore(filepath.Join(s.in.Name(), dir), true); !done {
		sweep(s.in, dir)
	}
	for {
		s.temp = filepath.Join(dir, tempPrefix+rand.Text()[:10]+tempSuffix)
		file, err := s.in.OpenFile(s.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return nil, err
		}
		s.held = hold(file)
		// Another process may have swept it away in the instant before it was held.
		if _, err := s.in.Stat(s.temp); !os.IsNotExist(err) {
			return file, nil
		}
		_, _ = file.Close(), s.held.Close()
	}
}

// swept has the folders that this process has cleared, so that many writes to one list it only once.
var swept sync.Map

// sweep removes what killed writers left in dir.
func sweep(in tree, dir string) {
	folder, err := in.OpenFile(dir, os.O_RDONLY, 0)
	if err != nil {
		return
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(-1)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), tempPrefix) || !strings.HasSuffix(entry.Name(), tempSuffix) {
			continue
		}
		name := filepath.Join(dir, entry.Name())
		if canHold && entry.Type().IsRegular() {
			removeUnlessHeld(in, name)
		} else if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = in.Remove(name)
		}
	}
}
