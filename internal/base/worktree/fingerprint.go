package worktree

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/devinify/devinify/internal/base/config"
)

// A hook takes fingerprints, so it reads only so much. Beyond that a file counts by its size and time.
const (
	maxReadFiles = 2000
	maxReadBytes = 32 << 20
)

// Fingerprint changes with the content of any file that git does not ignore, other than
// those named by the absolute paths in except. Staging and committing leave it as it is.
func (t Tree) Fingerprint(ctx context.Context, except []string) (string, error) {
	index, dirty, err := t.status(ctx)
	if err != nil {
		return "", err
	}
	skipped := map[string]bool{}
	for _, path := range except {
		skipped[t.Name(path)] = true
	}
	// A sum, because a file has another place in the order once it is committed.
	var sum uint64
	hash := fnv.New64a()
	var entry []byte
	add := func(name, content string) {
		if skipped[name] || strings.Contains(name, config.StateDirName+"/") {
			return
		}
		entry = append(append(entry[:0], content...), name...)
		hash.Reset()
		_, _ = hash.Write(entry)
		sum += hash.Sum64()
	}
	slices.Sort(dirty)
	room := int64(maxReadBytes)
	for i, name := range slices.Compact(dirty) {
		if i == maxReadFiles {
			room = -1
		}
		if content, exists := contentID(filepath.Join(t.Root, name), &room); exists {
			add(name, content)
		}
		skipped[name] = true
	}
	for line := range strings.SplitSeq(index, "\x00") {
		// MODE BLOB STAGE, a tab, and the name.
		if info, name, found := strings.Cut(line, "\t"); found {
			add(name, info[len("100644 "):len(info)-len(" 0")])
		}
	}
	return strconv.FormatUint(sum, 16), nil
}

// status returns git's index, and the names of the files that are not as it has them.
func (t Tree) status(ctx context.Context) (index string, dirty []string, err error) {
	if !t.inGit {
		dirty, err = t.Files(ctx)
		return "", dirty, err
	}
	var both errgroup.Group
	both.Go(func() (err error) {
		index, err = t.Git(ctx, "ls-files", "-z", "--stage")
		return err
	})
	both.Go(func() error {
		// A submodule's own settings could name a program for git to run.
		entries, err := t.withoutFilters(ctx).list(ctx, "status", "-z", "--porcelain", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
		for _, entry := range entries {
			if inWorkTree := entry[1]; inWorkTree != ' ' {
				dirty = append(dirty, entry[len("XY "):])
			}
		}
		return err
	})
	err = both.Wait()
	return index, dirty, err
}

// withoutFilters keeps git from starting the programs that it cleans files with, which may be the project's own scripts.
func (t Tree) withoutFilters(ctx context.Context) Tree {
	keys, _ := t.list(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	// The caller's environment may hold settings of this kind already.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, key := range keys {
		t.env = append(t.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
		count++
	}
	t.env = append(t.env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
	return t
}

// contentID is the name that git would give a file's content, while there is room to read it.
func contentID(path string, room *int64) (id string, exists bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", false
	}
	byTime := fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	if !info.Mode().IsRegular() || info.Size() > *room {
		return byTime, true
	}
	*room -= info.Size()
	file, err := os.Open(path)
	if err != nil {
		return byTime, true
	}
	defer file.Close()
	blob := sha1.New()
	fmt.Fprintf(blob, "blob %d\x00", info.Size())
	if _, err := io.Copy(blob, file); err != nil {
		return byTime, true
	}
	return hex.EncodeToString(blob.Sum(nil)), true
}
