//go:build unix

package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
)

// A sandbox hides the browser and its saved logins, so a confined check cannot
// replay a flow. Whoever starts the check can pass it a relay: a socket over
// which `browse run` names a flow, and gets the outcome and nothing else.
// Each request brings a pipe for its reply, so that runs cannot be mixed up.

// relayVariable holds the number of the relay's descriptor.
const relayVariable = "DEVINIFY_FLOW_RELAY"

type relayRequest struct {
	Flow    string // an absolute path
	Timeout time.Duration
}

// RelayFlows has run replay the flows that cmd asks for, until stop is called. cmd must not have started.
func RelayFlows(ctx context.Context, cmd *exec.Cmd, run func(context.Context, Action) (string, error)) (stop func(), err error) {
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

func serveRelay(ctx context.Context, conn *net.UnixConn, run func(context.Context, Action) (string, error)) {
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
		var reply Reply
		err = json.Unmarshal(message[:length], &request)
		if err == nil {
			reply.Answer.Text, err = run(ctx, Action{Verb: Run, Files: []string{request.Flow}, Timeout: request.Timeout})
		}
		if err != nil {
			reply.Error, reply.Code = err.Error(), fault.Code(err)
		}
		_ = json.NewEncoder(pipe).Encode(reply)
		_ = pipe.Close()
	}
}

func passedFile(control []byte) *os.File {
	messages, err := syscall.ParseSocketControlMessage(control)
	if err != nil || len(messages) == 0 {
		return nil
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) == 0 {
		return nil
	}
	for _, extra := range descriptors[1:] {
		_ = syscall.Close(extra)
	}
	return os.NewFile(uintptr(descriptors[0]), "reply")
}

// relay returns a function that runs a flow over the relay that this process inherited, or nil.
func relay() func(ctx context.Context, flow string, timeout time.Duration) (Answer, error) {
	descriptor, err := strconv.Atoi(os.Getenv(relayVariable))
	if err != nil {
		return nil
	}
	// A program in between may have closed it, and given the number to something else.
	if kind, err := syscall.GetsockoptInt(descriptor, syscall.SOL_SOCKET, syscall.SO_TYPE); err != nil || kind != syscall.SOCK_DGRAM {
		return nil
	}
	return func(ctx context.Context, flow string, timeout time.Duration) (Answer, error) {
		return askRelay(ctx, descriptor, relayRequest{flow, timeout})
	}
}

func askRelay(ctx context.Context, descriptor int, request relayRequest) (Answer, error) {
	message, err := json.Marshal(request)
	if err != nil {
		return Answer{}, err
	}
	from, to, err := os.Pipe()
	if err != nil {
		return Answer{}, err
	}
	defer from.Close()
	defer context.AfterFunc(ctx, func() { _ = from.Close() })()
	err = syscall.Sendmsg(descriptor, message, syscall.UnixRights(int(to.Fd())), nil, 0)
	_ = to.Close()
	if err != nil {
		return Answer{}, fmt.Errorf("cannot ask for the flow to be run outside the sandbox: %w", err)
	}
	var reply Reply
	if err := json.NewDecoder(from).Decode(&reply); err != nil {
		return Answer{}, errors.New("the flow was stopped before it ended")
	}
	return reply.Answer, reply.err()
}
