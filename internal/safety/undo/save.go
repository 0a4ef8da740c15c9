package undo

import (
	"archive/zip"
	"bufio"
	"cmp"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/worktree"
)

const (
	maxCompressed = 256 << 10 // a larger file is stored as it is, for speed
	minLeftToGit  = 1 << 20   // a smaller one is not worth two calls of git
	maxLeftToGit  = 1 << 30   // a larger one takes too long to compare
	maxCommand    = 200
)

// A File is a file, a folder or a link that can be saved.
type File struct {
	Name string // from the project's root, with forward slashes
	Info fs.FileInfo

	blob string // git's ID for its content, if it is left to git
}

// Files returns what is at and below a path in the project, without following links.
// It fails if any of that cannot be saved. A missing path has no files.
func (s *Store) Files(path string) ([]File, error) {
	var files []File
	err := filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		name, err := s.nameOf(path)
		if err != nil {
			return err
		}
		if entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return fmt.Errorf("%s is not a regular file", name)
		}
		if len(files) == MaxFiles {
			return errTooMany
		}
		info, err := entry.Info()
		files = append(files, File{Name: name, Info: info})
		return err
	})
	return files, err
}

var errTooMany = fmt.Errorf("there are more than %d files", MaxFiles)

// nameOf returns a path's name in an archive, or why it may not be in one.
func (s *Store) nameOf(path string) (string, error) {
	name, err := filepath.Rel(s.paths.Root, path)
	if err != nil || name == "." || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is not inside the project", path)
	}
	name = filepath.ToSlash(name)
	if s.paths.Secret(path) {
		return "", fmt.Errorf("%s holds credentials", name)
	}
	isHistory := protect.Inside(filepath.Join(s.paths.Root, config.HistoryDir), path)
	if isHistory || s.paths.Protected(path) || s.paths.HoldsProtected(path) {
		return "", fmt.Errorf("%s is protected", name)
	}
	return name, nil
}

// Save copies files ahead of a command. It saves all of them or none.
func (s *Store) Save(ctx context.Context, command string, files []File) error {
	path, err := s.save(ctx, command, files)
	if err != nil {
		return err
	}
	s.prune(filepath.Base(path))
	return nil
}

// save returns the archive's path.
func (s *Store) save(ctx context.Context, command string, files []File) (string, error) {
	files = slices.SortedFunc(slices.Values(files), func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	files = slices.CompactFunc(files, func(a, b File) bool { return a.Name == b.Name })
	if err := s.fitLimits(ctx, files); err != nil {
		return "", err
	}
	temp, err := s.createTemp()
	if err != nil {
		return "", err
	}
	defer os.Remove(temp.Name()) //nolint:errcheck // after the rename there is nothing to remove
	// There is no fsync: it would cost more than all the rest, on every command that edits a file.
	writeErr := s.writeArchive(ctx, temp, command, files)
	size, seekErr := temp.Seek(0, io.SeekCurrent)
	closeErr := temp.Close()
	if err := cmp.Or(writeErr, seekErr, closeErr); err != nil {
		return "", err
	}
	path := fmt.Sprintf("%s-%d%s", strings.TrimSuffix(temp.Name(), ".part"), size, extension)
	return path, os.Rename(temp.Name(), path)
}

func (s *Store) createTemp() (*os.File, error) {
	dir, err := s.folder.Make()
	if err != nil {
		return nil, err
	}
	// This fails on a file system with no modes, where the originals are as open as the copies.
	_ = os.Chmod(dir, 0o700)
	name := fmt.Sprintf("%s-%d.part", time.Now().UTC().Format("20060102T150405.000000000"), os.Getpid())
	return os.OpenFile(s.folder.Path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// fitLimits leaves large files to git, if that is what it takes to keep within the limits.
func (s *Store) fitLimits(ctx context.Context, files []File) error {
	if len(files) > MaxFiles {
		return errTooMany
	}
	var total int64
	for _, file := range files {
		total += file.Info.Size()
	}
	for i, file := range files {
		size := file.Info.Size()
		if total <= MaxBytes || size < minLeftToGit || size > maxLeftToGit {
			continue
		}
		files[i].blob = worktree.Blob(ctx, s.pathOf(file.Name))
		if files[i].blob != "" {
			total -= size
		}
	}
	if total > MaxBytes {
		return fmt.Errorf("the files are too large: %d MiB, where the limit is %d", (total+1<<20-1)>>20, MaxBytes>>20)
	}
	return nil
}

func (s *Store) pathOf(name string) string { return filepath.Join(s.paths.Root, name) }

func (s *Store) writeArchive(ctx context.Context, w io.Writer, command string, files []File) error {
	root, err := os.OpenRoot(s.paths.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	archive := zip.NewWriter(bufio.NewWriterSize(w, 64<<10))
	archive.RegisterCompressor(zip.Deflate, fastCompressor())
	if err := archive.SetComment(plain.Shorten(plain.OneLine(s.project.Redact(command)), maxCommand)); err != nil {
		return err
	}
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := writeEntry(archive, root, file); err != nil {
			return err
		}
	}
	return archive.Close()
}

// fastCompressor shares one compressor among an archive's entries, since it takes a megabyte to make one.
func fastCompressor() zip.Compressor {
	var shared *flate.Writer
	return func(w io.Writer) (io.WriteCloser, error) {
		var err error
		if shared == nil {
			shared, err = flate.NewWriter(w, flate.BestSpeed)
		} else {
			shared.Reset(w)
		}
		return shared, err
	}
}

func writeEntry(archive *zip.Writer, root *os.Root, file File) error {
	header := &zip.FileHeader{Name: file.Name, Comment: file.blob, Modified: file.Info.ModTime()}
	header.SetMode(file.Info.Mode())
	if file.Info.IsDir() {
		header.Name += "/"
	} else if file.Info.Size() <= maxCompressed {
		header.Method = zip.Deflate
	}
	w, err := archive.CreateHeader(header)
	if err != nil || file.Info.IsDir() || file.blob != "" {
		return err
	}
	content, err := openContent(root, file.Name, file.Info)
	if err != nil {
		return err
	}
	defer content.Close()
	// A log may grow without end while it is read.
	_, err = io.Copy(w, io.LimitReader(content, MaxBytes))
	return err
}

// openContent returns what an archive holds for a file, which for a link is its target.
func openContent(root *os.Root, name string, info fs.FileInfo) (io.ReadCloser, error) {
	if info.Mode()&fs.ModeSymlink == 0 {
		return root.Open(name)
	}
	target, err := root.Readlink(name)
	return io.NopCloser(strings.NewReader(target)), err
}
