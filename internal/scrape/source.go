package scrape

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/fetch"
)

// StdinSource is the source that stands for standard input.
const StdinSource = "-"

// locate works out what a source names: a web address, or a file, which it opens.
func (s *Scraper) locate(source string) (*url.URL, *os.File, error) {
	if typed := strings.TrimSpace(source); hasScheme(typed) {
		address, err := parseAddress(typed)
		if err != nil || address.Scheme != "file" {
			return address, nil, err
		}
		return s.open(pathOf(address), address.Fragment)
	}
	address, file, err := s.open(source, "")
	if path, fragment, ok := strings.Cut(source, "#"); ok && errors.Is(err, fs.ErrNotExist) {
		address, file, err = s.open(path, fragment)
	}
	if !errors.Is(err, fs.ErrNotExist) && s.OpenFile != nil {
		return address, file, err
	}
	if scheme := impliedScheme(source); scheme != "" {
		address, err = parseAddress(scheme + "://" + source)
		return address, nil, err
	}
	return nil, nil, fmt.Errorf("%w. For a web page, begin the address with https://", err)
}

func hasScheme(source string) bool {
	scheme, _, ok := strings.Cut(source, "://")
	return ok && !strings.ContainsAny(scheme, `/\.?#`)
}

// parseAddress reads an http, https or file address as a browser's address bar would.
func parseAddress(typed string) (*url.URL, error) {
	address, err := url.Parse(escapeStrayPercents(typed))
	switch {
	case err != nil:
		return nil, fmt.Errorf("not a valid address: %w", errors.Unwrap(err))
	case address.Scheme == "file" || fetch.IsWeb(address):
		return address, nil
	case address.Scheme == "http" || address.Scheme == "https":
		return nil, errors.New("not a valid address: it names no host")
	}
	return nil, fmt.Errorf("cannot read %s addresses, only http, https and files", address.Scheme)
}

func escapeStrayPercents(address string) string {
	parts := strings.Split(address, "%")
	for i, part := range parts[1:] {
		if len(part) < 2 || strings.Trim(part[:2], "0123456789abcdefABCDEF") != "" {
			parts[i+1] = "25" + part
		}
	}
	return strings.Join(parts, "%")
}

// impliedScheme recognises an address typed without its scheme. It knows few
// endings, because a mistyped notes.md or setup.py must not be looked up as a host.
func impliedScheme(source string) string {
	address, err := url.Parse("//" + escapeStrayPercents(source))
	if err != nil {
		return ""
	}
	host := strings.ToLower(address.Hostname())
	ending := filepath.Ext(host)
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" || ending == ".localhost" {
		return "http"
	}
	if strings.HasPrefix(host, "www.") || slices.Contains([]string{".com", ".org", ".net", ".io", ".dev", ".edu", ".gov"}, ending) {
		return "https"
	}
	return ""
}

func (s *Scraper) open(path, fragment string) (*url.URL, *os.File, error) {
	if s.OpenFile == nil {
		return nil, nil, errors.New("files cannot be read here")
	}
	file, err := s.OpenFile(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, nil, err
	}
	if absolute, err := filepath.Abs(file.Name()); err == nil {
		path = absolute
	}
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), Fragment: fragment}, file, nil
}

func pathOf(address *url.URL) string {
	path := address.Path
	if address.Host != "" && address.Host != "localhost" {
		// file://page.html and file://C:/page.html are wrong, and often typed.
		path = address.Host + path
	} else if len(path) > 2 && path[2] == ':' && unicode.IsLetter(rune(path[1])) {
		path = path[1:]
	}
	return filepath.FromSlash(path)
}

func readFile(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("it is a folder; name the files in it")
	}
	return fetch.ReadAll(file, info.Size())
}

// withoutPassword is a source as it may be printed.
func withoutPassword(source string) string {
	if address, err := url.Parse(source); err == nil && address.User != nil {
		return address.Redacted()
	}
	return source
}
