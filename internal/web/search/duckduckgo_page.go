package search

import (
	"bytes"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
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

// parseResultsPage reads the html and the lite layout alike: in both, a result
// is a link followed by its snippet. It goes by elements and never by words,
// because a page repeats the query.
func parseResultsPage(body []byte) resultsPage {
	var page resultsPage
	root, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return page
	}
	wantsSnippet := false
	for node := range root.Descendants() {
		switch {
		case node.Type != html.ElementNode:
		case node.DataAtom == atom.A && hasClass(node, "result__a", "result-link"):
			result := Result{URL: unwrap(attribute(node, "href")), Title: textOf(node)}
			// Ads alone, or links that we cannot follow, may be a change of layout, and never pass for an empty answer.
			wantsSnippet = strings.HasPrefix(result.URL, "http") && !isAd(node, result)
			if wantsSnippet {
				page.kind, page.results = listPage, append(page.results, result)
			}
		case wantsSnippet && hasClass(node, "result__snippet", "result-snippet"):
			page.results[len(page.results)-1].Snippet, wantsSnippet = textOf(node), false
		case hasClass(node, "no-results", "no-results__message"):
			page.kind = max(page.kind, emptyPage)
		case attribute(node, "id") == "challenge-form" || strings.HasPrefix(attribute(node, "class"), "anomaly-modal"):
			page.kind = max(page.kind, challengePage)
		case node.DataAtom == atom.Form && page.next == nil:
			page.next = nextFields(node)
		}
	}
	return page
}

// unwrap returns the target of a link that goes through DuckDuckGo's redirector.
func unwrap(link string) string {
	target, err := url.Parse(escapeStray(link))
	if err != nil || target.Path != "/l/" {
		return link
	}
	if target.Host != "" && !isDuckDuckGo(target) {
		return link
	}
	return target.Query().Get("uddg")
}

func isDuckDuckGo(target *url.URL) bool {
	return strings.HasSuffix("."+target.Hostname(), ".duckduckgo.com")
}

func isAd(link *html.Node, result Result) bool {
	for node := range link.Ancestors() {
		if hasClass(node, "result--ad", "result-sponsored") {
			return true
		}
	}
	target, err := url.Parse(result.URL)
	return err == nil && isDuckDuckGo(target) && target.Path == "/y.js"
}

// nextFields returns a form's hidden fields if its button says Next.
func nextFields(form *html.Node) url.Values {
	fields, isNext := url.Values{}, false
	for node := range form.Descendants() {
		if node.DataAtom != atom.Input {
			continue
		}
		switch value := attribute(node, "value"); attribute(node, "type") {
		case "submit":
			isNext = isNext || strings.HasPrefix(value, "Next")
		case "hidden":
			fields.Set(attribute(node, "name"), value)
		}
	}
	if !isNext {
		return nil
	}
	return fields
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func hasClass(node *html.Node, either, or string) bool {
	for class := range strings.FieldsSeq(attribute(node, "class")) {
		if class == either || class == or {
			return true
		}
	}
	return false
}

func textOf(node *html.Node) string {
	var text strings.Builder
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		} else if inner.DataAtom == atom.Br {
			text.WriteByte(' ')
		}
	}
	return text.String()
}
