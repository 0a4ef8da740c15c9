package protect

import (
	"path/filepath"
	"strings"
)

// A scan runs before every confined command, so in a vast tree it stops going deeper once it is past both limits.
const (
	scanDepth   = 3
	scanFolders = 10_000
)

// Scan finds the secret files and the sockets below dir, level by level, leaving out dependencies and build output.
// It also says how many folders it looked at. known may be nil.
func (p *Paths) Scan(dir string, known *Listings) (secrets, sockets []string, folders int) {
	level := []string{dir}
	for depth := 0; len(level) > 0; depth++ {
		var next []string
		for _, dir := range level {
			if depth > scanDepth && folders >= scanFolders {
				return secrets, sockets, folders
			}
			folders++
			for entry := range strings.SplitSeq(string(known.read(dir)), "/") {
				if entry == "" {
					continue
				}
				switch path := filepath.Join(dir, entry[1:]); {
				case entry[0] == folderEntry:
					next = append(next, path)
				case entry[0] == socketEntry:
					sockets = append(sockets, path)
				case p.Secret(path):
					secrets = append(secrets, path)
				}
			}
		}
		level = next
	}
	return secrets, sockets, folders
}

func isBulk(folder string) bool {
	switch folder {
	case ".git", "node_modules", "site-packages", "vendor", "target", "venv", ".venv", ".env",
		"__pycache__", ".next", ".cache", "testdata":
		return true
	}
	return false
}
