package pdf

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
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

// loadEngine loads PDFium from a cache, or compiles it into one. A sandbox may allow only the temp folder, or none.
func loadEngine() (pdfium.Pool, error) {
	own, _ := config.CachePath("pdf") // without a home there is the other
	dirs := []string{own, filepath.Join(os.TempDir(), "devinify-pdf-"+strconv.Itoa(os.Getuid()))}
	if safefile.IsDir(dirs[1]) { // the first has failed before, and may fail only after compiling
		slices.Reverse(dirs)
	}
	for _, dir := range dirs {
		// The cache holds machine code, so nobody else may write to it.
		if safefile.PrivateDir(dir) != nil {
			continue
		}
		if engine, err := loadFrom(dir); err == nil {
			return engine, nil
		}
		_ = os.RemoveAll(dir) // a damaged cache would fail every time
	}
	return startEngine(nil)
}

func loadFrom(dir string) (pdfium.Pool, error) {
	// The lock only keeps several processes from compiling side by side.
	if compiled, _ := fs.Glob(os.DirFS(dir), "wazero*/*"); compiled == nil {
		if unlock, err := safefile.Lock(context.Background(), filepath.Join(dir, "lock"), compileTimeout); err == nil {
			defer unlock()
		}
	}
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return nil, err
	}
	return startEngine(cache)
}

func startEngine(cache wazero.CompilationCache) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: maxWorkers,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxMemoryPages).
			WithDebugInfoEnabled(false).
			WithCompilationCache(cache),
		FSConfig: wazero.NewFSConfig(), // the default mounts the whole disk
		Stdout:   io.Discard,
		Stderr:   io.Discard,
	})
}
