//go:build linux || darwin

package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/safety/sandbox/review"
)

const (
	supervisorName = "devinify-sandbox"

	interruptGrace = 2 * time.Second  // for a command to tidy up after Ctrl-C
	finishTimeout  = 15 * time.Second // for a supervisor whose command has been killed

	// A command that keeps making a refused change is trying to outrun the watcher.
	maxRefusals = 20
)

// canSupervise keeps a program that never calls ServeIfAsked from starting itself for ever.
var canSupervise bool

// ServeIfAsked does a helper's work and exits, if this process was started as one.
func ServeIfAsked() {
	canSupervise = true
	if len(os.Args) < 3 {
		return
	}
	var err error
	var code int
	switch os.Args[0] {
	case supervisorName:
		code, err = supervise(os.Args[1], os.Args[2:])
	case lastStepName:
		code, err = 127, lastStep(os.Args[1], os.Args[2:])
	default:
		return
	}
	if err != nil {
		note("%v", err)
	}
	os.Exit(code)
}

func supervisorCommand(ctx context.Context, req request, argv []string) (*exec.Cmd, error) {
	if !canSupervise {
		return nil, errors.New("this program cannot run the sandbox, because it does not call helper.ServeIfAsked")
	}
	encoded, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	cmd := proc.Command(ctx, selfPath())
	cmd.Args = slices.Concat([]string{supervisorName, string(encoded)}, argv)
	cmd.Env, cmd.WaitDelay = os.Environ(), finishTimeout
	return cmd, nil
}

// withholdDescriptors keeps from the command what this process's own parent left open, which may be
// a socket or a file outside. One that the command names, as in `diff <(a) <(b)`, is meant for it.
func withholdDescriptors(argv []string) {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		named := slices.ContainsFunc(argv, func(arg string) bool { return strings.HasSuffix(arg, "/fd/"+entry.Name()) })
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 && !named {
			syscall.CloseOnExec(fd)
		}
	}
}

func canWrite(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }

// A supervisor sees one command through.
type supervisor struct {
	request
	layout   *layout
	review   *review.Review
	pinned   []pinnedFile
	refusals []review.Refusal
	notes    sync.WaitGroup

	compared      int      // how many of the refusals have been compared with git's index
	marked        sync.Map // the paths that git was told to leave alone while the command ran
	updatingIndex sync.Mutex
}

func supervise(encoded string, argv []string) (code int, err error) {
	// Bubblewrap dies with the thread that started it.
	runtime.LockOSThread()
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	s := &supervisor{}
	if err := json.Unmarshal([]byte(encoded), &s.request); err != nil {
		return 1, err
	}
	if err := s.prepare(); err != nil {
		return 1, err
	}
	defer s.review.Close()
	command, err := confine(s.layout, s.request, argv)
	if err != nil {
		return 1, err
	}
	var output relay
	if err := output.attach(command.cmd); err != nil {
		return 1, err
	}
	if s.NameHidden {
		s.layout.noteHiddenValues()
	}
	if err := command.start(); err != nil {
		return 1, err
	}
	s.watch(command, signals)
	s.review.Finish()
	return s.conclude(proc.ExitCode(command.cmd.ProcessState), &output), nil
}

func (s *supervisor) prepare() error {
	l, err := layOut(s.request)
	if err != nil {
		return err
	}
	s.layout = l
	judge := &review.Judge{
		Project: l.project, Paths: l.paths, GitHooks: l.repo.hooks,
		Writable: func(path string) bool { return l.accessTo(path) == writable || l.accessTo(path) == reviewed },
	}
	// What other commands planted is undone first, so that it does not shape the layout.
	var undone []review.Refusal
	s.review, undone, err = review.Open(l.dirs.review, judge, func(r *review.Review) error {
		l.protectFiles()
		if err := l.startReview(r); err != nil {
			return err
		}
		s.pinned = l.pinnedFiles()
		r.BeforeUndo = l.repo.stopCommits
		return l.steerGit(s.pinned, r.Dir)
	})
	for _, refusal := range undone {
		l.noteRefusal(refusal)
	}
	return err
}

