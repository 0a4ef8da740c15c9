package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A command is a whole process to be timed. It must exit 0.
type command struct {
	label  string // the program's name by default
	argv   []string
	dir    string
	env    []string // added to the environment
	stdin  string
	want   string // must appear on stdout, so that a fast failure cannot win
	before func() // untimed, before each run
}

func (c command) name() string { return cmp.Or(c.label, filepath.Base(c.argv[0])) }

// An outcome is one run of a command.
type outcome struct {
	wall, cpu time.Duration
	stdout    string
}

func (c command) run() outcome {
	if c.before != nil {
		c.before()
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.dir, append(os.Environ(), c.env...), &stdout, &stderr
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if err != nil {
		check(fmt.Errorf("%s: %w\n%.2000s", c.name(), err, stderr.String()))
	}
	if !strings.Contains(stdout.String(), c.want) {
		check(fmt.Errorf("%s did not print %q:\n%.2000s", c.name(), c.want, stdout.String()))
	}
	return outcome{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), stdout.String()}
}

// peakMB runs the command once and returns its peak resident memory. GNU time
// stands between, because a direct child inherits this process's own peak.
func (c command) peakMB() float64 {
	report := must(os.CreateTemp("", "peak"))
	check(report.Close())
	defer func() { _ = os.Remove(report.Name()) }()
	c.label, c.argv = c.name(), append([]string{"time", "-f", "%M", "-o", report.Name()}, c.argv...)
	c.run()
	return must(strconv.ParseFloat(strings.TrimSpace(string(must(os.ReadFile(report.Name())))), 64)) / 1024
}

// medians returns each job's median time. After one run to warm up, the jobs
// take turns, so that a change in the machine's load falls on all alike.
func medians(runs int, jobs ...func() time.Duration) []time.Duration {
	times := make([][]time.Duration, len(jobs))
	for range runs + 1 {
		for i, job := range jobs {
			times[i] = append(times[i], job())
		}
	}
	middle := make([]time.Duration, len(jobs))
	for i, all := range times {
		middle[i] = slices.Sorted(slices.Values(all[1:]))[runs/2]
	}
	return middle
}

func (c command) wall() time.Duration { return c.run().wall }

// A rival is a command to be timed beside ours, and the goal for our time over its time.
type rival struct {
	command
	atMost float64 // 0 for no goal
}

// race times our command beside its rivals and prints a row for each.
func race(what string, runs int, ours command, rivals ...rival) {
	jobs := []func() time.Duration{ours.wall}
	for _, r := range rivals {
		jobs = append(jobs, r.wall)
	}
	times := medians(runs, jobs...)
	if len(rivals) == 0 {
		figure(what, milliseconds(times[0]), "")
	}
	for i, r := range rivals {
		compare(what, times[0], r.name(), times[i+1], r.atMost)
	}
}
