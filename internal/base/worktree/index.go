package worktree

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
)

// These ask the repository that is nearest to a folder, which may be one inside the project. They run no filter.

// TracksAny reports whether git tracks a file below folder. It fails outside a repository.
func TracksAny(ctx context.Context, folder string) (bool, error) {
	listing, err := Tree{Root: folder}.Git(ctx, "ls-files")
	return listing != "", err
}

// Ignores reports whether git ignores name in dir, and tracks nothing below it. A folder's name ends in a slash.
func Ignores(ctx context.Context, dir, name string) bool {
	_, err := Tree{Root: dir}.Git(ctx, "check-ignore", "-q", "./"+name)
	return err == nil
}

// Blobs returns the IDs under which git's index holds exactly the bytes of regular files. Names are from dir, with slashes.
func Blobs(ctx context.Context, dir string, names ...string) map[string]string {
	tree := Tree{Root: dir}
	blobs := map[string]string{}
	for batch := range slices.Chunk(names, MaxArguments) {
		entries, _ := tree.list(ctx, append([]string{"--literal-pathspecs", "ls-files", "-z", "--stage", "--"}, batch...)...)
		var tracked, staged []string
		for _, entry := range entries {
			details, name, _ := strings.Cut(entry, "\t")
			tracked = append(tracked, name)
			staged = append(staged, strings.Fields(details)[1])
		}
		if len(tracked) == 0 {
			continue
		}
		actual, _ := tree.Git(ctx, append([]string{"hash-object", "--no-filters", "--"}, tracked...)...)
		for i, id := range strings.Fields(actual) {
			if id == staged[i] {
				blobs[tracked[i]] = id
			}
		}
	}
	return blobs
}

// Blob is Blobs for one absolute path. It returns "" if git does not have the file.
func Blob(ctx context.Context, path string) string {
	dir, name := filepath.Split(path)
	return Blobs(ctx, dir, name)[name]
}

// WriteBlob copies a blob, from the repository that holds dir, to w.
func WriteBlob(ctx context.Context, w io.Writer, dir, id string) error {
	cmd := config.At(dir).Git(ctx, "cat-file", "blob", "--end-of-options", id)
	cmd.Env = append(cmd.Environ(), "GIT_NO_LAZY_FETCH=1")
	cmd.Stdout = w
	return cmd.Run()
}
