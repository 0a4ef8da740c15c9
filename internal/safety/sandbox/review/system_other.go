//go:build !linux

package review

import (
	"errors"
	"io/fs"
	"os"
)

func hasOtherNames(fs.FileInfo) bool { return false }

func exchange(*os.Root, string, string) error { return errors.ErrUnsupported }
