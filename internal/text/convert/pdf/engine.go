package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
)

const (
	maxMemoryPages = 1 << 30 / (64 << 10) // 1 GiB for each worker
	maxWorkers     = 4
	compileTimeout = 5 * time.Minute
)

var errCrashed = errors.New("it is damaged, or needs more than 1 GiB of memory")

// loadEngine loads PDFium from the cache, or compiles it into the cache.
func loadEngine() (pdfium.Pool, error) {
	dir, unlock := cacheDir()
	defer unlock()
	settings := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemoryPages).
		WithDebugInfoEnabled(false)
	if dir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(dir)
		if err != nil {
			return nil, err
		}
		settings = settings.WithCompilationCache(cache)
	}
	engine, err := webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal:      maxWorkers,
		RuntimeConfig: settings,
		FSConfig:      wazero.NewFSConfig(), // the default mounts the whole disk
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	if err != nil && dir != "" {
		_ = os.RemoveAll(dir) // a damaged cache would fail every time
		return nil, fmt.Errorf("the PDF engine did not load from %s; try again: %w", dir, err)
	}
	return engine, err
}

// cacheDir returns the first folder that holds the compiled engine or can take
// it, or "". A sandbox may allow only the temp folder. An empty folder is
// locked, so that several processes do not compile side by side.
func cacheDir() (dir string, unlock func()) {
	parents := []string{filepath.Join(os.TempDir(), "devinify-pdf-"+strconv.Itoa(os.Getuid()))}
	if cache, err := config.CachePath("pdf"); err == nil {
		parents = []string{cache, parents[0]}
	}
	for _, parent := range parents {
		// The cache holds machine code, so nobody else may write to it.
		if safefile.PrivateDir(parent) != nil {
			continue
		}
		dir = filepath.Join(parent, engineVersion())
		if isCompiled(dir) {
			return dir, func() {}
		}
		unlock, err := safefile.Lock(context.Background(), filepath.Join(parent, "lock"), compileTimeout)
		if err == nil && os.MkdirAll(dir, 0o700) == nil {
			return dir, unlock
		}
		if err == nil {
			unlock()
		}
	}
	return "", func() {}
}

func isCompiled(dir string) bool {
	files, _ := fs.Glob(os.DirFS(dir), "*/*")
	return slices.ContainsFunc(files, func(file string) bool { return filepath.Ext(file) != ".tmp" })
}

// engineVersion names the libraries that the compiled code depends on.
func engineVersion() string {
	parts := []string{runtime.GOARCH}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "github.com/klippa-app/go-pdfium" || module.Path == "github.com/tetratelabs/wazero" {
				parts = append(parts, module.Version)
			}
		}
	}
	return strings.Join(parts, "-")
}
