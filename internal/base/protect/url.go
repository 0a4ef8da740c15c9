package protect

import (
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"strings"

	"github.com/devinify/devinify/internal/base/netx"
)

// CheckURL refuses a URL that asks a server on this machine or its network for a secret file.
// A development server often offers the project's whole folder.
func CheckURL(u *url.URL) error {
	address, _ := netip.ParseAddr(u.Hostname())
	if !netx.IsLocal(u.Hostname()) && !address.IsPrivate() {
		return nil
	}
	file := strings.ToLower(path.Clean("/" + strings.ReplaceAll(u.Path, `\`, "/")))
	if mayBeSecret(path.Base(file)) || inKeyFolder(file) || strings.HasSuffix(file, "/.git/config") {
		return fmt.Errorf("%s may hold secrets, so only the user reads it", u.Redacted())
	}
	return nil
}
