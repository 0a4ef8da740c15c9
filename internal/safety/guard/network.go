package guard

import (
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// url judges a URL that a command fetches. Our own tools also take a file there.
func (c *command) url(target string) {
	scheme, _, hasScheme := strings.Cut(strings.ToLower(target), "://")
	if strings.HasPrefix(strings.ToLower(target), "file:") {
		c.readTree(plain.Unescaped(strings.TrimPrefix(target[len("file:"):], "//localhost")))
		return
	}
	if !hasScheme && c.Program.Has(policy.OurTool) {
		c.read(target)
	}
	host := hostOf(target)
	ip, _ := netip.ParseAddr(host)
	switch {
	case shell.IsUnknown(target) && !netx.IsLocal(host):
		c.isKnown(target)
	case ip.IsLinkLocalUnicast() || strings.HasPrefix(host, "metadata."):
		c.askFor("metadata")
	case hasScheme && scheme != "http" && scheme != "https":
		c.askFor("network")
	}
	if c.Entry.Has(policy.Saves) && len(c.Of(policy.Download)) == 0 || c.HasFlag("--remote-name") {
		name, _, _ := strings.Cut(path.Base(target), "?")
		c.receive(c.belowDestination(name), shell.Fetched, false)
	}
}

func hostOf(target string) string {
	if _, rest, ok := strings.Cut(target, "://"); ok {
		target = rest
	}
	parsed, err := url.Parse("//" + target[:strings.IndexAny(target+"/", "/?#")])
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

// upload judges data that a command sends.
func (c *command) upload(data string) {
	if at := strings.IndexAny(data, "@<"); at >= 0 && !strings.ContainsAny(data[:at], `{" `) {
		file, _, _ := strings.Cut(data[at+1:], ";")
		c.read(file)
	}
	if shell.StartsUnknown(data) {
		c.isKnown(data)
	}
	if isDeleteMethod(data) {
		c.askFor("http-delete")
	}
	isQuery := c.HasFlag("-G") && !shell.Marked(data) && !strings.Contains(data, "@")
	if !isQuery && data != "GET" && data != "HEAD" {
		c.sendTo(c.Of(policy.URL))
	}
}

// sendTo lets only a server on this machine have data unasked, and not at a path such as /_delete_by_query.
func (c *command) sendTo(urls []string) {
	if len(urls) == 0 || slices.ContainsFunc(urls, func(target string) bool { return !netx.IsLocal(hostOf(target)) }) {
		c.askFor("sends")
	}
	if anyInList("deleting-paths", wordsOf(strings.Join(urls, " "))...) {
		c.askFor("http-delete")
	}
}
