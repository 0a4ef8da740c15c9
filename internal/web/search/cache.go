package search

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
)

const (
	cacheVersion    = 1
	cacheLifetime   = 4 * time.Hour
	cacheEntries    = 300
	cacheEntryBytes = 100 << 10
)

// cacheEntry is the path of one request's cached answer, or empty if it is
// not to be cached. The cache only saves time, so its failures are silent.
type cacheEntry string

type cachedAnswer struct {
	Version int      `json:"version"`
	Results []Result `json:"results"`
	Asked   int      `json:"asked"` // how many were wanted; the backend may have had fewer, or sent more
}

func (b *backend) cacheEntry(query string) cacheEntry {
	// Brave's terms allow no storing of its results.
	if b.unusable != nil || b.options.NoCache || b.name == "brave" {
		return ""
	}
	name := fileName(b.name, b.base.String(), query, b.options.Region, b.options.Time, b.options.Site)
	path, _ := config.CachePath("search", "answers", name)
	return cacheEntry(path)
}

func fileName(parts ...string) string { return plain.Digest(strings.Join(parts, "\n")) + ".json" }

// load returns the wanted results, or nil if the cache cannot give them all.
func (c cacheEntry) load(wanted int) []Result {
	if info, err := os.Stat(string(c)); err != nil || time.Since(info.ModTime()).Abs() >= cacheLifetime {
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
	prune(filepath.Dir(string(c)))
	_ = safefile.Write(string(c), data, 0o600)
}

// prune empties a full cache. Few of its answers are fresh by then.
func prune(dir string) {
	if entries, _ := os.ReadDir(dir); len(entries) >= cacheEntries {
		_ = os.RemoveAll(dir)
	}
}
