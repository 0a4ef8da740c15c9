package fault_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/devinify/devinify/internal/base/fault"
)

func TestCodeSurvivesWrapping(t *testing.T) {
	for want, err := range map[int]error{
		1: errors.New("plain"),
		2: fault.Usage("bad flag"),
		3: fault.Refused("blocked"),
		7: fault.Exit(7),
	} {
		if got := fault.Code(fmt.Errorf("outer: %w", err)); got != want {
			t.Errorf("Code(%v) = %d, want %d", err, got, want)
		}
	}
}

func TestNetworkBlamesASandboxOnlyWhenLikely(t *testing.T) {
	t.Setenv("CODEX_SANDBOX_NETWORK_DISABLED", "")
	dial := func(errno syscall.Errno) error {
		return &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", errno)}
	}
	for _, c := range []struct {
		err     error
		sandbox bool
	}{
		{dial(syscall.EPERM), true},
		{dial(syscall.ENETUNREACH), true},
		{&net.DNSError{Err: "network is unreachable"}, true},
		{dial(syscall.ECONNREFUSED), false},
		{&net.DNSError{Err: "no such host", IsNotFound: true}, false},
		{os.ErrPermission, false},
		{&tls.CertificateVerificationError{Err: errors.New("x509: OSStatus -26276")}, true},
		{&tls.CertificateVerificationError{Err: errors.New("x509: unknown authority")}, false},
	} {
		if got := errors.Is(fault.Network(c.err), fault.ErrNoNetwork); got != c.sandbox {
			t.Errorf("Network(%v) blames a sandbox: %v, want %v", c.err, got, c.sandbox)
		}
	}
}
