package binaries

import "os"

// Access lists decide on Windows, and the one sure way to read them is to try.
func writable(dir string) bool {
	probe, err := os.CreateTemp(dir, ".devinify-*.tmp")
	if err != nil {
		return false
	}
	_ = probe.Close()
	return os.Remove(probe.Name()) == nil
}
