//go:build linux || darwin

package protect

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
)

func TestRememberedListingsMissNoSecret(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a b/c/.env": "x"}
	for i := range worthSaving {
		files[fmt.Sprintf("d%d/file", i)] = ""
	}
	paths := For(config.At(testkit.Tree(t, files)))
	file := filepath.Join(t.TempDir(), "listings")
	time.Sleep(settleTime + 100*time.Millisecond)
	known := LoadListings(file)
	paths.Scan(paths.Root, known)
	known.Save()

	// As tar does, this puts the folder's time back.
	changed := filepath.Join(paths.Root, "d7")
	info, err := os.Stat(changed)
	testkit.Must(t, err)
	testkit.Write(t, filepath.Join(changed, "id_rsa"), "x")
	testkit.Must(t, os.Chtimes(changed, info.ModTime(), info.ModTime()))

	known = LoadListings(file)
	got, _, _ := paths.Scan(paths.Root, known)
	want := []string{filepath.Join(changed, "id_rsa"), filepath.Join(paths.Root, "a b/c/.env")}
	if !slices.Equal(got, want) || len(known.stored) < worthSaving {
		t.Errorf("got %q with %d folders remembered", got, len(known.stored))
	}
}
