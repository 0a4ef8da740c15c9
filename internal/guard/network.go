package guard

import (
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// url judges an address that a command fetches. Our own tools also take a file there.
func (c *call) url(address string) {
	if file, ok := strings.CutPrefix(strings.ToLower(address), "file:"); ok {
		file, _ = url.PathUnescape(strings.TrimPrefix(address[len(address)-len(file):], "//localhost"))
		if strings.ContainsAny(file, "{[") {
			c.runTime(unknown, false)
		}
		c.readTree(file)
		return
	}
	if !strings.Contains(address, "://") && c.root.has("settings") {
		c.read(address)
	}
	host := hostOf(address)
	ip, _ := netip.ParseAddr(host)
	switch scheme, _, hasScheme := strings.Cut(address, "://"); {
	case marked(host) || isUnknown(address) && !isLoopback(host):
		c.runTime(address, false)
	case ip.IsLinkLocalUnicast() || strings.HasPrefix(host, "metadata.") || isNumber(host) || strings.HasPrefix(host, "0x"):
		c.note(particular, "asks an address that can hand out this machine's cloud credentials")
	case hasScheme && scheme != "http" && scheme != "https":
		c.note(particular, listed("!network"))
	}
	if c.entry.has("saves") && len(c.withRole("download")) == 0 || slices.Contains(c.spelled, "--remote-name") {
		name, _, _ := strings.Cut(path.Base(address), "?")
		for _, folder := range c.withRole("fill") {
			name = folder + "/" + name
		}
		c.apply("download", name)
	}
}

func hostOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	if isUnknown(address) {
		return unknown
	}
	parsed, err := url.Parse("//" + address)
	if err != nil {
		return address
	}
	return strings.ToLower(parsed.Hostname())
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
}

// upload judges data that a command sends. Only a server on this machine may have it unasked.
func (c *call) upload(data string) {
	if at := strings.IndexAny(data, "@<"); at >= 0 && !strings.ContainsAny(data[:at], `{" `) {
		file, _, _ := strings.Cut(data[at+1:], ";")
		c.read(file)
	}
	if startsUnknown(data) {
		c.runTime(data, false)
	}
	if slices.Contains(c.spelled, "-G") && !marked(data) && !strings.Contains(data, "@") || data == "GET" || data == "HEAD" {
		return
	}
	if strings.EqualFold(data, "DELETE") {
		c.note(particular, "asks a server to delete something")
	}
	if slices.ContainsFunc(c.withRole("url"), func(address string) bool { return !isLoopback(hostOf(address)) }) {
		c.note(particular, "sends data to another machine")
	}
}
