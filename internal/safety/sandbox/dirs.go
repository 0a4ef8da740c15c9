package sandbox

import (
	"os"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// storeFor returns the folder that holds every project's projectDirs. A confined command must not be able to write it.
func storeFor(root string) (string, error) {
	dir, err := config.CachePath("sandbox")
	if err == nil && !protect.Inside(root, protect.Real(dir)) && os.MkdirAll(dir, 0o700) == nil && canWrite(dir) {
		return protect.Real(dir), nil
	}
	dir = protect.Real(config.SocketDir() + "-sandbox")
	return dir, safefile.PrivateDir(dir)
}

// projectDirs last from one command to the next. Each project has its own, so that one cannot poison another's.
type projectDirs struct {
	cache   string
	temp    string
	varTemp string
	config  string // stands for ~/.config
	review  string // never shown to a command
}

func makeProjectDirs(store, root string) (projectDirs, error) {
	cache := config.SandboxCache(store, root)
	state := func(name string) string { return config.SandboxState(store, root, name) }
	dirs := projectDirs{cache: cache, temp: state("tmp"), varTemp: state("var-tmp"), config: state("config"), review: state("review")}
	for _, dir := range []string{dirs.cache, dirs.temp, dirs.varTemp, dirs.config, dirs.review} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return dirs, err
		}
	}
	return dirs, nil
}
