package protect

import (
	"os"
	"path/filepath"
)

// Deep enough for packages/scope/name/.env, and shallow enough to run before every command.
const scanDepth = 3

// SecretsBelow finds the secret files in dir and up to three folders below it,
// leaving out dependencies and build output.
func (p *Paths) SecretsBelow(dir string) []string { return p.scan(dir, scanDepth, nil) }

func (p *Paths) scan(dir string, depth int, found []string) []string {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !entry.IsDir():
			if MayBeSecret(name) && p.Secret(filepath.Join(dir, name)) {
				found = append(found, filepath.Join(dir, name))
			}
		case depth > 0 && !isBulk(name):
			found = p.scan(filepath.Join(dir, name), depth-1, found)
		}
	}
	return found
}

func isBulk(folder string) bool {
	switch folder {
	case ".git", "node_modules", "vendor", "target", "venv", ".venv", ".env", "__pycache__", ".next", ".cache", "testdata":
		return true
	}
	return false
}
