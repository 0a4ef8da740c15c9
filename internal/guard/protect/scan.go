package protect

import (
	"os"
	"path/filepath"
)

// Deep enough for packages/scope/name/.env, and shallow enough to run before every command.
const scanDepth = 3

// Scan finds the secret files and the sockets in dir and up to three folders
// below it, leaving out dependencies and build output.
func (p *Paths) Scan(dir string) (secrets, sockets []string) {
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			switch name := entry.Name(); {
			case entry.IsDir():
				if depth < scanDepth && !isBulk(name) {
					visit(filepath.Join(dir, name), depth+1)
				}
			case entry.Type() == os.ModeSocket:
				sockets = append(sockets, filepath.Join(dir, name))
			case mayBeSecret(name) && p.Secret(filepath.Join(dir, name)):
				secrets = append(secrets, filepath.Join(dir, name))
			}
		}
	}
	visit(dir, 0)
	return secrets, sockets
}

func isBulk(folder string) bool {
	switch folder {
	case ".git", "node_modules", "vendor", "target", "venv", ".venv", ".env", "__pycache__", ".next", ".cache", "testdata":
		return true
	}
	return false
}
