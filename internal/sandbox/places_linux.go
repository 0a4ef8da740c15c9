package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/devinify/devinify/internal/proc"
)

// A mount needs something to stand on, so the place of a protected file that
// does not exist is held by an empty folder, which git does not see. To remove
// one would undo the mount in every sandbox that uses it. So each sandbox
// shares a lock on the project's folder, and the last to leave removes them.
type places struct {
	lock    *os.File
	folders []string // deepest first
	ended   *os.File // reads to its end once every process of the sandbox has gone
	janitor *exec.Cmd
}

// The janitor does release's work if this process is killed, or ends before the sandbox.
const janitorScript = `while read -r _; do :; done; flock -u 3; flock -xn 3 && rmdir -- "$@"`

const (
	lockPatience = 5 * time.Second
	endPatience  = 5 * time.Second
)

func lockPlaces(ctx context.Context, root string) (*places, error) {
	lock, err := os.Open(root)
	if err != nil {
		return nil, err
	}
	for start := time.Now(); errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK); {
		if time.Sleep(time.Millisecond); ctx.Err() != nil || time.Since(start) > lockPatience {
			_ = lock.Close()
			return nil, errors.Join(ctx.Err(), fmt.Errorf("another program holds a lock on %s", root))
		}
	}
	return &places{lock: lock}, nil
}

// hold makes the folders that a layout needs. The sandbox must keep the returned file open for as long as it lives.
func (p *places) hold(l *layout) (alive *os.File, err error) {
	if p.ended, alive, err = os.Pipe(); err != nil {
		return nil, err
	}
	missing := map[string]bool{}
	for _, r := range l.ordered() {
		if r.access != reserved && (r.access != writable || r.path == l.paths.Root) {
			continue
		}
		if info, err := os.Lstat(r.path); err != nil || isPlaceholder(info) {
			p.folders, missing[r.path] = append(p.folders, r.path), err != nil
		}
	}
	slices.Reverse(p.folders)
	p.startJanitor()
	for _, folder := range slices.Backward(p.folders) {
		if !missing[folder] {
			continue
		}
		switch err := os.Mkdir(folder, placeholderMode); {
		case errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrNotExist):
			// Nothing can be made here, by the command either.
			l.rules = slices.DeleteFunc(l.rules, func(r rule) bool { return r.path == folder })
		case err != nil && !errors.Is(err, fs.ErrExist):
			_ = alive.Close()
			return nil, err
		}
	}
	return alive, nil
}

func (p *places) startJanitor() {
	if len(p.folders) == 0 {
		return
	}
	janitor := exec.Command("/bin/sh", append([]string{"-c", janitorScript, "janitor"}, p.folders...)...)
	janitor.Dir, janitor.Env = "/", []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}
	janitor.Stdin, janitor.ExtraFiles = p.ended, []*os.File{p.lock}
	proc.Detach(janitor)
	// Without it, the next run removes what a killed one left.
	if janitor.Start() == nil {
		p.janitor = janitor
	}
}

// release removes the folders if the sandbox has ended and no other uses them.
func (p *places) release(ended bool) {
	defer p.lock.Close()
	defer p.ended.Close()
	if p.janitor != nil {
		defer func() { go func() { _ = p.janitor.Wait() }() }()
	}
	if !ended || !p.awaitEnd() {
		return
	}
	if p.janitor != nil {
		_ = proc.KillGroup(p.janitor.Process.Pid)
	}
	if errors.Is(syscall.Flock(int(p.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return
	}
	for _, folder := range p.folders {
		if errors.Is(syscall.Rmdir(folder), syscall.ENOTEMPTY) {
			// It has been put to use, so it is a placeholder no more.
			if info, err := os.Lstat(folder); err == nil && isPlaceholder(info) {
				_ = os.Chmod(folder, info.Mode().Perm())
			}
		}
	}
}

// awaitEnd waits for the sandbox's last process, which dies a moment after bubblewrap.
func (p *places) awaitEnd() bool {
	done := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, p.ended)
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(endPatience):
		return false
	}
}
