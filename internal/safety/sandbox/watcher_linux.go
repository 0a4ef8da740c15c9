package sandbox

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A folderWatcher says when something in a folder may have changed. It uses dnotify,
// because inotify has few instances for each user and takes milliseconds to close.
type folderWatcher struct {
	changed chan os.Signal
	ticks   <-chan time.Time // for what gives no event, such as a write through another hard link
	folders map[string]*os.File
}

const (
	pollInterval = 100 * time.Millisecond
	maxFolders   = 500

	// From <fcntl.h>.
	dnModify, dnCreate, dnDelete, dnRename, dnAttrib, dnMultishot = 0x2, 0x4, 0x8, 0x10, 0x20, 0x80000000
)

func newFolderWatcher() *folderWatcher {
	w := &folderWatcher{changed: make(chan os.Signal, 1), ticks: time.Tick(pollInterval), folders: map[string]*os.File{}}
	signal.Notify(w.changed, syscall.SIGIO)
	return w
}

// add reports whether any of the folders was not watched until now.
func (w *folderWatcher) add(paths []string) (added bool) {
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if w.isWatching(path) || len(w.folders) >= maxFolders {
			continue
		}
		folder, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		// Where this fails, the ticks remain.
		_, _, _ = unix.Syscall(unix.SYS_FCNTL, folder.Fd(), unix.F_NOTIFY, dnModify|dnCreate|dnDelete|dnRename|dnAttrib|dnMultishot)
		_ = w.folders[path].Close()
		w.folders[path] = folder
		added = true
	}
	return added
}

func (w *folderWatcher) isWatching(path string) bool {
	held, err := w.folders[path].Stat()
	if err != nil {
		return false
	}
	now, err := os.Lstat(path)
	return err == nil && os.SameFile(held, now)
}

func (w *folderWatcher) stop() {
	for _, folder := range w.folders {
		_ = folder.Close()
	}
}
