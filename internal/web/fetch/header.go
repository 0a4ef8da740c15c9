package fetch

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// Scoped holds headers, such as credentials, that belong to one server.
type Scoped struct {
	Origin *url.URL
	Header http.Header
}

// For returns the headers that may go to target: all of them for the same host
// and port, also after an upgrade from http to https, and otherwise none.
func (s Scoped) For(target *url.URL) http.Header {
	if s.Origin == nil || !strings.EqualFold(s.Origin.Hostname(), target.Hostname()) {
		return nil
	}
	same := s.Origin.Scheme == target.Scheme && Port(s.Origin) == Port(target)
	upgraded := s.Origin.Scheme == "http" && Port(s.Origin) == "80" && target.Scheme == "https" && Port(target) == "443"
	if same || upgraded {
		return s.Header
	}
	return nil
}

// Scope ties header to the server of address. A user name and password in the
// URL become a header too; the URL comes back without them, fit to print.
func Scope(u *url.URL, header http.Header) (*url.URL, Scoped) {
	bare := *u
	bare.User = nil
	if u.User != nil && header.Get("Authorization") == "" {
		given := header
		header = http.Header{"Authorization": {basicAuth(u.User)}}
		maps.Copy(header, given)
	}
	return &bare, Scoped{Origin: &bare, Header: header}
}
