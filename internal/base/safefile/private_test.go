//go:build unix

package safefile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPrivateDirRefusesWhatOthersCouldEnter(t *testing.T) {
	base := t.TempDir()
	ours, link := filepath.Join(base, "a", "ours"), filepath.Join(base, "link")
	if err := PrivateDir(ours); err != nil {
		t.Fatal(err)
	}
	if os.Symlink(ours, link) != nil || PrivateDir(link) == nil {
		t.Error("a link passed")
	}
	if os.Chmod(ours, 0o755) != nil || PrivateDir(ours) == nil {
		t.Error("an open folder passed")
	}
}
