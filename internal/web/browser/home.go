package browser

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/version"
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

func (h Home) dial() (net.Conn, error) { return net.Dial("unix", h.Socket()) }

// findHome makes the folder for a socket in the cache, unless that is missing, read-only or too deep.
func findHome() (Home, error) {
	cache, err := config.BrowserCacheDir()
	// A process in another network namespace has another localhost, so it is not shared. Nor is another version's.
	network, _ := os.Readlink("/proc/self/ns/net")
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(cache+network+version.Number+moduleVersion())))[:12]
	home := Home(filepath.Join(cache, name))
	// Requests carry cookies, so they must not go to a socket that another user made.
	usable := err == nil && len(home.Socket()) <= maxSocketPath && safefile.PrivateDir(cache) == nil
	if !usable || os.WriteFile(filepath.Join(cache, "probe"), nil, 0o600) != nil {
		return Home(filepath.Join(config.SocketDir(), name)), safefile.PrivateDir(config.SocketDir())
	}
	return home, nil
}

// moduleVersion tells apart the builds that no release has stamped.
func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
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
