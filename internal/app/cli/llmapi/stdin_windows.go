package llmapi

import "os"

// isDrained is not known on Windows, where a needless note does less harm than a missing one.
func isDrained(*os.File) bool { return false }
