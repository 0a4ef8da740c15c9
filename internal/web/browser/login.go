package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/fetch"
)

const loginVersion = 1

// Login is what a person's sign-in to one site left behind.
type Login struct {
	Version   int      `json:"version"`
	Site      string   `json:"site"`
	UserAgent string   `json:"user_agent"` // a passed check often holds only for the browser that passed it
	Cookies   []Cookie `json:"cookies"`
	// LocalStorage holds each origin's items.
	LocalStorage map[string]map[string]string `json:"local_storage,omitempty"`
}

// Cookie is a saved cookie. A Domain that starts with a dot covers subdomains.
type Cookie struct {
	Name     string  `json:"name"`
	Value    string  `json:"value"`
	Domain   string  `json:"domain"`
	Path     string  `json:"path"`
	Expires  float64 `json:"expires"` // Unix seconds, or -1 for never
	HTTPOnly bool    `json:"http_only"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"same_site,omitempty"`
}

// SiteOf names the site that a URL belongs to: its registered domain, or
// for a host that has none, such as localhost, the host and port.
func SiteOf(target *url.URL) string {
	site, registered := domainOf(target.Hostname())
	if !registered && target.Port() != "" {
		return site + ":" + target.Port()
	}
	return site
}

func domainOf(host string) (domain string, registered bool) {
	host = strings.Trim(strings.ToLower(host), ".[]")
	if _, err := netip.ParseAddr(host); err == nil {
		return host, false
	}
	host, _ = idna.ToASCII(host)
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain, true
	}
	return host, false
}

func loginFile(site string) (string, error) {
	dir, err := config.LoginsDir()
	return filepath.Join(dir, url.QueryEscape(site)+".json"), err
}

// LoginFor returns the login that is saved for a URL's site, or nil.
func LoginFor(target *url.URL) (*Login, error) {
	path, err := loginFile(SiteOf(target))
	if err != nil || !fetch.IsWeb(target) || !safefile.Exists(path) {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var login Login
	// A parser's message could quote a cookie.
	if json.NewDecoder(config.DecodeText(file)).Decode(&login) != nil || login.Version != loginVersion {
		return nil, fmt.Errorf("the saved login %s is damaged, or from a newer devinify. Run `web_scraper login --forget %s`", path, SiteOf(target))
	}
	login.keepOwn(target)
	return &login, nil
}

// keepOwn drops what has expired, or is another site's.
func (l *Login) keepOwn(target *url.URL) {
	own, _ := domainOf(target.Hostname())
	l.Cookies = slices.DeleteFunc(l.Cookies, func(cookie Cookie) bool {
		domain, _ := domainOf(cookie.Domain)
		expired := cookie.Expires > 0 && cookie.Expires < float64(time.Now().Unix())
		return domain != own || expired
	})
	maps.DeleteFunc(l.LocalStorage, func(origin string, items map[string]string) bool {
		owner, err := url.Parse(origin)
		return err != nil || SiteOf(owner) != SiteOf(target) || len(items) == 0
	})
}

// Save stores the part of the login that belongs to a URL's site, in place of any saved before.
func (l *Login) Save(target *url.URL) error {
	l.Version, l.Site = loginVersion, SiteOf(target)
	l.keepOwn(target)
	if len(l.Cookies)+len(l.LocalStorage) == 0 {
		return fmt.Errorf("%s set no cookies and no local storage, so nothing was saved", l.Site)
	}
	path, err := loginFile(l.Site)
	if err == nil {
		err = safefile.PrivateDir(filepath.Dir(path))
	}
	if err != nil {
		return err
	}
	content, _ := json.MarshalIndent(l, "", "  ")
	return safefile.Write(path, append(content, '\n'), 0o600)
}

// Jar holds the login's cookies, for requests over plain HTTP.
func (l *Login) Jar() http.CookieJar {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	for _, saved := range l.Cookies {
		value := strings.Trim(saved.Value, `"`)
		cookie := &http.Cookie{Name: saved.Name, Value: value, Quoted: value != saved.Value, Path: saved.Path, Secure: saved.Secure}
		host, subdomains := strings.CutPrefix(saved.Domain, ".")
		if subdomains {
			cookie.Domain = host
		}
		jar.SetCookies(&url.URL{Scheme: "https", Host: host}, []*http.Cookie{cookie})
	}
	return jar
}

// Forget removes the login that is saved for a URL's site. It also
// closes the lasting pages that were given that login.
func Forget(ctx context.Context, target *url.URL) error {
	path, err := loginFile(SiteOf(target))
	if err == nil {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("no login is saved for %s; `web_scraper login --list` shows the sites", SiteOf(target))
	}
	if err != nil {
		return err
	}
	_, err = sendToRunning(ctx, Request{Job: JobForget, Login: &Login{Site: SiteOf(target)}})
	return err
}

// Logins lists the sites that have a saved login.
func Logins() (sites []string, err error) {
	dir, err := config.LoginsDir()
	names, _ := fs.Glob(os.DirFS(dir), "*.json")
	for _, name := range names {
		sites = append(sites, plain.Unescaped(strings.TrimSuffix(name, ".json")))
	}
	return sites, err
}

// WithLoginAdvice adds to a site's refusal how a person can get past it.
func WithLoginAdvice(refusal error, target *url.URL) error {
	if target == nil || !fetch.IsWeb(target) {
		return refusal
	}
	return fmt.Errorf("%w. A person can sign in or pass the check with `web_scraper login %s://%s`", refusal, target.Scheme, target.Host)
}
