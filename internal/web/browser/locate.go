package browser

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/fetch"
)

var errNoFiles = errors.New("files cannot be opened from here, only http and https URLs. Serve the file, and open it on localhost")

// locate reads a page's URL as people type it: with or without its scheme, or as a file's path.
func (c Client) locate(typed string) (*url.URL, error) {
	target, err := fetch.Locate(strings.TrimSpace(typed), func(path string) bool { return c.AllowFiles && safefile.Exists(path) })
	isFile := errors.Is(err, fs.ErrNotExist) || err == nil && target.Scheme == "file"
	switch {
	case !isFile:
		return target, err
	case !c.AllowFiles:
		return nil, errNoFiles
	case err != nil:
		return nil, fmt.Errorf("%s: %w", typed, err)
	}
	file := fetch.FileURL(fetch.PathOf(target))
	file.RawQuery, file.Fragment = target.RawQuery, target.Fragment
	return file, nil
}

// ParseSite reads the URL of a site, with or without its scheme.
func ParseSite(typed string) (*url.URL, error) {
	typed = strings.TrimSpace(typed)
	if !fetch.HasScheme(typed) {
		typed = cmp.Or(fetch.ImpliedScheme(typed), "https") + "://" + typed
	}
	target, err := fetch.ParseURL(typed)
	if err != nil || !fetch.IsWeb(target) {
		return nil, fault.Usage("a site's URL begins with http:// or https://, and names a host")
	}
	return target, nil
}
