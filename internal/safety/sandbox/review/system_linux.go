package review

import (
	"io/fs"
	"os"
	"path"
	"syscall"

	"golang.org/x/sys/unix"
)

func hasOtherNames(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && info.Mode().IsRegular() && stat.Nlink > 1
}

// exchange swaps two files of one folder in a single step.
func exchange(root *os.Root, a, b string) error {
	dir, err := openNow(root, path.Dir(a))
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Renameat2(int(dir.Fd()), path.Base(a), int(dir.Fd()), path.Base(b), unix.RENAME_EXCHANGE)
}
