package sandbox

import (
	"os"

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

// makeFolders makes the project's own caches, /tmp, /var/tmp and ~/.config.
func (s setup) makeFolders() error {
	for _, dir := range []string{s.cache(), s.state("tmp"), s.state("var-tmp"), s.state("config")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}
