package content

import (
	"slices"

	"golang.org/x/net/html"

	"github.com/devinify/devinify/internal/text/extract/dom"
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
	{"Asciidoctor, AsciiDoc", "sectionbody", "body > #header:has(h1), body > #content:has(.sectionbody)"},
	{"mdBook", "page-wrapper", ".page > .content > main"},
	{"GitBook, bookdown", "page-inner", ".book-body .page-inner"},
	{"Just the Docs", "main-content-wrap", ".main-content-wrap #main-content"},
	{"rustdoc", "rustdoc", "#main-content"},
	{"Javadoc", "flex-content", ".flex-content > main"},
	{"Doxygen", "headertitle", ".headertitle, div.contents"},
	{"pkgsite", "UnitDoc", ".UnitDetails-content"},
	{"ExDoc", "content-inner", "#content.content-inner"},
	{"DocBook", "navheader", ".navheader + div"},
	{"DocBook, with its own navigation", "titlepage", "body > .book, body > .part, body > .chapter, body > .appendix, body > .sect1, body > .article, body > .refentry"},
	{"GTK-Doc", "refnamediv", "body > .refentry"},
	{"TypeDoc", "tsd-page-title", ".col-content"},
	{"Node.js API", "apicontent", "#apicontent"},
	{"DevSite", "devsite-article-body", ".devsite-article-body"},
	{"Gitea, a diff", "diff-file-boxes", ".issue-title, .commit-header, #diff-file-boxes"},
	{"Gitea, a file", "non-diff-file-content", ".repo-path, .file-view"},
	{"MediaWiki", "mw-parser-output", "#mw-content-text"},
	{"DokuWiki", "dokuwiki", ".dokuwiki div.page"},
}

// document is the text of a page that a known generator made, or nil.
func (m *measuredPage) document() *html.Node {
	for _, generator := range generators {
		if !m.names[generator.sign] {
			continue
		}
		parts := dom.Outermost(m.root.Node, generator.text)
		if len(parts) > maxDocumentParts || !slices.ContainsFunc(parts, dom.HasText) {
			continue
		}
		for _, part := range parts {
			trimDocument(&m.boxes[slices.IndexFunc(m.boxes, func(b box) bool { return b.Node == part })])
		}
		return dom.Gather(parts)
	}
	return nil
}

// maxDocumentParts allows for a title and a summary apart from the text. More matches are a chance likeness.
const maxDocumentParts = 3
