package scrape

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/web/fetch"
)

// StdinSource is the source that stands for standard input.
const StdinSource = "-"

// locate works out what a source names: a web page, or a file or standard input, which it reads.
func (s *Scraper) locate(source string) (found *url.URL, body []byte, err error) {
	if source == StdinSource {
		if s.Stdin == nil {
			return nil, nil, errors.New("standard input cannot be read here")
		}
		body, err = fetch.ReadAll(s.Stdin, 0)
		return &url.URL{}, body, err
	}
	var name string
	var readErr error
	found, err = fetch.Locate(source, func(path string) bool {
		name, body, readErr = s.readFile(path)
		// A file that may not be read is there all the same.
		return s.OpenFile != nil && !errors.Is(readErr, fs.ErrNotExist)
	})
	if err != nil || fetch.IsWeb(found) {
		return found, nil, err
	}
	if fetch.HasScheme(strings.TrimSpace(source)) {
		name, body, readErr = s.readFile(fetch.PathOf(found))
	}
	// OpenFile may start from another folder than the current one.
	found.Host, found.Path = "", fetch.FileURL(name).Path
	return found, body, readErr
}

// readFile returns the full name of a file, and its content.
func (s *Scraper) readFile(path string) (name string, body []byte, err error) {
	if s.OpenFile == nil {
		return "", nil, errors.New("files cannot be read here")
	}
	file, err := s.OpenFile(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		return "", nil, cmp.Or(err, errors.New("it is a folder; name the files in it"))
	}
	body, err = fetch.ReadAll(file, info.Size())
	return file.Name(), body, err
}

// withoutPassword is a source as it may be printed.
func withoutPassword(source string) string {
	if u, err := url.Parse(source); err == nil && u.User != nil {
		return u.Redacted()
	}
	return source
}
