package config

import (
	"fmt"
	"os"
	"path/filepath"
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
