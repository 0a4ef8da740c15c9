package safefile

import (
	"errors"
	"fmt"
	"os"
)

// ErrNotRegular means that a path is a folder, a pipe or a device, where a file was wanted.
var ErrNotRegular = errors.New("it is not a regular file")

// ErrTooLarge means that a file is past the size that its reader allows.
var ErrTooLarge = errors.New("it is too large")

// ReadSmall reads a regular file of at most limit bytes. It never opens a pipe, which could block for ever.
func ReadSmall(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot read %s: %w", path, ErrNotRegular)
	}
	if info.Size() > limit {
		return nil, fmt.Errorf("cannot read %s: %w; the limit is %d KiB", path, ErrTooLarge, limit>>10)
	}
	return os.ReadFile(path)
}
