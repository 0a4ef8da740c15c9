//go:build !linux

package pdftext

import (
	"os"
	"runtime/metrics"
	"time"
)

// limitMemory ends this process soon after it passes the limit, which the system will not enforce here.
func limitMemory(limit uint64) {
	go func() {
		used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		for range time.Tick(10 * time.Millisecond) {
			if metrics.Read(used); used[0].Value.Uint64() > limit {
				os.Exit(1)
			}
		}
	}()
}
