package safefile

import "os"

// Windows cannot rename a file that is held open.
const canHold = false

func hold(*os.File) *os.File { return nil }

func removeUnlessHeld(tree, string) {}
