package fetch

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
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

// through is the reach that is left to a page which was served from a network.
// It only ever shrinks: once a public server has had its say, nothing private follows.
func (r Reach) through(network Reach) Reach {
	if network == Loopback {
		// A dev server may send us on to a sign-in page on the LAN.
		network |= private
	}
	return r & network
}

// judge refuses a host whose network is out of reach.
func (r Reach) judge(host string, network Reach) error {
	if r&network != network {
		return &OutOfReachError{host}
	}
	return nil
}

// networkOf returns the one network that addr lies in.
func networkOf(addr netip.Addr) Reach {
	addr = addr.WithZone("").Unmap()
	raw := addr.As16()
	switch {
	case addr.IsLoopback(), addr.IsUnspecified():
		return Loopback
	case within(addr, "64:ff9b::/96", "::/96"): // NAT64, or compatible with IPv4
		return networkOf(netip.AddrFrom4([4]byte(raw[12:])))
	case within(addr, "2002::/16"): // 6to4
		return networkOf(netip.AddrFrom4([4]byte(raw[2:6])))
	case addr.IsLinkLocalUnicast(), within(addr, "100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::/32"):
		return linkLocal
	// 198.18.0.0/15 is left out: proxies in "fake IP" mode map every public name there.
	case addr.IsPrivate(), !addr.IsGlobalUnicast(),
		within(addr, "0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4", "fec0::/10", "64:ff9b:1::/48"):
		return private
	}
	return Public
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
	case last == host, plain.IsOneOf(last, "local localdomain lan home corp arpa"):
		return private
	}
	return Public
}

// CheckSecret refuses the URL of a secret file on a local server. That may go by any name, so the URL is checked
// again with the reach that is left to the server's answer, which is Public only if the server is.
func CheckSecret(u *url.URL, left Reach) error {
	if left != Public && protect.CheckURL(&url.URL{Host: "localhost", Path: u.Path}) != nil {
		return fmt.Errorf("%s may hold secrets, so only the user reads it", u.Redacted())
	}
	return protect.CheckURL(u)
}

// OutOfReachError says that an address was not dialled, because whoever named it may not lead us there.
type OutOfReachError struct{ Host string }

func (e *OutOfReachError) Error() string {
	return "not following a page or search result to " + e.Host +
		", which is a loopback address or another private address. If you trust it, name it yourself"
}
