package scrape

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/web/fetch"
)

// list is what a sitemap, a sitemap index, an RSS or Atom feed, or a guide names.
type list struct {
	pages []listedPage
	lists []string // further sitemaps, or a feed's next page
	home  string   // the site that a feed belongs to
}

type listedPage struct {
	url, published string
	rank           rank
}

// listXML covers all four formats, whose element names do not clash.
type listXML struct {
	URLs     []string    `xml:"url>loc"`
	Sitemaps []string    `xml:"sitemap>loc"`
	Channel  *listXML    `xml:"channel"`
	Items    []listEntry `xml:"item"`
	Entries  []listEntry `xml:"entry"`
	Links    []listLink  `xml:"link"`
}

type listEntry struct {
	Links     []listLink `xml:"link"`
	GUID      string     `xml:"guid"`
	Published string     `xml:"published"`
	PubDate   string     `xml:"pubDate"`
	Date      string     `xml:"date"`
}

type listLink struct {
	Rel  string `xml:"rel,attr"`
	Href string `xml:"href,attr"`
	Text string `xml:",chardata"`
}

// newListDecoder reads text that is UTF-8 already, and as loosely written as real feeds are.
func newListDecoder(text string) *xml.Decoder {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder
}

// isList reports whether the content is a sitemap or a feed, going by its first element.
func (c content) isList() bool {
	opening := c.opening()
	if !strings.HasPrefix(opening, "<") {
		return false
	}
	for decoder := newListDecoder(opening); ; {
		token, err := decoder.RawToken()
		if err != nil {
			return false
		}
		if element, ok := token.(xml.StartElement); ok {
			return isOneOf(element.Name.Local, "urlset sitemapindex rss feed rdf")
		}
	}
}

func parseList(text string) (list, error) {
	var root listXML
	if err := newListDecoder(text).Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		return list{}, fmt.Errorf("the sitemap or feed is broken: %w", err)
	}
	var found list
	for _, part := range []*listXML{&root, cmp.Or(root.Channel, &listXML{})} {
		for _, u := range part.URLs {
			found.pages = append(found.pages, listedPage{u, "", rankListed})
		}
		for _, entry := range append(part.Items, part.Entries...) {
			u := linkOf(entry.Links, "alternate")
			if u == "" && fetch.HasScheme(entry.GUID) {
				u = entry.GUID
			}
			found.pages = append(found.pages, listedPage{u, feedDate(cmp.Or(entry.Published, entry.PubDate, entry.Date)), rankListed})
		}
		found.lists = append(found.lists, part.Sitemaps...)
		if next := linkOf(part.Links, "next"); next != "" {
			found.lists = append(found.lists, next)
		}
		found.home = cmp.Or(found.home, linkOf(part.Links, "alternate"))
	}
	return found, nil
}

// textSitemap matches the opening of a sitemap that is a URL on each line.
var textSitemap = lazyRegexp(`^https?://\S+[ \t]*(\r|\n|$)`)

func parseTextSitemap(text string) *list {
	found := &list{}
	for word := range strings.FieldsSeq(text) {
		if fetch.HasScheme(word) {
			found.pages = append(found.pages, listedPage{word, "", rankListed})
		}
	}
	return found
}

func linkOf(links []listLink, rel string) string {
	for _, link := range links {
		if cmp.Or(link.Rel, "alternate") == rel {
			return strings.TrimSpace(cmp.Or(link.Href, link.Text))
		}
	}
	return ""
}

// feedDate returns the day of an RFC 3339 or RFC 822 time, as its author saw it.
func feedDate(written string) string {
	if _, afterWeekday, ok := strings.Cut(written, ","); ok {
		written = afterWeekday
	}
	words := strings.Fields(written)
	day, _, _ := strings.Cut(strings.Join(words[:min(len(words), 3)], " "), "T")
	for _, form := range []string{time.DateOnly, "2 Jan 2006", "2 January 2006", "2 Jan 06"} {
		if date, err := time.Parse(form, day); err == nil {
			return date.Format(time.DateOnly)
		}
	}
	return ""
}
