package extract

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
