package scrape

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/devinify/devinify/internal/fetch"
)

// StdinSource is the source that stands for standard input.
const StdinSource = "-"

// locate works out what a source names: a web address, or a file, which it opens.
func (s *Scraper) locate(source string) (*url.URL, *os.File, error) {
	if typed := strings.TrimSpace(source); fetch.HasScheme(typed) {
		address, err := fetch.ParseAddress(typed)
		if err != nil || address.Scheme != "file" {
			return address, nil, err
		}
		return s.open(fetch.PathOf(address), address.Fragment)
	}
	address, file, err := s.open(source, "")
	if path, fragment, ok := strings.Cut(source, "#"); ok && errors.Is(err, fs.ErrNotExist) {
		address, file, err = s.open(path, fragment)
	}
	if !errors.Is(err, fs.ErrNotExist) && s.OpenFile != nil {
		return address, file, err
	}
	if scheme := fetch.ImpliedScheme(source); scheme != "" {
		address, err = fetch.ParseAddress(scheme + "://" + source)
		return address, nil, err
	}
	return nil, nil, fmt.Errorf("%w. For a web page, begin the address with https://", err)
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
	address := fetch.FileAddress(file.Name())
	address.Fragment = fragment
	return address, file, nil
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
