package clean

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding/charmap"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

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
		return nil, fmt.Errorf("cannot read the page, whose elements may nest at most %d deep: %w", dom.MaxDepth, err)
	}
	return doc, nil
}

// flatten rewrites a page that is too deep for the parser, usually because it never closes some tag.
// As in a browser, an element past a certain depth becomes a sibling and not a child.
func flatten(source []byte) []byte {
	const maxOpen = dom.MaxDepth / 5 // a table opens four elements
	closesItself := dom.Is(atom.P, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Td, atom.Th, atom.Tbody, atom.Option,
		atom.Br, atom.Hr, atom.Img, atom.Input, atom.Meta, atom.Link, atom.Source, atom.Wbr, atom.Col, atom.Area)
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
		case tag == "" || closesItself(&html.Node{DataAtom: atom.Lookup(name)}):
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
var emptyElement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(title|script|style|textarea|iframe|video|audio|canvas|a|pre|code|h[1-6])((?:\s[^<>]*["'\s])?)/>`)
})

// closeEmptyElements rewrites XHTML's <title/>, which HTML reads as an opening tag.
func closeEmptyElements(source []byte) []byte {
	opening := source[:min(len(source), 512)]
	if !bytes.HasPrefix(opening, []byte("<?xml")) && !bytes.Contains(opening, []byte("/1999/xhtml")) {
		return source
	}
	var closed []byte
	done := 0
	for at := 0; ; {
		length := bytes.Index(source[at:], []byte("/>"))
		if length < 0 {
			return append(closed, source[done:]...)
		}
		start, end := at+max(0, bytes.LastIndexByte(source[at:at+length], '<')), at+length+len("/>")
		if match := emptyElement().FindSubmatch(source[start:end]); match != nil {
			closed = fmt.Appendf(append(closed, source[done:start]...), "<%s%s></%[1]s>", match[1], match[2])
			done = end
		}
		at = end
	}
}

// undoDoubleEncoding restores a page whose UTF-8 was read as Latin-1 and saved again. Such a
// page spells → as â and two control characters, so dropping those would lose what it says.
func undoDoubleEncoding(source []byte) []byte {
	// Its first character past ASCII must be one of Â to ô, which rules out most pages at once.
	if at := slices.IndexFunc(source, func(c byte) bool { return c >= utf8.RuneSelf }); at < 0 || source[at] != 0xC3 {
		return source
	}
	if once, err := charmap.ISO8859_1.NewEncoder().Bytes(source); err == nil && utf8.Valid(once) {
		return once
	}
	return source
}
