package clean

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/charmap"

	"github.com/devinify/devinify/internal/base/plain"
)

// maxDepth is the HTML parser's limit on open elements.
const maxDepth = 512

// Parse reads the page as a browser without scripts would, so that <noscript> holds elements.
func Parse(source []byte) (*html.Node, error) {
	source = bytes.TrimPrefix(source, []byte("\uFEFF"))
	if !utf8.Valid(source) {
		source = bytes.ToValidUTF8(source, []byte("\uFFFD"))
	}
	source = closeEmptyElements(undoDoubleEncoding(source))
	doc, err := html.ParseWithOptions(bytes.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		doc, err = html.ParseWithOptions(bytes.NewReader(flatten(source)), html.ParseOptionEnableScripting(false))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the page, whose elements may nest at most %d deep: %w", maxDepth, err)
	}
	return doc, nil
}

// flatten rewrites a page that is too deep for the parser, usually because it never closes some tag.
// As in a browser, an element past a certain depth becomes a sibling and not a child.
func flatten(source []byte) []byte {
	const maxOpen = maxDepth / 5 // a table opens four elements
	needNoEnd := strings.Fields("p li dt dd tr td th tbody option br hr img input meta link source wbr col area")
	flat := make([]byte, 0, len(source))
	open, depth := map[string]int{}, 0
	for tokens := html.NewTokenizer(bytes.NewReader(source)); ; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			return flat
		}
		raw := bytes.Clone(tokens.Raw())
		name, _ := tokens.TagName()
		switch tag := string(name); {
		case tag == "" || slices.Contains(needNoEnd, tag):
		case kind == html.EndTagToken && open[tag] > 0:
			open[tag]--
			depth--
		case kind != html.EndTagToken && depth >= maxOpen && open[tag] > 0:
			flat = append(flat, "</"+tag+">"...)
		case kind != html.EndTagToken:
			open[tag]++
			depth++
		}
		flat = append(flat, raw...)
	}
}

// emptyElement matches those that swallow the rest of a page if they are left open.
var emptyElement = plain.Pattern(`<(title|script|style|textarea|iframe|video|audio|canvas|a|pre|code|h[1-6])((?:\s[^<>]*["'\s])?)/>`)

// closeEmptyElements rewrites XHTML's <title/>, which HTML reads as an opening tag.
func closeEmptyElements(source []byte) []byte {
	opening := source[:min(len(source), 512)]
	if !bytes.HasPrefix(opening, []byte("<?xml")) && !bytes.Contains(opening, []byte("/1999/xhtml")) {
		return source
	}
	// The pattern is slow, so it sees only the tags that end so.
	closed := make([]byte, 0, len(source))
	for part := range bytes.SplitAfterSeq(source, []byte("/>")) {
		tag := max(0, bytes.LastIndexByte(part, '<'))
		closed = append(closed, part[:tag]...)
		closed = append(closed, emptyElement().ReplaceAll(part[tag:], []byte("<$1$2></$1>"))...)
	}
	return closed
}

// undoDoubleEncoding restores a page whose UTF-8 was read as Latin-1 and saved again. Such a
// page spells → as â and two control characters, so dropping those would lose what it says.
func undoDoubleEncoding(source []byte) []byte {
	// Its first character past ASCII is one of Â to ô, and the next is below À, which rules out most pages at once.
	if _, rest, _ := bytes.Cut(source, []byte{0xC3}); len(rest) < 2 || rest[1] != 0xC2 {
		return source
	}
	if once, err := charmap.ISO8859_1.NewEncoder().Bytes(source); err == nil && utf8.Valid(once) {
		return once
	}
	return source
}
