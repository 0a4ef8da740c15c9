package meta

import (
	"cmp"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// dateMeta names the <meta> tags that hold a publication date, the surest first.
var dateMeta = []string{
	"article:published_time", "og:article:published_time", "og:published_time", "datepublished",
	"citation_publication_date", "citation_date", "dc.date.issued", "dcterms.issued", "dcterms.created",
	"parsely-pub-date", "sailthru.date", "pubdate", "publishdate", "publish_date", "publish-date",
	"published_time", "dc.date", "dcterms.date", "date",
}

// dateLayouts are the ways of writing a date that can be read in only one way.
var dateLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "2006年1月2日", "January 2 2006", "Jan 2 2006", "2 January 2006", "2 Jan 2006",
}

var writtenDate = plain.Pattern(`\d{4}[-/.年]\d\d?[-/.月]\d\d?日?` +
	`|([A-Z][a-z]{2,8})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})` +
	`|(\d\d?)(?:st|nd|rd|th)? ([A-Z][a-z]{2,8})\.?,? (\d{4})`)

func mayHoldDate(n *html.Node) bool {
	if n.DataAtom == atom.Time || dom.Attr(n, "itemprop") == "datePublished" {
		return true
	}
	class := dom.Attr(n, "class")
	if !plain.ContainsAny(class, "date", "Date", "ublish", "yline", "-meta") { // most elements, quickly
		return false
	}
	for word := range dom.NameWords(class) {
		switch word {
		case "date", "pubdate", "dateline", "published", "byline", "meta":
			return n.DataAtom != atom.Body
		}
	}
	return false
}

// Published is the day the page says it was published, in the page's own time zone.
func (h *Head) Published() string {
	for _, name := range dateMeta {
		if day := Day(h.meta[name]); day != "" {
			return day
		}
	}
	for _, data := range h.linkData {
		// Many pages' JSON-LD is not valid JSON, and the key may lie at any depth.
		if _, rest, ok := strings.Cut(data, `"datePublished"`); ok {
			value, _, _ := strings.Cut(strings.TrimLeft(rest, ": \t\r\n\""), `"`)
			if day := Day(value); day != "" {
				return day
			}
		}
	}
	return shownDay(h.doc)
}

// maxDateHolders is how many elements are tried. A page's own date is among its first.
const maxDateHolders = 20

// shownDay is the first date that the page shows its readers as its own.
func shownDay(doc *html.Node) (day string) {
	tried := 0
	dom.Find(doc, func(n *html.Node) bool {
		if !mayHoldDate(n) {
			return false
		}
		tried++
		if !dom.IsWithin(n, isAboutOtherPages) && !isRevisionDate(n) {
			day = cmp.Or(Day(dom.FirstAttr(n, "datetime", "content", "title")), Day(dom.TextOf(n)))
		}
		return day != "" || tried == maxDateHolders
	})
	return day
}

// isAboutOtherPages reports whether n is a menu, or a teaser whose heading links to its post.
func isAboutOtherPages(n *html.Node) bool {
	if !dom.Is(n, "article, li") {
		return dom.Is(n, "nav, aside") || dom.Is(n, "[class*=related], [class*=-card], [class*=teaser]") && !dom.Has(n, "h1")
	}
	return dom.Is(dom.Find(n, dom.IsHeading), ":has(a), a > *") &&
		(dom.Is(dom.NextElement(n), n.Data) || dom.Is(dom.PreviousElement(n), n.Data))
}

func isRevisionDate(n *html.Node) bool {
	label := dom.Attr(n, "class") + dom.Attr(n, "itemprop") + dom.Attr(n.Parent, "class")
	if before := n.PrevSibling; before != nil && before.Type == html.TextNode {
		label += before.Data
	}
	label = strings.ToLower(label + dom.TextOf(n))
	return plain.ContainsAny(label, "updated", "modified", "edited") && !strings.Contains(label, "publish")
}

// Day finds a date in a short text and writes it as YYYY-MM-DD.
func Day(text string) string {
	text = strings.TrimSpace(text)
	if text == "" || len(text) > 100 {
		return ""
	}
	day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	if err != nil {
		match := writtenDate().FindStringSubmatch(text)
		if match == nil {
			return ""
		}
		written := match[0]
		if parts := dom.OneLine(strings.Join(match[1:], " ")); parts != "" {
			written = parts
		}
		for _, layout := range dateLayouts {
			day, err = time.Parse(layout, written)
			if err == nil {
				break
			}
		}
	}
	if err != nil || day.Year() < 1000 { // templates print the zero time for a missing date
		return ""
	}
	return day.Format(time.DateOnly)
}
