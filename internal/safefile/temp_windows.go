package safefile

import (
	"os"
	"time"
)

// Windows cannot rename a file that is held open, so there age tells what is abandoned.
const abandonedAfter = time.Hour

func hold(*os.File) *os.File { return nil }

func removeIfAbandoned(in tree, name string) {
	if info, err := in.Stat(name); err == nil && time.Since(info.ModTime()) > abandonedAfter {
		_ = in.Remove(name)
	}
}
