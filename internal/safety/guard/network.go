package guard

import (
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// url judges a URL that a command fetches. Our own tools also take a file there.
func (c *call) url(target string) {
	if file, ok := strings.CutPrefix(strings.ToLower(target), "file:"); ok {
		file, _ = url.PathUnescape(strings.TrimPrefix(target[len(target)-len(file):], "//localhost"))
		if strings.ContainsAny(file, "{[") {
			c.needsValue()
		}
		c.readTree(file)
		return
	}
	if !strings.Contains(target, "://") && c.root.Has(policy.OurTool) {
		c.read(target)
	}
	host := hostOf(target)
	switch scheme, _, hasScheme := strings.Cut(target, "://"); {
	case marked(host) || isUnknown(target) && !netx.IsLocal(host):
		c.needsValue()
	case isMetadataHost(host):
		c.note(askUnlessExactRule, "asks a host that can hand out this machine's cloud credentials")
	case hasScheme && scheme != "http" && scheme != "https":
		c.noteReason(askUnlessExactRule, "network")
	}
	if c.entry.Has(policy.Saves) && len(c.withRole(policy.Download)) == 0 || c.hasFlag("--remote-name") {
		name, _, _ := strings.Cut(path.Base(target), "?")
		for _, folder := range c.withRole(policy.Fill) {
			name = folder + "/" + name
		}
		c.download(name)
	}
}

// isMetadataHost also counts an IP address that is written as one number.
func isMetadataHost(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLinkLocalUnicast() || strings.HasPrefix(host, "metadata.") || isNumber(host) || strings.HasPrefix(host, "0x")
}

// isDeletingURL reports whether a URL's path or query names a deletion, as /_delete_by_query does.
func isDeletingURL(target string) bool {
	_, afterHost, _ := strings.Cut(strings.Replace(target, "://", "", 1), "/")
	words := strings.FieldsFunc(afterHost, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return policy.InList("deleting-paths", nameParts(word)[0]) })
}

func hostOf(target string) string {
	if _, rest, ok := strings.Cut(target, "://"); ok {
		target = rest
	}
	if end := strings.IndexAny(target, "/?#"); end >= 0 {
		target = target[:end]
	}
	if isUnknown(target) {
		return unknown
	}
	parsed, err := url.Parse("//" + target)
	if err != nil {
		return target
	}
	return strings.ToLower(parsed.Hostname())
}

// isDeleteMethod also knows the field and the header that stand for the method.
func isDeleteMethod(data string) bool {
	data = strings.ToLower(strings.ReplaceAll(data, " ", ""))
	return data == "delete" || plain.ContainsAny(data, "_method=delete", "method-override:delete")
}

// upload judges data that a command sends. Only a server on this machine may have it unasked.
func (c *call) upload(data string) {
	if at := strings.IndexAny(data, "@<"); at >= 0 && !strings.ContainsAny(data[:at], `{" `) {
		file, _, _ := strings.Cut(data[at+1:], ";")
		c.read(file)
	}
	if startsUnknown(data) {
		c.needsValue()
	}
	isQuery := c.hasFlag("-G") && !marked(data) && !strings.Contains(data, "@")
	if isQuery && !isDeleteMethod(data) || data == "GET" || data == "HEAD" {
		return
	}
	if isDeleteMethod(data) || slices.ContainsFunc(c.withRole(policy.URL), isDeletingURL) {
		c.noteReason(askUnlessExactRule, "http-delete")
	}
	if slices.ContainsFunc(c.withRole(policy.URL), func(target string) bool { return !netx.IsLocal(hostOf(target)) }) {
		c.note(askUnlessExactRule, "sends data to another machine")
	}
}
