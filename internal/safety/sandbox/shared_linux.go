package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
)

// Commands that share a sandbox see each other's processes, as they would in one terminal. In that
// sandbox this program runs as a server, and starts each command that a supervisor sends it.
// A supervisor sends its three streams, then a launch, then any signals. The answer is the exit code.

const serveArgument = "--serve-shared-sandbox"

type launch struct {
	Argv, Env []string
	Dir       string
}

// socket is in a folder that no confined command can reach.
func (s setup) socket() string {
	return filepath.Join(config.SocketDir(), filepath.Base(s.cache())+".sock")
}

func (s *Sandbox) startShared(ctx context.Context, spec Spec) (end func(), err error) {
	spec.Argv = []string{selfPath(), serveArgument}
	cmd, err := s.Command(ctx, spec)
	if err != nil {
		return nil, err
	}
	socket, err := listen(s.setup.socket())
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	cmd.ExtraFiles = []*os.File{socket}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() {
		_ = os.Remove(s.setup.socket())
		_ = input.Close()
		_ = proc.Wait(cmd)
	}, proc.Start(cmd)
}

func listen(path string) (*os.File, error) {
	if err := safefile.PrivateDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	_ = os.Remove(path)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	listener.SetUnlinkOnClose(false)
	return listener.File()
}

// serve runs in the shared sandbox, until its standard input ends.
func serve() error {
	socket := os.NewFile(3, "socket")
	listener, err := net.FileListener(socket)
	if err != nil {
		return err
	}
	_ = socket.Close()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go serveCommand(conn.(*net.UnixConn))
	}
}

func serveCommand(conn *net.UnixConn) {
	defer conn.Close()
	streams, requests := receiveFiles(conn), json.NewDecoder(conn)
	var l launch
	if len(streams) != 3 || requests.Decode(&l) != nil {
		return
	}
	ctx, kill := context.WithCancel(context.Background())
	defer kill()
	// env finds the program on the command's own PATH.
	cmd := proc.Command(ctx, "/usr/bin/env", l.Argv...)
	cmd.Dir, cmd.Env = l.Dir, l.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams[0], streams[1], streams[2]
	if cmd.Start() != nil {
		return
	}
	go func() {
		for signal := syscall.Signal(0); requests.Decode(&signal) == nil; {
			_ = syscall.Kill(-cmd.Process.Pid, signal)
		}
		kill()
	}()
	_ = cmd.Wait()
	for _, output := range streams[1:] {
		discardLaterOutput(ctx, output)
	}
	for _, stream := range streams {
		_ = stream.Close()
	}
	_ = json.NewEncoder(conn).Encode(proc.ExitCode(cmd.ProcessState))
	<-ctx.Done()
}

func receiveFiles(conn *net.UnixConn) (files []*os.File) {
	control := make([]byte, syscall.CmsgSpace(3*4))
	_, length, _, _, _ := conn.ReadMsgUnix(make([]byte, 1), control)
	messages, _ := syscall.ParseSocketControlMessage(control[:max(length, 0)])
	for _, message := range messages {
		descriptors, _ := syscall.ParseUnixRights(&message)
		for _, descriptor := range descriptors {
			files = append(files, os.NewFile(uintptr(descriptor), "stream"))
		}
	}
	return files
}

// discardLaterOutput reads a pipe once its supervisor has gone, or a server would die of its next line of log.
func discardLaterOutput(supervised context.Context, output *os.File) {
	if isTerminal(output) {
		return
	}
	if pipe, err := os.Open(fmt.Sprint("/proc/self/fd/", output.Fd())); err == nil {
		context.AfterFunc(supervised, func() {
			_, _ = io.Copy(io.Discard, pipe)
			_ = pipe.Close()
		})
	}
}

// joined is a command in the shared sandbox.
type joined struct{ *net.UnixConn }

// join returns nil if no shared sandbox takes the command.
func join(j *jail, streams [3]*os.File) running {
	if !j.MayJoin || safefile.PrivateDir(config.SocketDir()) != nil {
		return nil
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: j.socket()})
	if err != nil {
		return nil
	}
	rights := syscall.UnixRights(int(streams[0].Fd()), int(streams[1].Fd()), int(streams[2].Fd()))
	// If either fails, wait finds the connection closed.
	_, _, _ = conn.WriteMsgUnix([]byte{0}, rights, nil)
	_ = json.NewEncoder(conn).Encode(launch{j.Argv, j.environ, j.Dir})
	return joined{conn}
}

func (c joined) signal(signal syscall.Signal) { _ = json.NewEncoder(c).Encode(signal) }

func (c joined) wait() (code int) {
	if json.NewDecoder(c).Decode(&code) != nil {
		note("the sandbox that this command shared with others has ended. Start it again")
		return 1
	}
	return code
}
