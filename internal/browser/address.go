package browser

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/fetch"
)

var errNoFiles = errors.New("files cannot be opened from here, only http and https addresses. Serve the file, and open it on localhost")

// ParseAddress reads a page's address as people type it: a URL, a host with no scheme, or a file.
func ParseAddress(typed string, allowFiles bool) (*url.URL, error) {
	typed = strings.TrimSpace(typed)
	if _, err := os.Stat(typed); err == nil && allowFiles {
		return FileAddress(typed)
	}
	if strings.HasPrefix(strings.ToLower(typed), "file:") {
		if !allowFiles {
			return nil, errNoFiles
		}
		return url.Parse(typed)
	}
	full := typed
	if !strings.Contains(typed, "://") {
		if ext := filepath.Ext(typed); strings.HasPrefix(typed, ".") || filepath.IsAbs(typed) || ext == ".html" && !strings.Contains(typed, "/") {
			if !allowFiles {
				return nil, errNoFiles
			}
			return nil, fmt.Errorf("there is no file %s", typed)
		}
		full = "https://" + typed
	}
	address, err := url.Parse(full)
	if err != nil || !fetch.IsWeb(address) {
		return nil, fault.Usage("%q is not an http or https address", typed)
	}
	if _, err := netip.ParseAddr(address.Hostname()); full != typed && (err == nil || strings.HasSuffix(address.Hostname(), "localhost")) {
		address.Scheme = "http"
	}
	return address, nil
}

// FileAddress is the file: address of a path.
func FileAddress(path string) (*url.URL, error) {
	path, err := filepath.Abs(path)
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}, err
}

// ParseSite reads the address of a site, which is never a file.
func ParseSite(typed string) (*url.URL, error) { return ParseAddress(typed, false) }
