package browser

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
)

// macOS allows a socket's path 104 bytes, and Linux 108.
const maxSocketPath = 100

// Home is where one warm process keeps its files: their common path, less the
// extension, in a folder that only this user can enter.
type Home string

// File is the path of the home's file with this extension.
func (h Home) File(extension string) string { return string(h) + "." + extension }

func (h Home) dir() string { return filepath.Dir(string(h)) }

// Socket is the path that the warm process listens on.
func (h Home) Socket() string { return h.File("sock") }

// homes lists the places for a socket, best first: the cache folder may be
// missing, read-only or too deep.
func homes() []Home {
	cache, err := config.BrowserCacheDir()
	// A process in another network namespace has another localhost, so it is not shared.
	network, _ := os.Readlink("/proc/self/ns/net")
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(cache+network)))[:12]
	best, fallback := Home(filepath.Join(cache, name)), Home(filepath.Join(config.SocketDir(), name))
	if err != nil || len(best.Socket()) > maxSocketPath {
		return []Home{fallback}
	}
	return []Home{best, fallback}
}

// make creates the home's folder, and proves that it is private and can be written.
func (h Home) make() error {
	dir := h.dir()
	if err := safefile.PrivateDir(dir); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// kill ends a warm process that no longer answers. Its lock proves that the recorded id is still its own.
func (h Home) kill() {
	if unlock, err := safefile.Lock(context.Background(), h.File("lock"), 0); err == nil {
		unlock()
		return
	}
	recorded, _ := os.ReadFile(h.File("pid"))
	if pid, err := strconv.Atoi(string(recorded)); err == nil && pid > 1 {
		_ = proc.KillGroup(pid)
	}
}
