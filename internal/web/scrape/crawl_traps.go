package scrape

import (
	"fmt"
	"hash/maphash"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/passage"
)

// A site can make up URLs without end: with a session ID in each link, with a
// relative link that leads ever deeper, or with a calendar's "next month".

const (
	maxSegmentRepeats = 3
	maxSightings      = 5 * maxKnownURLs
	// minOwnText is the least text that two pages do not share by chance.
	minOwnText = 200
	// How many pages of a calendar, or of a numbered list, may differ in nothing but their dates and numbers.
	maxLikeDates = 12
	maxLikePages = 50
)

// fingerprint says what a page shows.
type fingerprint struct {
	text, content uint64 // of all its text, and of its main content; 0 if unknown
	wording       uint64 // of its words other than dates and numbers, if its URL counts either
	isLong        bool
}

var fingerprintSeed = maphash.MakeSeed()

func (d *document) fingerprint() (shows fingerprint) {
	if d.format != formatHTML {
		return fingerprint{text: maphash.Bytes(fingerprintSeed, d.content.body), isLong: len(d.content.body) >= minOwnText}
	}
	if d.Selector == "" {
		shows.text, shows.isLong = d.read.TextHash, d.read.TextSize >= minOwnText
	}
	// A clock or a random tip changes a page's text, but not its content.
	if d.Selector == "" && len(d.read.Markdown) >= minOwnText {
		shows.content = maphash.String(fingerprintSeed, d.read.Title+passage.WithoutLinks(d.read.Markdown))
	}
	if isCalendar(d.url) || numberedParameter().MatchString(d.url.RawQuery) {
		shows.wording = wordingOf(string(d.content.body))
	}
	return shows
}

const dateWords = `jan feb mar apr may jun jul aug sep sept oct nov dec
	january february march april june july august september october november december
	mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday st nd rd th`

// wordingOf hashes the set of words in a page's source, which a calendar's empty months share.
func wordingOf(source string) (sum uint64) {
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(source), partsWords) {
		if !seen[word] && !strings.ContainsFunc(word, unicode.IsDigit) && !plain.IsOneOf(word, dateWords) {
			sum += maphash.String(fingerprintSeed, word)
		}
		seen[word] = true
	}
	return sum
}

var (
	calendarURL = plain.Pattern(`(?i)[/=_-](1[89]|2\d)\d\d[/-]?\d\d?([/-]?\d\d?)?(/|\.html?)?($|[?&])` +
		`|[?&](year|month|week|day|date|y|m)=|calendar\D*\d` +
		`|[/=](1[89]|2\d)\d\d[/-](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*([/-]\d\d?)?/?($|[?&])`)
	numberedParameter = plain.Pattern(`=-?\d{1,10}\b`)
)

func isCalendar(target *url.URL) bool { return calendarURL().MatchString(target.RequestURI()) }

// seriesOf is the same for the pages of one calendar, and for URLs that differ only in the numbers of their query.
func seriesOf(target *url.URL) string {
	if isCalendar(target) {
		return "calendar"
	}
	return target.Path + "?" + numberedParameter().ReplaceAllString(target.RawQuery, "=0")
}

// isLoop reports whether a path repeats a folder as only a relative link in a loop would.
func isLoop(target *url.URL) bool {
	segments := strings.Split(target.Path, "/")
	slices.Sort(segments)
	for i := maxSegmentRepeats; i < len(segments); i++ {
		if segments[i] == segments[i-maxSegmentRepeats] && strings.ContainsFunc(segments[i], unicode.IsLetter) {
			return true
		}
	}
	return false
}

// sighting is something that a crawl counts.
type sighting struct {
	what, place string
	hash        uint64
}

// see counts a sighting, and returns how many like it there have been.
func (c *crawl) see(s sighting) int {
	if len(c.seen) < maxSightings {
		c.seen[s]++
	}
	return c.seen[s]
}

// isRepeat reports whether a page shows what an earlier one did. A short page must also have the same path.
// A further page of a gallery is no repeat, though only its links are new. Pages that are wanted are only
// compared with one another.
func (c *crawl) isRepeat(found *result, wanted bool) bool {
	isNewPath := func(u string) bool {
		return c.see(sighting{what: "path", place: u[:strings.IndexAny(u+"?", "?#;(")]}) == 1 // a session's ID may follow
	}
	isFurther := !isNewPath(found.url.String()) && found.url.RawQuery != ""
	leadsOn := false
	for _, link := range found.links {
		leadsOn = isNewPath(link.URL) || leadsOn
	}
	shown := sighting{what: fmt.Sprint("text of a page that is wanted: ", wanted)}
	if !found.shows.isLong {
		shown.place = found.url.Host + found.url.Path + "#" + routeOf(found.url)
	}
	repeats := false
	for _, shown.hash = range []uint64{found.shows.text, found.shows.content} {
		repeats = shown.hash != 0 && c.see(shown) > 1 || repeats
	}
	return repeats && (!isFurther || !leadsOn)
}

// isEndless counts a page, and reports whether its series has long shown nothing new.
func (c *crawl) isEndless(found *result) bool {
	alike := c.see(sighting{"wording", seriesOf(found.url), found.shows.wording})
	return alike > maxLikePages || alike > maxLikeDates && isCalendar(found.url)
}
