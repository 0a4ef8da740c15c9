//go:build linux || darwin

package sandbox

import (
	"cmp"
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
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/devinify/devinify/internal/base/helper"
	"github.com/devinify/devinify/internal/base/proc"
)

const (
	supervisorName = "devinify-sandbox"

	interruptGrace = 2 * time.Second  // for a command to tidy up after Ctrl-C
	finishTimeout  = 15 * time.Second // for a supervisor whose command has been killed
	lookInterval   = 100 * time.Millisecond
)

func init() { helper.Register(serveIfAsked) }

// canSupervise keeps a program that never calls helper.ServeIfAsked from starting itself for ever.
var canSupervise bool

func serveIfAsked() {
	canSupervise = true
	serveInside()
	if len(os.Args) > 2 && os.Args[0] == supervisorName {
		exit(supervise(os.Args[1], os.Args[2:]))
	}
}

func exit(code int, err error) {
	if err != nil {
		note("%v", err)
	}
	os.Exit(code)
}

func supervisorCommand(ctx context.Context, req request) (*exec.Cmd, error) {
	if !canSupervise {
		return nil, errors.New("this program cannot run the sandbox, because it does not call helper.ServeIfAsked")
	}
	encoded, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	cmd := proc.Command(ctx, selfPath())
	cmd.Args = slices.Concat([]string{supervisorName, string(encoded)}, req.Argv)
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

// supervise sees one command through, and returns its exit code.
func supervise(encoded string, argv []string) (int, error) {
	// Bubblewrap dies with the thread that started it.
	runtime.LockOSThread()
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	req := request{Spec: Spec{Argv: argv}}
	if err := json.Unmarshal([]byte(encoded), &req); err != nil {
		return 1, err
	}
	j, err := newJail(req, runtime.GOOS == "darwin")
	if err != nil {
		return 1, err
	}
	defer func() { _ = os.RemoveAll(j.repo.scratch) }()
	look := newLookout(j)
	output := relay{withhold: func() bool { return look.breach() != "" }}
	streams, err := output.openAll()
	if err != nil {
		return 1, err
	}
	if !j.Quiet {
		j.noteHiddenValues()
	}
	command, err := start(j, streams)
	if err != nil {
		return 1, err
	}
	code := await(command, look, signals)
	tail := output.finish()
	if breach := look.breach(); breach != "" {
		note("the command was ended, because %s. The file stays as it is, but only a new command can be kept from it", breach)
		j.noteChanges()
		return 1, nil
	}

	wasSignalled := code > 128 && code < 160
	if code != 0 && !wasSignalled {
		j.explain(tail, isTerminal(os.Stderr))
	}
	lostUpstream := code == 0 && noteUnsavedGitConfig(tail)
	if j.noteChanges() || lostUpstream {
		return cmp.Or(code, 1), nil
	}
	return code, nil
}

// running is a command that has started.
type running interface {
	wait() (code int)
	signal(syscall.Signal)
}

// await returns the command's exit code.
func await(command running, look *lookout, signals <-chan os.Signal) int {
	ended := make(chan int)
	go func() { ended <- command.wait() }()
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, syscall.SIGIO)
	for folder := range look.folders() {
		signalChanges(folder)
	}
	var graceOver <-chan time.Time
	for ticks := time.Tick(lookInterval); ; {
		select {
		case code := <-ended:
			return code
		case <-changed:
		case <-ticks:
		case <-graceOver:
			command.signal(syscall.SIGKILL)
		case received := <-signals:
			command.signal(received.(syscall.Signal))
			graceOver = cmp.Or(graceOver, time.After(interruptGrace))
		}
		if look.breach() != "" {
			command.signal(syscall.SIGKILL)
		}
	}
}
