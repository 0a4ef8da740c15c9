package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// storeFor returns the folder that holds what lasts from one command to the next.
// A confined command can write only its own project's part, so that one project cannot poison another's caches.
func storeFor(root string) (string, error) {
	dir, err := config.CachePath("sandbox")
	if err == nil && !protect.Inside(root, protect.Real(dir)) && os.MkdirAll(dir, 0o700) == nil && canWrite(dir) {
		return protect.Real(dir), nil
	}
	dir = protect.Real(config.SocketDir() + "-sandbox")
	return dir, safefile.PrivateDir(dir)
}

func (s setup) cache() string { return config.SandboxCache(s.Store, s.Root) }

func (s setup) state(name string) string { return config.SandboxState(s.Store, s.Root, name) }

// rootRecord is a link from a project's state to its root.
const rootRecord = "root"

// makeFolders makes the project's own caches, /tmp, /var/tmp and ~/.config.
func (s setup) makeFolders() error {
	for _, dir := range []string{s.cache(), s.state("tmp"), s.state("var-tmp"), s.state("config")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if isNew := os.Symlink(s.Root, s.state(rootRecord)) == nil; isNew {
		removeOrphans(s.Store)
	}
	return nil
}

// removeOrphans removes the caches of projects that are gone, or each worktree would leave its packages for good.
func removeOrphans(store string) {
	for _, state := range subfolders(store) {
		root, err := os.Readlink(filepath.Join(state, rootRecord))
		// The state is the one folder of a project's that its commands cannot write.
		if err == nil && state == config.SandboxState(store, root, "") && !safefile.Exists(root) {
			removeAll(config.SandboxCache(store, root))
			removeAll(state)
		}
	}
}

// removeAll also removes read-only folders, as Go's modules have.
func removeAll(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
