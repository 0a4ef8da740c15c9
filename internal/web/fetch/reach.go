package fetch

import (
	"fmt"
	"net/netip"
	"strings"
)

// Reach is the set of networks that a request may enter besides the public
// internet. The zero value is the safe one.
type Reach uint8

// What the user named has the reach Anywhere. What a stranger named, such as
// a search result or a link on a public page, has the reach Public.
const (
	Public   Reach = 0
	Loopback Reach = 1 << (iota - 1)
	private
	linkLocal // where clouds hand out credentials
	Anywhere  = Loopback | private | linkLocal
)

// Through is the reach that is left to a page which was served from addr.
// It only ever shrinks: once a public server has had its say, nothing private follows.
func (r Reach) Through(addr netip.Addr) Reach { return r.through(networkOf(addr)) }

func (r Reach) through(network Reach) Reach {
	if network == Loopback {
		// A dev server may send us on to a sign-in page on the LAN.
		network |= private
	}
	return r & network
}

func (r Reach) allows(network Reach) bool { return r&network == network }

// networkOf returns the one network that addr lies in.
func networkOf(addr netip.Addr) Reach {
	addr = addr.WithZone("").Unmap()
	if addr.IsLoopback() || addr.IsUnspecified() {
		return Loopback
	}
	if inner, ok := embeddedIPv4(addr); ok {
		return networkOf(inner)
	}
	switch {
	case addr.IsLinkLocalUnicast(), within(addr, "100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::/32"):
		return linkLocal
	// 198.18.0.0/15 is left out: proxies in "fake IP" mode map every public name there.
	case addr.IsPrivate(), !addr.IsGlobalUnicast(),
		within(addr, "0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4", "fec0::/10", "64:ff9b:1::/48"):
		return private
	}
	return Public
}

// embeddedIPv4 finds the address that a NAT64, 6to4 or IPv4-compatible address stands for.
func embeddedIPv4(addr netip.Addr) (netip.Addr, bool) {
	raw := addr.As16()
	switch {
	case within(addr, "64:ff9b::/96", "::/96"):
		return netip.AddrFrom4([4]byte(raw[12:])), true
	case within(addr, "2002::/16"):
		return netip.AddrFrom4([4]byte(raw[2:6])), true
	}
	return addr, false
}

func within(addr netip.Addr, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if netip.MustParsePrefix(prefix).Contains(addr) {
			return true
		}
	}
	return false
}

// networkOfName judges a host that only a proxy can resolve, by its name alone.
func networkOfName(host string) Reach {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	last := host[strings.LastIndexByte(host, '.')+1:]
	switch {
	case last == "internal", last == "metadata", last == "", last[0] >= '0' && last[0] <= '9':
		// A proxy may read 2130706433 or 0x7f.1 as any address at all.
		return Anywhere
	case last == host, last == "local", last == "localdomain", last == "lan", last == "home", last == "corp", last == "arpa":
		return private
	}
	return Public
}

// OutOfReachError says that an address was not dialled, because whoever named it may not lead us there.
type OutOfReachError struct {
	Host    string
	network Reach
}

func (e *OutOfReachError) Error() string {
	kind := "private"
	switch e.network {
	case Loopback:
		kind = "loopback"
	case linkLocal:
		kind = "link-local"
	}
	return fmt.Sprintf("not following a page or search result to %s, which is a %s address. If you trust it, name it yourself", e.Host, kind)
}
