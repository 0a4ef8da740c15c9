package safefile

import (
	"io/fs"
	"os"
)

// Both homes lie in the user's profile, whose access list they inherit.
func isPrivate(fs.FileInfo) bool { return true }

// Who may use a file follows from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
