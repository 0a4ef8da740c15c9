package undo

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/worktree"
)

// A Result says what Restore did.
type Result struct {
	Restored []string `json:"restored"` // the files that were missing or had changed
	Replaced []string `json:"replaced"` // what was in their place, which is now the newest copy
}

// Restore brings back a copy's files. First it saves whatever they replace.
func (s *Store) Restore(ctx context.Context, saved Copy) (Result, error) {
	result := Result{Restored: []string{}, Replaced: []string{}}
	archive, err := zip.OpenReader(saved.archive)
	if err != nil {
		return result, fmt.Errorf("the copy %s is damaged: %w", saved.archive, err)
	}
	defer archive.Close()
	root, err := os.OpenRoot(s.paths.Root)
	if err != nil {
		return result, err
	}
	defer root.Close()

	entries, replaced, err := s.plan(root, archive.File)
	if err != nil {
		return result, fmt.Errorf("nothing was restored: %w", err)
	}
	if len(replaced) > 0 {
		// Nothing is pruned here, so the copy that is being restored stays.
		if _, err := s.save(ctx, "devinify undo", replaced); err != nil {
			return result, fmt.Errorf("nothing was restored, because what is there now cannot be saved: %w. Move it away first", err)
		}
	}
	for _, file := range replaced {
		result.Replaced = append(result.Replaced, file.Name)
	}
	for _, entry := range entries {
		if err := s.restoreEntry(ctx, root, entry); err != nil {
			return result, fmt.Errorf("cannot restore %s: %w", entry.Name, err)
		}
		result.Restored = append(result.Restored, entry.Name)
	}
	return result, restoreFolderModes(root, entries)
}

func nameOfEntry(entry *zip.File) string { return path.Clean(entry.Name) }

// plan returns the entries that differ from the project, and the files that are in their way.
func (s *Store) plan(root *os.Root, all []*zip.File) (entries []*zip.File, replaced []File, err error) {
	var total uint64
	for _, entry := range all {
		total += min(entry.UncompressedSize64, MaxTotalBytes)
	}
	if len(all) > MaxFiles || total > 2*MaxBytes {
		return nil, nil, errors.New("the copy is larger than any that devinify saves")
	}
	previous := ""
	for _, entry := range all {
		name := nameOfEntry(entry)
		if name <= previous {
			return nil, nil, errors.New("the copy is damaged: its files are out of order")
		}
		previous = name
		if !filepath.IsLocal(name) {
			return nil, nil, fmt.Errorf("%s is not inside the project", name)
		}
		if _, err := s.nameOf(s.pathOf(name)); err != nil {
			return nil, nil, err
		}
		obstacle, info := firstNonFolder(root, name)
		if obstacle == name && isUnchanged(root, entry, info) {
			continue
		}
		entries = append(entries, entry)
		if info == nil {
			continue
		}
		files, err := s.Files(s.pathOf(obstacle))
		if err != nil {
			return nil, nil, err
		}
		replaced = append(replaced, files...)
	}
	return entries, replaced, nil
}

// firstNonFolder walks down to name, and stops early at a file or a link that stands where a folder should.
// The info is nil if nothing is there.
func firstNonFolder(root *os.Root, name string) (reached string, info fs.FileInfo) {
	for part := range strings.SplitSeq(name, "/") {
		reached = path.Join(reached, part)
		var err error
		info, err = root.Lstat(reached)
		if err != nil {
			return reached, nil
		}
		if !info.IsDir() {
			break
		}
	}
	return reached, info
}

func isUnchanged(root *os.Root, entry *zip.File, info fs.FileInfo) bool {
	switch {
	case info == nil || info.Mode().Type() != entry.Mode().Type():
		return false
	case info.IsDir():
		return true
	case info.Mode().IsRegular() && (info.Mode().Perm() != entry.Mode().Perm() || info.Size() != entry.FileInfo().Size()):
		return false
	}
	now := digest(openContent(root, nameOfEntry(entry), info))
	return now != "" && now == digest(entry.Open())
}

// digest returns a hash of content, or "" if it cannot be read.
func digest(content io.ReadCloser, err error) string {
	if err != nil {
		return ""
	}
	defer content.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return ""
	}
	return string(hash.Sum(nil))
}

func (s *Store) restoreEntry(ctx context.Context, root *os.Root, entry *zip.File) error {
	name := nameOfEntry(entry)
	// With no link left on the way, the name that was checked is the name that is written.
	obstacle, info := firstNonFolder(root, name)
	renameReplacesIt := obstacle == name && info != nil && !info.IsDir() && !entry.Mode().IsDir()
	if info != nil && !renameReplacesIt {
		if err := root.RemoveAll(obstacle); err != nil {
			return err
		}
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if entry.Mode().IsDir() {
		return root.Mkdir(name, 0o700)
	}
	temp := path.Join(path.Dir(name), ".devinify-undo-"+strconv.Itoa(os.Getpid()))
	defer root.Remove(temp) //nolint:errcheck // after the rename there is nothing to remove
	if err := s.extract(ctx, root, entry, temp); err != nil {
		return err
	}
	return root.Rename(temp, name)
}

func (s *Store) extract(ctx context.Context, root *os.Root, entry *zip.File, to string) error {
	if entry.Mode()&fs.ModeSymlink != 0 {
		var target strings.Builder
		if err := s.writeContent(ctx, &target, entry); err != nil {
			return err
		}
		return root.Symlink(target.String(), to)
	}
	file, err := root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	writeErr := s.writeContent(ctx, file, entry)
	closeErr := file.Close()
	if err := cmp.Or(writeErr, closeErr); err != nil {
		return err
	}
	return root.Chmod(to, entry.Mode().Perm())
}

func (s *Store) writeContent(ctx context.Context, w io.Writer, entry *zip.File) error {
	if entry.Comment != "" {
		if err := worktree.WriteBlob(ctx, w, filepath.Dir(s.pathOf(entry.Name)), entry.Comment); err != nil {
			return fmt.Errorf("it was too large to copy, and git no longer has it: %w", err)
		}
		return nil
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(w, content)
	return err
}

// restoreFolderModes comes last, since a folder's own mode may forbid writing in it.
func restoreFolderModes(root *os.Root, entries []*zip.File) error {
	for _, entry := range slices.Backward(entries) {
		if !entry.Mode().IsDir() {
			continue
		}
		if err := root.Chmod(nameOfEntry(entry), entry.Mode().Perm()); err != nil {
			return err
		}
	}
	return nil
}
