// Package proc starts child processes that end together with all they started.
package proc

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A grandchild can hold a pipe open long after the child has gone.
const pipeGrace = 500 * time.Millisecond

// Command is exec.CommandContext for a child in a process group of its own.
// When ctx ends, the whole group is killed.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = ownGroup()
	cmd.Cancel = func() error { return KillGroup(cmd.Process.Pid) }
	cmd.WaitDelay = pipeGrace
	return cmd
}

// Start starts a Command whose group also ends if this process is killed.
func Start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	tether(cmd.Process.Pid)
	return nil
}

// Run Starts a Command and Waits for it.
func Run(cmd *exec.Cmd) error {
	if err := Start(cmd); err != nil {
		return err
	}
	return Wait(cmd)
}

// Wait waits for a started Command, then kills whatever it left running.
func Wait(cmd *exec.Cmd) error {
	err := cmd.Wait()
	killLeftovers(cmd.Process.Pid)
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// Detach makes cmd outlive this process and its terminal, as the leader of a new group.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = ownSession() }

// Shell returns the arguments that run a command line in this machine's shell.
func Shell(line string) []string { return FindShell().Argv(line) }

// Quote makes a line of words that every POSIX shell reads alike.
func Quote(words ...string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:"
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.Trim(word, safe) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
