package extract

import (
	"golang.org/x/net/html/atom"
)

// generators says where documentation generators and wikis put the text.
// A row is tried only on a page that has its sign as a class or an id.
var generators = []struct{ name, sign, text string }{
	{"Sphinx, Read the Docs theme", "rst-content", "[itemprop=articleBody], .rst-content [role=main]"},
	{"Sphinx, PyData theme", "bd-article", ".bd-article"},
	{"Sphinx, Furo theme", "furo-main-content", "#furo-main-content"},
	{"Sphinx", "documentwrapper", ".documentwrapper .body"},
	{"MkDocs Material", "md-content__inner", ".md-content__inner"},
	{"Docusaurus", "theme-doc-markdown", ".theme-doc-markdown"},
	{"VitePress", "vp-doc", "main .vp-doc"},
	{"VuePress", "theme-default-content", ".theme-default-content"},
	{"Starlight", "sl-markdown-content", "main"},
	{"Docsy", "td-content", ".td-content"},
	{"Antora", "nav-container", "article.doc"},
	{"Asciidoctor", "sectionbody", "body.article > #content, body.book > #content"},
	{"mdBook", "page-wrapper", ".page > .content > main"},
	{"GitBook, bookdown", "page-inner", ".book-body .page-inner"},
	{"Just the Docs", "main-content-wrap", ".main-content-wrap #main-content"},
	{"rustdoc", "rustdoc", "#main-content"},
	{"Javadoc", "flex-content", ".flex-content > main"},
	{"Doxygen", "headertitle", "div.contents"},
	{"pkgsite", "UnitDoc", ".UnitDetails-content"},
	{"ExDoc", "content-inner", "#content.content-inner"},
	{"DocBook", "navheader", ".navheader + div"},
	{"DevSite", "devsite-article-body", ".devsite-article-body"},
	{"MediaWiki", "mw-parser-output", "#mw-content-text"},
	{"DokuWiki", "dokuwiki", ".dokuwiki div.page"},
}

// document is the text of a page that a known generator made, or nil.
func (l *layout) document() *box {
	for _, generator := range generators {
		if !l.names[generator.sign] {
			continue
		}
		if found := outermost(l.root.Node, matcher(generator.text)); len(found) == 1 && hasText(found[0]) {
			return l.boxOf(found[0])
		}
	}
	return nil
}

// trimDocument takes the furniture out of something that is known to be content.
func trimDocument(document *box) {
	document.sweep(func(b *box) bool {
		if b.code > 0 || b.total.text*2 > document.total.text {
			return false
		}
		return isClutter(b) || b.has(navigation|trail) && b.total.prose == 0 && b.DataAtom != atom.Code ||
			b.has(sharing|promotion|overlay|footer|menu) && isBlock(b.Node) && b.total.prose < 200 && !isTablePart(b)
	})
}

func isTablePart(b *box) bool {
	return is(atom.Table, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Td, atom.Th)(b.Node)
}

// isClutter reports whether b is something that no reader reads, wherever it stands.
func isClutter(b *box) bool {
	switch {
	case b.code > 0 || b.DataAtom == atom.Math:
		return false
	case b.DataAtom == atom.Button: // but not the heading of a fold, or a word in a sentence
		return b.headings == 0 && !isHeading(b.parent.Node) && !hasOwnText(b.parent.Node) && (b.total.text < 20 || !hasAttr(b.Node, "aria-expanded") && b.total.text < 40)
	case b.has(hidden):
		return !isFolded(b)
	case b.has(unspoken):
		return b.total.text < 40 && b.total.text > 0 && closest(b.Node, is(atom.Td)) == nil
	}
	return b.DataAtom == atom.Textarea && b.total.text < minProse
}

// isFolded reports whether a hidden box is one that a click would show.
func isFolded(b *box) bool {
	for level, around := 0, b; around != nil && level < 4; level, around = level+1, around.parent {
		if around.has(faq) {
			return true
		}
	}
	return containsAny(attr(b.Node, "role"), "tabpanel", "region") || hasAttr(b.Node, "aria-labelledby") ||
		containsAny(attr(b.Node, "class"), "collaps", "spoiler", "tab", "answer", "toggle")
}
