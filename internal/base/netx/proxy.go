package netx

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
)

// TunnelError is the error for a proxy's answer to CONNECT, or nil if it opened the tunnel.
// Cursor and Claude Code confine a command with a proxy on this machine, so a 403 from one is a fault.ErrNoNetwork.
func TunnelError(proxy *url.URL, target string, answer *http.Response) error {
	if answer.StatusCode == http.StatusOK {
		return nil
	}
	err := fmt.Errorf("the proxy %s opened no tunnel to %s: HTTP %s", proxy.Host, target, answer.Status)
	if answer.StatusCode == http.StatusForbidden && IsLocal(proxy.Hostname()) {
		return fmt.Errorf("%w\n%w", err, fault.ErrNoNetwork)
	}
	return err
}

// SandboxBlock returns a fault.ErrNoNetwork if the answer to a plain HTTP request is a sandbox's and not the site's.
// Only the sandbox's own marks tell the two apart. The answer's body can still be read.
func SandboxBlock(proxy *url.URL, target string, answer *http.Response) error {
	if proxy == nil || answer.StatusCode != http.StatusForbidden || !IsLocal(proxy.Hostname()) {
		return nil
	}
	opening, _ := io.ReadAll(io.LimitReader(answer.Body, 512)) // a failure comes again with the rest
	answer.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(opening), answer.Body), answer.Body}
	if strings.HasPrefix(answer.Header.Get("X-Proxy-Error"), "blocked-by") || bytes.Contains(opening, []byte("Blocked by sandbox")) {
		return fmt.Errorf("the proxy %s blocked the request to %s\n%w", proxy.Host, target, fault.ErrNoNetwork)
	}
	return nil
}
