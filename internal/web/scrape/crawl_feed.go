package scrape

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/meta"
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
	URLs         []string    `xml:"url>loc"`
	Sitemaps     []string    `xml:"sitemap>loc"`
	ChannelItems []listEntry `xml:"channel>item"`
	ChannelLinks []listLink  `xml:"channel>link"`
	Items        []listEntry `xml:"item"`
	Entries      []listEntry `xml:"entry"`
	Links        []listLink  `xml:"link"`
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

// listOpening matches the first element of a sitemap or a feed.
var listOpening = plain.Pattern(`^(<[?!][^>]*>|<!--(?s:.*?)-->|\s)*<(\w+:)?(urlset|sitemapindex|rss|feed|rdf)[\s>]`)

func (c content) isList() bool { return listOpening().MatchString(c.opening()) }

// parseList reads text that is UTF-8 already, and as loosely written as real feeds are.
func parseList(text []byte) (*list, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var root listXML
	if err := decoder.Decode(&root); err != nil {
		return nil, fmt.Errorf("the sitemap or feed is broken: %w", err)
	}
	found := &list{lists: root.Sitemaps}
	for _, u := range root.URLs {
		found.pages = append(found.pages, listedPage{url: u, rank: rankListed})
	}
	for _, entry := range slices.Concat(root.Items, root.ChannelItems, root.Entries) {
		u := linkOf(entry.Links, "alternate")
		if u == "" && fetch.HasScheme(entry.GUID) {
			u = entry.GUID
		}
		found.pages = append(found.pages, listedPage{u, meta.Day(cmp.Or(entry.Published, entry.PubDate, entry.Date)), rankListed})
	}
	links := slices.Concat(root.Links, root.ChannelLinks)
	found.lists, found.home = append(found.lists, linkOf(links, "next")), linkOf(links, "alternate")
	return found, nil
}

// textSitemap matches the opening of a sitemap that is a URL on each line.
var textSitemap = plain.Pattern(`^https?://\S+[ \t]*(\r|\n|$)`)

func parseTextSitemap(text []byte) *list {
	found := &list{}
	for word := range strings.FieldsSeq(string(text)) {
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
