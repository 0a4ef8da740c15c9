// Package netx holds the facts about the network that every client shares:
// which hosts are this machine, how long a server asks us to wait, and what a
// failed connection means.
package netx

import (
	"net/netip"
	"strings"
)

// IsLocalhostName reports whether host is localhost or a name below it, in any case.
func IsLocalhostName(host string) bool {
	name := strings.TrimSuffix(strings.ToLower(host), ".")
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// IsLocal reports whether a URL's host, without its port, is on this machine.
// A resolver can send a name anywhere, so where a secret is at stake the
// caller must also make sure that the connection goes to loopback.
func IsLocal(host string) bool {
	ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
	if err != nil {
		return IsLocalhostName(host)
	}
	ip = ip.Unmap()
	return ip.IsLoopback() || ip.IsUnspecified()
}
