package pdftext

import (
	"fmt"
	"os"
	"syscall"
)

// limitMemory lets this process grow by at most the given number of bytes.
func limitMemory(growth uint64) {
	statm, _ := os.ReadFile("/proc/self/statm")
	var other, dataPages uint64
	_, _ = fmt.Sscan(string(statm), &other, &other, &other, &other, &other, &dataPages)
	limit := dataPages*uint64(os.Getpagesize()) + growth
	// This fails only where a lower limit holds already.
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit})
}
