package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
)

// UserPath joins names below the user's own devinify configuration folder, which may not exist yet.
func UserPath(names ...string) (string, error) { return below(os.UserConfigDir, names) }

// CachePath joins names below the user's devinify cache folder, which may not exist yet.
func CachePath(names ...string) (string, error) { return below(os.UserCacheDir, names) }

func below(base func() (string, error), names []string) (string, error) {
	dir, err := base()
	if err != nil {
		return "", fmt.Errorf("no home folder to keep devinify's files in: %w", err)
	}
	return filepath.Join(dir, "devinify", filepath.Join(names...)), nil
}

// SandboxCache is the folder in store that holds the package caches of a project's confined commands.
func SandboxCache(store, root string) string {
	digest := sha256.Sum256([]byte(root))
	return filepath.Join(store, fmt.Sprintf("%.40s-%x", filepath.Base(root), digest[:6]))
}

// SandboxState is another of their folders. "tmp" and "var-tmp" are their /tmp and /var/tmp.
func SandboxState(store, root, name string) string {
	return filepath.Join(SandboxCache(store, root)+".state", name)
}

// BrowserCacheDir holds the background browser's socket and log.
func BrowserCacheDir() (string, error) { return CachePath("browser") }

// LoginsDir holds the browser's saved logins.
func LoginsDir() (string, error) { return UserPath("logins") }

// SocketDir takes the browser's socket when the cache folder cannot.
func SocketDir() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.TempDir(), "devinify")
	}
	// TMPDIR differs between a user's terminals and hosts, and may itself be too deep.
	return "/tmp/devinify-" + strconv.Itoa(os.Getuid())
}

// BrowserDirs lists the folders that may hold the browser's socket or saved
// cookies, which a sandbox must hide. They need not exist.
func BrowserDirs() []string {
	dirs := []string{SocketDir()}
	if cache, err := BrowserCacheDir(); err == nil {
		dirs = append(dirs, cache)
	}
	if logins, err := LoginsDir(); err == nil {
		dirs = append(dirs, logins)
	}
	return dirs
}