// watch returns once all the command's processes have ended.
func (s *supervisor) watch(command *confined, signals <-chan os.Signal) {
	ended := make(chan struct{})
	go func() {
		command.wait()
		close(ended)
	}()
	watcher := newFolderWatcher()
	defer watcher.stop()
	var graceOver <-chan time.Time
	for {
		s.check(watcher)
		if len(s.refusals) > maxRefusals {
			command.kill()
		}
		select {
		case <-ended:
			return
		case <-watcher.changed:
		case <-watcher.ticks:
			s.protectUsersCommits()
		case <-graceOver:
			command.kill()
		case received := <-signals:
			command.signal(received.(syscall.Signal))
			if graceOver == nil {
				graceOver = time.After(interruptGrace)
			}
		}
	}
}

func (s *supervisor) check(watcher *folderWatcher) {
	// A change in a folder that was not yet watched is found by looking again.
	for again := true; again; {
		again = watcher.add(s.review.Check())
	}
	for _, refusal := range s.review.Refusals() {
		s.refusals = append(s.refusals, refusal)
		// A reader that has stopped reading must not hold up the watcher.
		s.notes.Go(func() { s.layout.noteRefusal(refusal) })
	}
}

// conclude writes the notes, and returns the exit code. A command whose result was changed has failed.
func (s *supervisor) conclude(code int, output *relay) int {
	l := s.layout
	late := s.review.Refusals()
	s.refusals = append(s.refusals, late...)
	var outOfStep []string
	indexChanged := l.repo.indexChanged()
	if !s.Nested && (indexChanged || len(s.refusals) > 0) {
		outOfStep = l.outOfStep(s.pinned, s.refusals)
	}
	kept := make([]bool, len(outOfStep))
	for i, path := range outOfStep {
		kept[i] = s.keepOutOfCommits(path)
	}

	tail := output.finish()
	s.notes.Wait()
	for _, refusal := range late {
		l.noteRefusal(refusal)
	}
	for i, path := range outOfStep {
		if _, noted := s.marked.Load(path); !noted {
			l.noteOutOfStep(path, kept[i])
		}
	}
	wasSignalled := code > 128 && code < 160
	if code != 0 && !wasSignalled {
		s.explain(tail)
	}
	// Package managers turn hooks on in every install, and no build or test depends on that.
	refused := slices.ContainsFunc(s.refusals, func(r review.Refusal) bool { return r.Reason != review.EnablesHooks })
	if code == 0 && (refused || len(outOfStep) > 0) {
		return 1
	}
	return code
}

// protectUsersCommits does not wait for the command's end. If the user checks out a
// new hook while a server runs, their next commit must not record it as deleted.
func (s *supervisor) protectUsersCommits() {
	if s.Nested || len(s.refusals) == 0 {
		return
	}
	indexChanged := s.layout.repo.indexChanged()
	if !indexChanged && s.compared == len(s.refusals) {
		return
	}
	s.compared = len(s.refusals)
	for _, path := range s.layout.outOfStep(nil, s.refusals) {
		s.notes.Go(func() {
			if _, done := s.marked.LoadOrStore(path, true); done {
				return
			}
			if s.keepOutOfCommits(path) {
				s.layout.noteOutOfStep(path, true)
			} else {
				s.marked.Delete(path) // another git may hold the index
			}
		})
	}
}

// keepOutOfCommits reports whether git still tracks a file, and now leaves it alone.
// This git is confined too, since it may run a filter that is in the project.
func (s *supervisor) keepOutOfCommits(path string) bool {
	s.updatingIndex.Lock()
	defer s.updatingIndex.Unlock()
	req := s.request
	req.Dir, req.Nested = req.Root, true
	cmd, err := supervisorCommand(context.Background(), req, []string{"git", "update-index", "--skip-worktree", "--", path})
	return err == nil && proc.Run(cmd) == nil
}

func (s *supervisor) explain(output string) {
	causes := s.layout.causes(output, s.Dir)
	if len(causes) > 0 {
		note("the sandbox is the likely cause of this failure: %s", strings.Join(causes, "; "))
	} else if isTerminal(os.Stderr) {
		note("the command failed. If it works outside, `devinify sandbox --help` says what it cannot reach")
	}
	if !s.NameHidden {
		s.layout.noteHiddenValues()
	}
}
