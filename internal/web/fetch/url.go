package fetch

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
)

// HasScheme reports whether typed text begins like a whole URL.
func HasScheme(source string) bool {
	scheme, _, ok := strings.Cut(source, "://")
	return ok && !strings.ContainsAny(scheme, `/\.?#`)
}

// ParseURL reads an http, https or file URL as a browser's address bar would.
func ParseURL(typed string) (*url.URL, error) {
	u, err := url.Parse(EscapeStray(typed))
	switch {
	case err != nil:
		return nil, fmt.Errorf("not a valid URL: %w", errors.Unwrap(err))
	case u.Scheme == "file" || IsWeb(u):
		return u, nil
	case strings.HasPrefix(u.Scheme, "http"):
		return nil, errors.New("not a valid URL: it names no host")
	}
	return nil, fmt.Errorf("cannot read %s URLs, only http, https and files", u.Scheme)
}

// EscapeStray escapes spaces, and each % that starts no escape. Browsers open such URLs, but url.Parse refuses them.
func EscapeStray(u string) string {
	parts := strings.Split(strings.ReplaceAll(u, " ", "%20"), "%")
	for i, part := range parts[1:] {
		if len(part) < 2 || strings.Trim(part[:2], "0123456789abcdefABCDEF") != "" {
			parts[i+1] = "25" + part
		}
	}
	return strings.Join(parts, "%")
}

// ImpliedScheme is the scheme for a URL typed without one, or "". It knows few
// endings, because a mistyped notes.md or setup.py must not be looked up as a host.
func ImpliedScheme(source string) string {
	u, err := url.Parse("//" + EscapeStray(source))
	if err != nil {
		return ""
	}
	host := strings.ToLower(u.Hostname())
	if _, err := netip.ParseAddr(host); err == nil || netx.IsLocalhostName(host) {
		return "http"
	}
	if strings.HasPrefix(host, "www.") || plain.IsOneOf(filepath.Ext(host), ".com .org .net .io .dev .edu .gov") {
		return "https"
	}
	return ""
}

// FileURL is the file: URL of a path.
func FileURL(path string) *url.URL {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
}

// PathOf is the path that a file: URL names.
func PathOf(u *url.URL) string {
	path := u.Path
	if u.Host != "" && u.Host != "localhost" {
		// file://page.html and file://C:/page.html are wrong, and often typed.
		path = u.Host + path
	} else if len(path) > 2 && path[2] == ':' && unicode.IsLetter(rune(path[1])) {
		path = path[1:]
	}
	return filepath.FromSlash(path)
}

// IsWeb reports whether a URL is one that can be fetched.
func IsWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// Port is the port of an http or https URL, whether or not it is written.
func Port(u *url.URL) string {
	if port := u.Port(); port != "" {
		return port
	}
	if u.Scheme == "https" {
		return "443"
	}
	return "80"
}

// Locate works out what typed text names: a web page, or a file with or without a #fragment.
// A file wins over a host of the same name. If it is neither, the error is an fs.ErrNotExist.
func Locate(typed string, exists func(path string) bool) (*url.URL, error) {
	if trimmed := strings.TrimSpace(typed); HasScheme(trimmed) {
		return ParseURL(trimmed)
	}
	if exists(typed) {
		return FileURL(typed), nil
	}
	if path, fragment, found := strings.Cut(typed, "#"); found && exists(path) {
		file := FileURL(path)
		file.Fragment = plain.Unescaped(fragment)
		return file, nil
	}
	if scheme := ImpliedScheme(typed); scheme != "" {
		return ParseURL(scheme + "://" + typed)
	}
	return nil, notFoundError{}
}

type notFoundError struct{}

func (notFoundError) Is(target error) bool { return target == fs.ErrNotExist }

func (notFoundError) Error() string {
	return "no such file or directory. For a web page, begin the URL with https://"
}
