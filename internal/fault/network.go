package fault

import (
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
)

// ErrNoNetwork marks a failure that waiting will not mend, so it is not retried.
var ErrNoNetwork = errors.New("a sandbox is the likely cause: Codex and Cursor deny the network to shell commands by default. " +
	"Run this command with network access, or use the tools over MCP (devinify init --mcp)")

// Network adds ErrNoNetwork to a failed connection when the failure is of the
// kind that a sandbox causes. Any other error comes back unchanged.
func Network(err error) error {
	if err == nil || errors.Is(err, ErrNoNetwork) || !networkDenied(err) {
		return err
	}
	return fmt.Errorf("%w\n%w", err, ErrNoNetwork)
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
