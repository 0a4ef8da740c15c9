package safefile

import (
	"fmt"
	"os"
)

// PrivateDir makes a folder that only this user can enter, or checks that the
// one already there is such. In a shared place, another user may have made it first.
func PrivateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || !isPrivate(info)) {
		return fmt.Errorf("%s is not a folder of yours alone; remove it", dir)
	}
	return err
}
