// Command bench times devinify beside its peers and prints every ratio.
//
//	go run ./bench            every area
//	go run ./bench init llm   some of them
//
// It builds the binaries and installs the peers by package name, then runs
// itself again with no network but loopback and with an empty home. Linux only.
package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// An area is one file of this folder: a part of the product, and the peers it is timed beside.
type area struct {
	peers []peer
	// prepare installs anything else that the area needs, while there is still a network.
	prepare func(*bench)
	run     func(*bench)
}

var areas = map[string]area{}

func main() {
	names := os.Args[1:]
	known := slices.Sorted(maps.Keys(areas))
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			fmt.Fprintf(os.Stderr, "bench: no area %q; there are: %s\n", name, strings.Join(known, ", "))
			os.Exit(2)
		}
	}
	step := prepareAndIsolate
	if os.Getenv(cacheVariable) != "" {
		step = measure
	}
	if !step(names) {
		os.Exit(1)
	}
}

func measure(names []string) bool {
	ok := true
	for _, name := range names {
		fmt.Printf("\n## %s\n\n| What | Ours | Beside | Ratio | Goal |\n|---|---|---|---|---|\n", name)
		ok = attempt(name, os.Getenv(cacheVariable), areas[name].run) && ok
	}
	return ok
}

// attempt runs one job with a bench of its own, and reports its failure.
func attempt(name, cache string, job func(*bench)) (ok bool) {
	b := &bench{cache: cache}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "bench: %s: %v\n", name, cause)
		}
	}()
	job(b)
	return true
}

// A bench is what an area works with.
type bench struct {
	cache    string // lasts between runs: holds our binaries and the peers
	cleanups []func()
}

// check ends the area if err is not nil.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

// must is check for a call that also returns a value.
func must[T any](value T, err error) T {
	check(err)
	return value
}

// later runs cleanup when the area ends, even if it fails.
func (b *bench) later(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

// tempDir makes a folder that is removed when the area ends.
func (b *bench) tempDir() string {
	dir := must(os.MkdirTemp("", "bench"))
	b.later(func() { _ = os.RemoveAll(dir) })
	return dir
}
