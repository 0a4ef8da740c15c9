package safefile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked means that another process held a lock for longer than the caller would wait.
var ErrLocked = errors.New("another process is using it")

const lockPoll = 2 * time.Millisecond

// Lock takes the lock file at path, making it and its folder if need be, and
// waits for it at most timeout. The system frees the lock if the holder dies.
func Lock(ctx context.Context, path string, timeout time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	held, err := lock.TryLock()
	if !held && err == nil {
		waiting, cancel := context.WithTimeoutCause(ctx, timeout, ErrLocked)
		defer cancel()
		if _, err = lock.TryLockContext(waiting, lockPoll); err != nil && waiting.Err() != nil {
			err = context.Cause(waiting)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
