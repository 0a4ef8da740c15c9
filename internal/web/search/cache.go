package search

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
)

const (
	cacheVersion    = 1
	cacheLifetime   = 4 * time.Hour
	cacheEntries    = 300
	cacheEntryBytes = 100 << 10
)

// cacheEntry is the path of one request's cached answer, or empty if there is
// no cache folder. The cache only saves time, so its failures are silent.
type cacheEntry string

type cachedAnswer struct {
	Version int      `json:"version"`
	Results []Result `json:"results"`
	Asked   int      `json:"asked"` // how many were wanted; the backend may have had fewer, or sent more
}

func cacheEntryFor(s *service, r request) cacheEntry {
	path, _ := config.CachePath("search", "answers", digest(s.name, s.base.String(), r.Query, r.Region, r.Time, r.Site)+".json")
	return cacheEntry(path)
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:12])
}

func isFresh(info fs.FileInfo) bool { return time.Since(info.ModTime()).Abs() < cacheLifetime }

// load returns the wanted results, or nil if the cache cannot give them all.
func (c cacheEntry) load(wanted int) []Result {
	if info, err := os.Stat(string(c)); err != nil || !isFresh(info) {
		return nil
	}
	var cached cachedAnswer
	data, err := os.ReadFile(string(c))
	if err != nil || json.Unmarshal(data, &cached) != nil || cached.Version != cacheVersion || wanted > max(cached.Asked, len(cached.Results)) {
		return nil
	}
	return cached.Results[:min(wanted, len(cached.Results))]
}

func (c cacheEntry) store(results []Result, asked int) {
	data, err := json.Marshal(cachedAnswer{cacheVersion, results, asked})
	if c == "" || err != nil || len(data) > cacheEntryBytes {
		return
	}
	// Writing over a file costs a sync, which a cache does not need.
	_ = os.Remove(string(c))
	if safefile.Write(string(c), data, 0o600) == nil {
		prune(filepath.Dir(string(c)))
	}
}

// prune waits until the folder is over its limit and then clears a third of it, so that it seldom has work.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	if len(entries) <= cacheEntries {
		return
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for newer, file := range files {
		if newer >= cacheEntries*2/3 || !isFresh(file) {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
