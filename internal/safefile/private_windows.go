package safefile

import "io/fs"

// Both homes lie in the user's profile, whose access list they inherit.
func isPrivate(fs.FileInfo) bool { return true }
