package scrape

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/web/fetch"
)

// maxKnownURLs bounds a crawl's memory on a site that makes up URLs without end.
const maxKnownURLs = 200_000

// target is a URL that a crawl knows of.
type target struct {
	url       *url.URL
	key       string
	start     *visit // of the start that led here, for its headers
	reach     fetch.Reach
	depth     int
	rank      rank
	role      role
	wanted    bool   // it matches --include
	page      int    // its number, if it looks like a further page of a listing
	published string // as a feed gave it
}

// role is why a URL is visited.
type role uint8

const (
	roleLink    role = iota
	roleStart        // the user named it
	roleList         // a start's further sitemap or feed page
	roleSitemap      // the site's sitemap, which may well be missing
)

// rank orders a crawl, so that a limit is spent on what was asked for and a
// blog's posts come in the order in which the blog lists them.
type rank uint8

const (
	rankGuided  rank = iota // in a search, the site's guide and the pages that it suggests
	rankListed              // wanted pages on an index, and its next page; or, without --include, those in the start's folder
	rankRelated             // other wanted pages
	rankSitemap
	rankArchive // wanted pages that only list others, by tag, author or month
	rankOther
	ranks
)

// frontier holds the URLs still to be visited: by rank, then in the order found.
type frontier struct {
	queues [ranks][]*target   // with entries that were since visited, or queued again at a better rank
	known  map[string]*target // nil once visited
}

// add queues a target, unless its page was visited or waits at as good a rank.
func (f *frontier) add(t *target) {
	waiting, known := f.known[t.key]
	if !known && len(f.known) < maxKnownURLs || waiting != nil && t.rank < waiting.rank {
		f.known[t.key] = t
		f.queues[t.rank] = append(f.queues[t.rank], t)
	}
}

// visit marks a page as visited, and reports whether this is the first time.
func (f *frontier) visit(key string) bool {
	waiting, known := f.known[key]
	f.known[key] = nil
	return waiting != nil || !known
}

func (f *frontier) knows(u *url.URL) bool {
	_, known := f.known[keyOf(u)]
	return known
}

// waiting yields the targets in the order in which they will be visited.
func (f *frontier) waiting(yield func(*target) bool) {
	for r := range f.queues {
		for _, t := range f.queues[r] {
			if f.known[t.key] == t && !yield(t) {
				return
			}
			if f.known[t.key] != t && t == f.queues[r][0] {
				f.queues[r] = f.queues[r][1:]
			}
		}
	}
}

// siteOf is the same for URLs of one site, with or without www and TLS.
func siteOf(u *url.URL) string {
	host := strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.")
	if port := fetch.Port(u); port != "80" && port != "443" {
		return host + ":" + port
	}
	return host
}

// keyOf is the same for the usual spellings of one page's URL.
func keyOf(u *url.URL) string {
	bare, _, _ := strings.Cut(cmp.Or(u.Path, "/"), ";jsessionid=")
	if folder, file := path.Split(bare); file == "index.html" || file == "index.htm" {
		bare = folder
	}
	parameters := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(parameter string) bool {
		return parameter == "" || idleParameter().MatchString(parameter)
	})
	slices.Sort(parameters)
	return siteOf(u) + bare + "?" + strings.Join(parameters, "&") + "#" + routeOf(u)
}

// idleParameter matches those of trackers, and the usual names of sessions. Under any other name, a session's pages
// are found to be repeats once they are loaded. A short value, as in ?sid=12 or ?s=word, is a story or a search.
var idleParameter = plain.Pattern(`(?i)^(utm_\w*|fbclid|gclid|replytocom)=|^s=[0-9a-f-]{32,}$` +
	`|^(phpsessid|jsessionid|sid|sessid|sessionid|session_id|oscsid|zenid)=.{16}`)

// PageKey is the same for /page, /page/, /page.html and /page.md, which are most often one page.
func PageKey(u *url.URL) string {
	bare := *u
	for _, ending := range []string{".md", ".html", "/index", "/"} {
		bare.Path = strings.TrimSuffix(bare.Path, ending)
	}
	return keyOf(&bare)
}

// routeOf is the page of a single-page app that a URL's fragment names, or "" for its first.
func routeOf(u *url.URL) string {
	if !dom.IsRoute(u.Fragment) {
		return ""
	}
	route, _, _ := strings.Cut(u.Fragment, "?id=") // a place on that page, in Docsify
	route, _, _ = strings.Cut(route, "#")
	return strings.Trim(route, "!/")
}

// isAsset reports whether a URL plainly names something that has no text for a reader.
func isAsset(u *url.URL) bool {
	return plain.IsOneOf(strings.ToLower(path.Ext(u.Path)),
		".png .jpg .jpeg .gif .webp .avif .svg .ico .bmp .tif .tiff .mp3 .mp4 .m4a .mov .avi .mkv .webm .ogg .wav "+
			".zip .tar .tgz .gz .bz2 .xz .zst .7z .rar .exe .msi .dmg .pkg .deb .rpm .apk .iso .jar .whl .wasm "+
			".woff .woff2 .ttf .otf .eot .css .docx .xlsx .pptx .epub")
}
