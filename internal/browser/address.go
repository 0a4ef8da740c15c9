package browser

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/fetch"
	"github.com/devinify/devinify/internal/safefile"
)

var errNoFiles = errors.New("files cannot be opened from here, only http and https addresses. Serve the file, and open it on localhost")

// locate reads a page's address as people type it: a URL, a host with no scheme, or a file.
func (c Client) locate(typed string) (*url.URL, error) {
	if typed = strings.TrimSpace(typed); !fetch.HasScheme(typed) {
		path, fragment, _ := strings.Cut(typed, "#")
		switch scheme := fetch.ImpliedScheme(typed); {
		case c.AllowFiles && safefile.Exists(typed):
			return fetch.FileAddress(typed), nil
		case c.AllowFiles && safefile.Exists(path):
			address := fetch.FileAddress(path)
			address.Fragment = fragment
			return address, nil
		case scheme != "":
			typed = scheme + "://" + typed
		case c.AllowFiles:
			return nil, fmt.Errorf("there is no file %q. For a web page, begin the address with https://", typed)
		default:
			return nil, errNoFiles
		}
	}
	address, err := fetch.ParseAddress(typed)
	if err != nil || address.Scheme != "file" {
		return address, err
	}
	if !c.AllowFiles {
		return nil, errNoFiles
	}
	file := fetch.FileAddress(fetch.PathOf(address))
	file.RawQuery, file.Fragment = address.RawQuery, address.Fragment
	return file, nil
}

// ParseSite reads the address of a site, with or without its scheme.
func ParseSite(typed string) (*url.URL, error) {
	if typed = strings.TrimSpace(typed); !fetch.HasScheme(typed) {
		typed = cmp.Or(fetch.ImpliedScheme(typed), "https") + "://" + typed
	}
	address, err := fetch.ParseAddress(typed)
	if err != nil || !fetch.IsWeb(address) {
		return nil, fault.Usage("a site's address begins with http:// or https://, and names a host")
	}
	return address, nil
}
