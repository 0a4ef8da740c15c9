package safefile

import "io/fs"

// Stamp tells whether a file has changed, without its being read. Times are in Unix nanoseconds.
type Stamp struct {
	Mode     fs.FileMode
	Size     int64
	Modified int64

	// No program can set these. They are zero except on Linux and macOS.
	Changed int64
	Inode   uint64
}

// StampOf returns a file's stamp.
func StampOf(info fs.FileInfo) Stamp {
	stamp := Stamp{Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
	stamp.Changed, stamp.Inode = changeAndInode(info)
	return stamp
}
