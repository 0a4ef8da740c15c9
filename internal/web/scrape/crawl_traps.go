package scrape

import (
	"hash/maphash"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/text/passage"
)

// A site can make up URLs without end: with a session ID in each link, with a
// relative link that leads ever deeper, or with a calendar's "next month".

const (
	maxSegmentRepeats = 3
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

func fingerprintOf(doc *document, options Options) fingerprint {
	if doc.html == nil {
		return fingerprint{text: maphash.Bytes(fingerprintSeed, doc.content.body), isLong: len(doc.content.body) >= minOwnText}
	}
	page := doc.html
	var shows fingerprint
	if options.Selector == "" {
		shows.text, shows.isLong = page.TextHash, page.TextSize >= minOwnText
	}
	// A clock or a random tip changes a page's text, but not its content.
	if options.Selector == "" && len(page.Markdown) >= minOwnText {
		shows.content = maphash.String(fingerprintSeed, page.Title+passage.WithoutLinks(page.Markdown))
	}
	if isCalendar(doc.url) || doc.url.RawQuery != "" && numberedParameter().MatchString(doc.url.RawQuery) {
		shows.wording = wordingOf(doc)
	}
	return shows
}

const dateWords = `jan feb mar apr may jun jul aug sep sept oct nov dec
	january february march april june july august september october november december
	mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday st nd rd th`

// wordingOf hashes the set of words in a page's source, which a calendar's empty months share.
func wordingOf(doc *document) (sum uint64) {
	seen := map[string]bool{}
	for word := range strings.FieldsSeq(dateWords) {
		seen[word] = true
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(string(doc.content.body)), partsWords) {
		if !seen[word] && !strings.ContainsFunc(word, unicode.IsDigit) {
			seen[word] = true
			sum += maphash.String(fingerprintSeed, word)
		}
	}
	return sum
}

var (
	calendarURL = lazyRegexp(`(?i)[/=_-](1[89]|2\d)\d\d[/-]?\d\d?([/-]?\d\d?)?(/|\.html?)?($|[?&])` +
		`|[?&](year|month|week|day|date|y|m)=|calendar\D*\d` +
		`|[/=](1[89]|2\d)\d\d[/-](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*([/-]\d\d?)?/?($|[?&])`)
	token             = lazyRegexp(`;[^/]*|/\(S\(\w+\)\)`)
	numberedParameter = lazyRegexp(`=-?\d{1,10}\b`)
)

func isCalendar(target *url.URL) bool {
	return strings.ContainsFunc(target.RequestURI(), unicode.IsDigit) && calendarURL().MatchString(target.RequestURI())
}

// seriesOf is the same for the pages of one calendar, and for URLs that differ only in the numbers of their query.
func seriesOf(target *url.URL) string {
	if isCalendar(target) {
		return "calendar"
	}
	return target.Path + "?" + numberedParameter().ReplaceAllString(target.RawQuery, "=0")
}

// isLoop reports whether a path repeats a folder as only a relative link in a loop would.
func isLoop(target *url.URL) bool {
	if strings.Count(target.Path, "/") <= maxSegmentRepeats {
		return false
	}
	segments := strings.Split(target.Path, "/")
	slices.Sort(segments)
	for i := maxSegmentRepeats; i < len(segments); i++ {
		if segments[i] == segments[i-maxSegmentRepeats] && strings.ContainsFunc(segments[i], unicode.IsLetter) {
			return true
		}
	}
	return false
}

// traps remembers what a crawl has seen.
type traps struct {
	shown map[shownKey]bool // true if the page was wanted
	alike map[shownKey]int
	paths map[string]bool // of the pages and their links, without tokens
}

type shownKey struct {
	hash  uint64
	place string
}

func newTraps() traps {
	return traps{shown: map[shownKey]bool{}, alike: map[shownKey]int{}, paths: map[string]bool{}}
}

// withoutTokens is a URL up to its query, without any session ID in its path.
func withoutTokens(target string) string {
	target, _, _ = strings.Cut(target, "#")
	target, _, _ = strings.Cut(target, "?")
	if strings.ContainsAny(target, ";(") {
		return token().ReplaceAllString(target, "")
	}
	return target
}

// isRepeat reports whether a page shows what an earlier one did. A short page must also have the same path.
// A further page of a gallery is no repeat, though only its links are new.
func (t *traps) isRepeat(found *result, wanted bool) bool {
	shows, place := found.shows, withoutTokens(found.url.String())
	isFurther := found.url.RawQuery != "" && t.paths[place]
	leadsOn := false
	for _, link := range found.links {
		if target := withoutTokens(link.URL); !t.paths[target] && len(t.paths) < maxKnownURLs {
			t.paths[target], leadsOn = true, true
		}
	}
	t.paths[place] = true
	place += "#" + routeOf(found.url)
	if shows.isLong {
		place = ""
	}
	repeats := false
	for _, hash := range []uint64{shows.text, shows.content} {
		key := shownKey{hash, place}
		wasWanted, seen := t.shown[key]
		repeats = repeats || hash != 0 && seen && (wasWanted || !wanted)
		t.shown[key] = wasWanted || wanted
	}
	return repeats && (!isFurther || !leadsOn)
}

// isEndless counts a page, and reports whether its series has long shown nothing new.
func (t *traps) isEndless(shows fingerprint, target *url.URL) bool {
	key := shownKey{shows.wording, seriesOf(target)}
	t.alike[key]++
	return t.alike[key] > maxLikePages || t.alike[key] > maxLikeDates && isCalendar(target)
}
