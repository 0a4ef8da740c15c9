package tool

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// A workspace is the files that a model may touch: those of the project, less the secret and the protected.
type workspace struct {
	root  *os.Root
	paths *protect.Paths
}

func openWorkspace(project *config.Project) (workspace, error) {
	paths := protect.For(project)
	root, err := os.OpenRoot(paths.Root)
	return workspace{root, paths}, err
}

// nowhere is an error if the root is / or the home folder, where some hosts start their servers.
func (w workspace) nowhere() error {
	if root := w.paths.Root; filepath.Dir(root) == root || safefile.Within(root, w.paths.Home) {
		return fmt.Errorf("files are out of reach, because %s is not a project: start devinify in a project's folder", root)
	}
	return nil
}

// name turns a model's path into one below the root that has no links in it.
// It leads to a regular file, a folder or nothing: a named pipe could block for ever.
func (w workspace) name(path string, write bool) (string, error) {
	if err := w.nowhere(); err != nil {
		return "", err
	}
	resolved, err := safefile.ResolveInside(w.paths.Root, path)
	switch {
	case err != nil:
		return "", err
	case w.paths.Secret(path) || w.paths.Secret(resolved):
		return "", fmt.Errorf("%s may hold secrets, so only the user reads or changes it", path)
	case write && (w.paths.Protected(path) || w.paths.Protected(resolved)):
		return "", fmt.Errorf("%s is protected, because it can run programs or loosen the guard. "+
			"Ask the user to change it", path)
	}
	if info, err := os.Stat(resolved); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	return filepath.Rel(w.paths.Root, resolved)
}

// check is name for those who open the file themselves.
func (w workspace) check(path string, write bool) error {
	_, err := w.name(path, write)
	return err
}

// open opens a file, and not a folder.
func (w workspace) open(path string) (*os.File, error) {
	name, err := w.name(path, false)
	if err != nil {
		return nil, err
	}
	if safefile.IsDir(filepath.Join(w.paths.Root, name)) {
		return nil, fmt.Errorf("%s is a folder", path)
	}
	file, err := w.root.Open(name)
	return file, describeMissing(path, err)
}

func (w workspace) write(path string, data []byte) error {
	name, err := w.name(path, true)
	if err != nil {
		return err
	}
	return safefile.WriteIn(w.root, name, data, 0o666)
}

// describeMissing names the model's own path in place of the system call.
func describeMissing(path string, err error) error {
	if os.IsNotExist(err) {
		return fmt.Errorf("%s: %w", path, os.ErrNotExist)
	}
	return err
}
