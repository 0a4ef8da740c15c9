package search

import (
	"bytes"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/web/fetch"
)

// pageKind rises with how much a sign counts: a page with results is no challenge, whatever else it holds.
type pageKind int

const (
	unknownPage pageKind = iota
	challengePage
	emptyPage
	listPage
)

// resultsPage is what one page of DuckDuckGo says.
type resultsPage struct {
	kind    pageKind
	results []Result
	next    url.Values // the fields of its Next form, if it has one
}

// The parts of the html page, and of the lite page. In both, a result is a link followed by its snippet.
const (
	resultLinks = "a.result__a, a.result-link"
	snippets    = ".result__snippet, .result-snippet"
	ads         = ".result--ad, .result-sponsored"
	noResults   = ".no-results, .no-results__message"
	challenges  = "#challenge-form, [class^=anomaly-modal]"
	nextForms   = "form:has(input[type=submit][value^=Next])"
	formFields  = "input[type=hidden]"
)

// parseResultsPage goes by elements and never by words, because a page repeats the query.
func parseResultsPage(body []byte) (page resultsPage) {
	root, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return page
	}
	wantsSnippet := false
	dom.Walk(root, func(n *html.Node) bool {
		switch {
		case dom.Is(n, ads):
			return false
		case dom.Is(n, resultLinks):
			link := unwrap(dom.Attr(n, "href"))
			// Ads alone, or links that we cannot follow, may be a change of markup, and never pass for an empty answer.
			wantsSnippet = strings.HasPrefix(link, "http") && !strings.Contains(link, "duckduckgo.com/y.js")
			if wantsSnippet {
				page.kind, page.results = listPage, append(page.results, Result{URL: link, Title: dom.TextOf(n)})
			}
		case wantsSnippet && dom.Is(n, snippets):
			page.results[len(page.results)-1].Snippet, wantsSnippet = dom.TextOf(n), false
		case dom.Is(n, noResults):
			page.kind = max(page.kind, emptyPage)
		case dom.Is(n, challenges):
			page.kind = max(page.kind, challengePage)
		case page.next == nil && dom.Is(n, nextForms):
			page.next = url.Values{}
			for _, input := range dom.Outermost(n, formFields) {
				page.next.Set(dom.Attr(input, "name"), dom.Attr(input, "value"))
			}
		}
		return true
	})
	return page
}

// unwrap returns the target of a link that goes through DuckDuckGo's redirector.
func unwrap(link string) string {
	target, err := url.Parse(fetch.EscapeStray(link))
	if err != nil || target.Path != "/l/" {
		return link
	}
	if target.Host != "" && !strings.HasSuffix("."+target.Hostname(), ".duckduckgo.com") {
		return link
	}
	return target.Query().Get("uddg")
}
