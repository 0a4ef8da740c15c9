package webscraper

import (
	"runtime"
	"runtime/debug"
)

// ballast is counted by the collector, but it is never touched, so it takes no memory.
var ballast []byte

// collectLessOften stops a small heap from being collected every few megabytes,
// which is a fifth of the work for a long page or a crawl. A large heap grows as usual.
func collectLessOften() {
	// Making the ballast starts a collection, so it waits for the first, which most runs never reach.
	usual := debug.SetGCPercent(500)
	runtime.AddCleanup(new([32]byte), func(percent int) {
		ballast = make([]byte, 20<<20)
		runtime.KeepAlive(ballast)
		debug.SetGCPercent(percent)
	}, usual)
}
