//go:build !linux && !darwin

package safefile

import "io/fs"

func changeAndInode(fs.FileInfo) (int64, uint64) { return 0, 0 }
