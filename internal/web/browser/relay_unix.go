//go:build unix

package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/devinify/devinify/internal/base/fault"
)

// A sandbox hides the browser, the user's servers and a flow's variables. Whoever
// starts a confined check can pass it a relay: a socket over which `browse run`
// names a flow and gets the outcome, or asks for a variable that any flow may read.
// Each request brings a pipe for its reply, so that runs cannot be mixed up.

// relayVariable holds the number of the relay's descriptor.
const relayVariable = "DEVINIFY_FLOW_RELAY"

// RelayFlows has run replay the flows that cmd asks for, until stop is called. cmd must not have started.
func RelayFlows(ctx context.Context, cmd *exec.Cmd, run FlowRunner) (stop func(), err error) {
	// No other child may inherit the pair.
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "relay"), os.NewFile(uintptr(pair[1]), "relay")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		_ = theirs.Close()
		return nil, err
	}
	cmd.ExtraFiles = append(cmd.ExtraFiles, theirs)
	cmd.Env = append(cmd.Environ(), relayVariable+"="+strconv.Itoa(2+len(cmd.ExtraFiles)))

	ctx, cancel := context.WithCancel(ctx)
	go serveRelay(ctx, conn.(*net.UnixConn), run)
	return func() {
		cancel()
		_ = conn.Close()
		_ = theirs.Close()
	}, nil
}

func serveRelay(ctx context.Context, conn *net.UnixConn, run FlowRunner) {
	message, control := make([]byte, 8<<10), make([]byte, syscall.CmsgSpace(4))
	for {
		length, controlLength, _, _, err := conn.ReadMsgUnix(message, control)
		if err != nil {
			return
		}
		pipe := passedFile(control[:controlLength])
		if pipe == nil {
			continue
		}
		var request relayRequest
		_ = json.Unmarshal(message[:length], &request)
		action := Action{Verb: Run, Files: []string{request.Flow}, Timeout: request.Timeout}
		if strings.HasPrefix(request.Variable, VariablePrefix) {
			action = Action{Variable: request.Variable}
		}
		var reply Reply
		if reply.Answer.Text, err = run(ctx, action); err != nil {
			reply.Error, reply.Code = err.Error(), fault.Code(err)
		}
		_ = json.NewEncoder(pipe).Encode(reply)
		_ = pipe.Close()
	}
}

func passedFile(control []byte) (file *os.File) {
	messages, _ := syscall.ParseSocketControlMessage(control)
	for _, message := range messages {
		descriptors, _ := syscall.ParseUnixRights(&message)
		for _, descriptor := range descriptors {
			_ = file.Close() // only the last is wanted
			file = os.NewFile(uintptr(descriptor), "reply")
		}
	}
	return file
}

// hasRelay reports whether this process inherited a relay.
func hasRelay() bool {
	descriptor, err := strconv.Atoi(os.Getenv(relayVariable))
	if err != nil {
		return false
	}
	// A program in between may have closed it, and given the number to something else.
	kind, _ := syscall.GetsockoptInt(descriptor, syscall.SOL_SOCKET, syscall.SO_TYPE)
	return kind == syscall.SOCK_DGRAM
}

func askRelay(ctx context.Context, request relayRequest) (Answer, error) {
	descriptor, _ := strconv.Atoi(os.Getenv(relayVariable))
	message, _ := json.Marshal(request)
	from, to, err := os.Pipe()
	if err != nil {
		return Answer{}, err
	}
	defer from.Close()
	defer context.AfterFunc(ctx, func() { _ = from.Close() })()
	err = syscall.Sendmsg(descriptor, message, syscall.UnixRights(int(to.Fd())), nil, 0)
	_ = to.Close()
	var reply Reply
	if err := cmp.Or(err, json.NewDecoder(from).Decode(&reply)); err != nil {
		return Answer{}, fmt.Errorf("no answer came from outside the sandbox, where the flow was to run: %w", err)
	}
	return reply.Answer, reply.err()
}
