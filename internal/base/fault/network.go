package fault

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
)

// ErrNoNetwork marks a failure that a sandbox likely caused, so it is not retried.
// Its message is the advice for the host that this process runs under.
var ErrNoNetwork error = noNetworkError{}

type noNetworkError struct{}

// sandboxAdvice has a row for each host that sandboxes commands, with a variable that it sets for them.
var sandboxAdvice = []struct{ variable, advice string }{
	{"CODEX_SANDBOX_NETWORK_DISABLED", "Codex denies the network to shell commands by default. Run this command with network access"},
	{"CLAUDECODE", "Claude Code's sandbox allows only the domains in sandbox.network.allowedDomains. Ask the user to add this one, or to let this command run outside the sandbox"},
	{"CURSOR_AGENT", "Cursor's sandbox allows only the domains in .cursor/sandbox.json. Run this command with network access, or ask the user to add this domain there"},
}

const useMCP = ", or use the tools over MCP (devinify init --mcp)"

func (noNetworkError) Error() string {
	advice := "Codex, Cursor and Claude Code can deny the network to shell commands. Run this command with network access"
	for _, host := range sandboxAdvice {
		if os.Getenv(host.variable) != "" {
			advice = host.advice
			break
		}
	}
	return "a sandbox is the likely cause: " + advice + useMCP
}

// noTrustServiceError is an ErrNoNetwork with advice of its own.
type noTrustServiceError struct{}

func (noTrustServiceError) Is(target error) bool { return target == ErrNoNetwork }

func (noTrustServiceError) Error() string {
	return "a sandbox is the likely cause: Claude Code's denies macOS's trust service, so no certificate can be checked. " +
		"Ask the user to set sandbox.enableWeakerNetworkIsolation, or to list this command in sandbox.excludedCommands" + useMCP
}

// Network adds ErrNoNetwork to a failed connection when the failure is of the
// kind that a sandbox causes. Any other error comes back unchanged.
func Network(err error) error {
	switch {
	case err == nil, errors.Is(err, ErrNoNetwork):
		return err
	case trustServiceDenied(err):
		return fmt.Errorf("%w\n%w", err, noTrustServiceError{})
	case networkDenied(err):
		return fmt.Errorf("%w\n%w", err, ErrNoNetwork)
	}
	return err
}

func trustServiceDenied(err error) bool {
	// crypto/x509 exports no type for the status.
	return errors.As(err, new(*tls.CertificateVerificationError)) && strings.Contains(err.Error(), "OSStatus -26276")
}

func networkDenied(err error) bool {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		// "No such host" is an answer; an unreachable resolver is not.
		return sandboxAnnounced() || !lookup.IsNotFound && !lookup.IsTimeout
	}
	op, ok := errors.AsType[*net.OpError](err)
	if !ok || op.Op != "dial" && op.Op != "proxyconnect" {
		return false
	}
	return sandboxAnnounced() || errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.ENETUNREACH)
}

func sandboxAnnounced() bool { return os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") != "" }
