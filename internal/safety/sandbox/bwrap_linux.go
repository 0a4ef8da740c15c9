package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
)

const repairAdvice = "bubblewrap needs user namespaces: on Ubuntu, install apparmor-profiles and enable " +
	"bwrap-userns-restrict; a container must permit them"

// confinedMarker is a folder in the sandbox's own /dev. Outside, only root could make it.
const confinedMarker = "/dev/devinify-sandbox"

func isConfined() bool { return os.Getenv(confinedVariable) != "" && safefile.Exists(confinedMarker) }

func findProgram() (string, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("the sandbox needs bubblewrap, so nothing was run. Install it: `sudo apt-get install bubblewrap`, or the same with dnf or pacman")
	}
	return program, nil
}

// selfPath is this very program, even if its file has been upgraded or overwritten since it started.
func selfPath() string { return "/proc/self/exe" }

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

func runInForeground(cmd *exec.Cmd) error { return proc.Run(cmd) }

// An invocation is bwrap's arguments, and the files that they refer to by number.
type invocation struct {
	args  []string
	files []*os.File
	err   error
}

func (b *invocation) add(args ...string) { b.args = append(b.args, args...) }

// pass lets bwrap inherit a file under its own number. ExtraFiles would take the numbers of the caller's.
func (b *invocation) pass(file *os.File, err error) string {
	if err == nil {
		b.files = append(b.files, file)
		_, err = unix.FcntlInt(file.Fd(), unix.F_SETFD, 0)
	}
	b.err = cmp.Or(b.err, err)
	return strconv.Itoa(int(file.Fd()))
}

func memoryFile(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("devinify", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "data")
	_, err = file.WriteAt(content, 0)
	return file, err
}

// confined is a command in bubblewrap.
type confined struct {
	cmd   *exec.Cmd
	info  *os.File
	first atomic.Int64 // the sandbox's first process, which leads its session and takes all others with it
}

func start(j *jail, streams [3]*os.File) (running, error) {
	if command := join(j, streams); command != nil {
		return command, nil
	}
	abstractSockets := j.blockSockets()
	info, infoInput, err := os.Pipe()
	b := &invocation{args: []string{"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"}}
	b.add("--ro-bind", "/", "/", "--dev", "/dev", "--dir", confinedMarker, "--proc", "/proc")
	b.add("--chdir", j.Dir, "--info-fd", b.pass(infoInput, err))
	b.mount(j)
	if j.Network {
		b.add("--share-net")
	}
	scoped := j.Network && landlockVersion() >= landlockAbstract
	if filter := syscallFilter(j.Network && !scoped && abstractSockets); filter != nil {
		b.add("--seccomp", b.pass(memoryFile(filter)))
	}
	argv := j.Argv
	if scoped || argv[0] == selfPath() {
		argv = b.withLastStep(argv)
	}
	cmd := exec.Command(j.Program, slices.Concat(b.args, []string{"--"}, argv)...)
	cmd.Dir, cmd.Env = "/", j.environ
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams[0], streams[1], streams[2]
	// The sandbox's first process then becomes our child if bubblewrap ends before it.
	if err := cmp.Or(b.err, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	for _, file := range b.files {
		_ = file.Close()
	}
	leaveProcessGroup()
	return &confined{cmd: cmd, info: info}, nil
}

func (b *invocation) mount(j *jail) {
	j.shieldMountPoints()
	var sealed []string // empty folders that turn read-only once all is in place
	for _, r := range j.ordered() {
		switch {
		case r.access == writable:
			b.add("--bind", r.path, r.path)
		case r.access == replaced:
			b.add("--bind", r.source, r.path)
		case r.access == readable:
			b.add("--ro-bind", r.path, r.path)
		case r.access == rewritten:
			b.add("--ro-bind-data", b.pass(memoryFile(r.content)), r.path)
		case r.access == blocked && !safefile.IsDir(r.path):
			b.add("--ro-bind", os.DevNull, r.path)
		default:
			b.add("--tmpfs", r.path)
			sealed = append(sealed, r.path)
		}
	}
	for _, dir := range sealed {
		b.add("--remount-ro", dir)
	}
}

// shieldMountPoints keeps bubblewrap from making a path in a folder that earlier commands
// could write, where a link would lead it outside. The path is made in an empty folder instead.
func (j *jail) shieldMountPoints() {
	for _, r := range j.ordered() {
		above := j.ruleFor(filepath.Dir(r.path))
		if above.access != replaced {
			continue
		}
		name, _, isDeeper := strings.Cut(strings.TrimPrefix(r.path, above.path+"/"), "/")
		if isDeeper {
			j.set(filepath.Join(above.path, name), hidden)
		}
		mountPoint := filepath.Join(above.source, name)
		if info, err := os.Lstat(mountPoint); err == nil && info.Mode()&os.ModeSymlink != 0 {
			_ = os.Remove(mountPoint)
		}
	}
}

// leaveProcessGroup lets the supervisor write its notes when the caller kills the group, in which bubblewrap stays.
func leaveProcessGroup() {
	// A group's leader can leave it only for a group that exists.
	founder := exec.Command("/bin/sh", "-c", ":")
	founder.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if founder.Start() == nil {
		_ = syscall.Setpgid(0, founder.Process.Pid)
		go func() { _ = founder.Wait() }()
	}
}

// wait returns once every process of the sandbox has gone.
func (c *confined) wait() int {
	var info struct {
		First int `json:"child-pid"`
	}
	named := make(chan struct{})
	go func() {
		defer close(named)
		_ = json.NewDecoder(c.info).Decode(&info)
		c.first.Store(int64(info.First))
	}()
	_ = c.cmd.Wait()
	// If bubblewrap was killed before it named its child, that child never starts the command.
	select {
	case <-named:
	case <-time.After(time.Second):
	}
	first := int(c.first.Swap(0))
	// --die-with-parent takes hold only after the command has started, so it can miss an early death.
	if first != 0 {
		endChild(first)
	}
	return proc.ExitCode(c.cmd.ProcessState)
}

func endChild(pid int) {
	if reaped, err := syscall.Wait4(pid, nil, syscall.WNOHANG, nil); reaped == 0 && err == nil {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
			_, err = syscall.Wait4(pid, nil, 0, nil)
		}
	}
}

// signal reaches the command, which is in a session of its own.
func (c *confined) signal(signal syscall.Signal) {
	first := int(c.first.Load())
	if first == 0 || syscall.Kill(-first, signal) != nil {
		_ = c.cmd.Process.Kill()
	}
}
