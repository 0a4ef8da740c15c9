package scrape

import (
	"iter"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/fetch"
)

// maxKnownURLs bounds a crawl's memory on a site that makes up URLs without end.
const maxKnownURLs = 200_000

// target is a URL that a crawl knows of.
type target struct {
	url       string
	start     *visit // of the start that led here, for its headers
	reach     fetch.Reach
	depth     int
	rank      rank
	role      role
	wanted    bool   // it matches --include
	page      int    // its number, if it looks like a further page of a listing
	published string // as a feed gave it
	linkedAs  string // if it was reached by a redirect
	hops      int    // redirects so far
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
	queues   [ranks][]*target
	known    map[string]*target // nil once visited
	overflow bool
}

// add queues a target, unless its page was visited or waits at as good a rank.
func (f *frontier) add(key string, t *target) {
	waiting, known := f.known[key]
	switch {
	case known && (waiting == nil || waiting.rank <= t.rank):
		return
	case known:
		// The old entry is skipped when its turn comes.
		waiting.url = ""
	case len(f.known) >= maxKnownURLs:
		f.overflow = true
		return
	}
	f.known[key] = t
	f.queues[t.rank] = append(f.queues[t.rank], t)
}

// visit marks a page as visited, and reports whether this is the first time.
func (f *frontier) visit(key string) bool {
	waiting, known := f.known[key]
	if waiting != nil {
		waiting.url = ""
	}
	f.known[key] = nil
	return waiting != nil || !known
}

func (f *frontier) knows(key string) bool {
	_, known := f.known[key]
	return known
}

func (f *frontier) visited(key string) bool {
	waiting, known := f.known[key]
	return known && waiting == nil
}

// waiting yields the targets in the order in which they will be visited.
func (f *frontier) waiting() iter.Seq[*target] {
	return func(yield func(*target) bool) {
		for r := range f.queues {
			for len(f.queues[r]) > 0 && f.queues[r][0].url == "" {
				f.queues[r][0], f.queues[r] = nil, f.queues[r][1:]
			}
			for _, t := range f.queues[r] {
				if t.url != "" && !yield(t) {
					return
				}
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
	bare := u.Path
	if at := strings.Index(strings.ToLower(bare), ";jsessionid="); at >= 0 {
		bare = bare[:at]
	}
	folder, file := path.Split(bare)
	if file == "index.html" || file == "index.htm" {
		file = ""
	}
	parameters := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(parameter string) bool {
		name, value, _ := strings.Cut(parameter, "=")
		return name == "" || strings.HasPrefix(name, "utm_") || isOneOf(name, "fbclid gclid replytocom") || isSessionID(name, value)
	})
	slices.Sort(parameters)
	return siteOf(u) + "/" + strings.TrimPrefix(folder, "/") + file + "?" + strings.Join(parameters, "&") + "#" + routeOf(u)
}

// isSessionID knows the usual names. Under any other, a session's pages are found to be repeats once they are loaded.
func isSessionID(name, value string) bool {
	const shortest = 16 // ?sid=12 is a story
	if name == "s" {    // also what a search is for
		return len(value) >= 2*shortest && isID(value)
	}
	return len(value) >= shortest &&
		isOneOf(strings.ToLower(name), "phpsessid jsessionid sid sessid sessionid session_id oscsid zenid")
}

// routeOf is the page of a single-page app that a URL's fragment names, or "" for its first.
func routeOf(u *url.URL) string {
	if !extract.IsRoute(u.Fragment) {
		return ""
	}
	route, _, _ := strings.Cut(u.Fragment, "?id=") // a place on that page, in Docsify
	route, _, _ = strings.Cut(route, "#")
	return strings.Trim(route, "!/")
}

// pageURL is a URL without its fragment, unless that is a route.
func pageURL(u *url.URL) string {
	if routeOf(u) != "" {
		return u.String()
	}
	return withoutFragment(u)
}

// isAsset reports whether a URL plainly names something that has no text for a reader.
func isAsset(u *url.URL) bool {
	return isOneOf(strings.ToLower(path.Ext(u.Path)),
		".png .jpg .jpeg .gif .webp .avif .svg .ico .bmp .tif .tiff .mp3 .mp4 .m4a .mov .avi .mkv .webm .ogg .wav "+
			".zip .tar .tgz .gz .bz2 .xz .zst .7z .rar .exe .msi .dmg .pkg .deb .rpm .apk .iso .jar .whl .wasm "+
			".woff .woff2 .ttf .otf .eot .css .docx .xlsx .pptx .epub")
}
