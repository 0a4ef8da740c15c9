package content

import (
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// role is what an element's tag, ARIA role, classes and id say that it is for. An element may have several.
type role uint64

const (
	navigation role = 1 << iota // <nav> and its ARIA kin
	menu                        // named as a menu
	siteHeader
	footer
	aside   // <aside>
	sidebar // named as one
	widget
	overlay // dialogs and consent notices
	comments
	related
	sharing
	promotion
	signup
	byline
	contents    // a table of contents
	breadcrumbs // breadcrumbs, and links to the next page
	filters
	reviews
	caption
	control // buttons and fields
	form
	hidden
	maybeHidden  // has a class that often hides, though perhaps only on some screens
	screenReader // text that is only for screen readers, or kept from them
	carousel
	card
	faq
	hero
	mainPart // <main>
	article  // <article>
	body     // named as the text itself
	content  // named as content, which may mean much or little

	roleCount = iota
)

// roleWords are the words in classes and ids that give a role.
var roleWords = []struct {
	role  role
	words string
}{
	{menu, "nav navbar navigation menu menus submenu megamenu subnav topnav sidenav mainnav navbox toolbar topbar dropdown skip drawer offcanvas"},
	{siteHeader, "header masthead banner announcement"},
	{footer, "footer colophon copyright legal disclaimer disclosure printfooter"},
	{sidebar, "sidebar aside rail sidebars"},
	{widget, "widget widgets"},
	{overlay, "modal popup dialog overlay lightbox cookie cookies consent gdpr onetrust cmplz cky popover tooltip toast minicart"},
	{comments, "comment comments commentlist disqus respond replies discussion"},
	{related, "related recommended recommendations recommendation similar popular trending recent latest recirc outbrain taboola upsell upsells yarpp readmore relatedposts"},
	{sharing, "share sharing social socials sharedaddy follow addtoany likes feedback helpful rating vote"},
	{promotion, "ad ads advert advertisement advertising sponsor sponsored promo promotion cta adsbygoogle affiliate donate"},
	{signup, "newsletter subscribe subscription signup optin login signin register"},
	{byline, "author authors byline bio meta metadata date timestamp tags categories catlinks avatar postmeta dateline"},
	{contents, "toc tableofcontents toctree"},
	{breadcrumbs, "breadcrumb breadcrumbs crumbs pagination pager paging prev previous pagenav editsection"},
	{filters, "filter filters facet facets sort sorting refinement search"},
	{reviews, "review reviews testimonial testimonials"},
	{caption, "caption credit credits figcaption"},
	{control, "btn button buttons actions"},
	{carousel, "carousel slider swiper slick slide splide"},
	{card, "card cards teaser tile excerpt"},
	{faq, "faq faqs accordion description specs specifications"},
	{hero, "hero intro lead standfirst subtitle dek summary"},
	{body, "prose richtext rte wysiwyg markdown"},
	{content, "content article post entry story body text main"},
}

var wordRoles = sync.OnceValue(func() map[string]role {
	roles := make(map[string]role, 256)
	for _, row := range roleWords {
		for word := range strings.FieldsSeq(row.words) {
			roles[word] = row.role
		}
	}
	return roles
})

// roleOfName reads one class or id, such as "related-posts" or "ShareBar_root__x1".
func roleOfName(name string) (r role) {
	switch name {
	case "raw-content": // the source of a comment, kept for its editor
		return hidden
	case "hide", "hidden", "d-none", "is-hidden", "invisible", "w-condition-invisible":
		return maybeHidden
	}
	// These describe a state, a layout or a subject, and not the element.
	if strings.ContainsAny(name, ":[(") || dom.HasAnyPrefix(name, "has-", "no-", "with-", "is-", "tag-", "category-", "text-", "elementor-widget", "justify-", "not-") {
		return 0
	}
	name, _, _ = strings.Cut(name, "--with")
	roles := wordRoles()
	var previous string
	for word := range dom.NameWords(name) {
		r |= roles[word]
		switch previous {
		case "entry", "post", "article", "story", "blog", "rich":
			if word == "content" || word == "body" || word == "text" {
				r |= body
			}
		case "of":
			if word == "contents" {
				r |= contents
			}
		}
		previous = word
	}
	return r
}

// roleOfMarkup reads the tag and the attributes other than class and id.
func roleOfMarkup(n *html.Node) (r role) {
	switch n.DataAtom {
	case atom.Nav:
		r = navigation
	case atom.Header:
		r = siteHeader
	case atom.Footer:
		r = footer
	case atom.Aside:
		r = aside
	case atom.Dialog:
		r = overlay
	case atom.Figcaption:
		r = caption
	case atom.Button, atom.Label, atom.Textarea:
		r = control
	case atom.Form:
		r = form
	case atom.Main:
		r = mainPart
	case atom.Article:
		r = article
	case atom.Details:
		r = faq
	}
	switch dom.Attr(n, "role") {
	case "navigation", "menu", "menubar", "search", "toolbar":
		r |= navigation
	case "banner":
		r |= siteHeader
	case "contentinfo":
		r |= footer
	case "complementary":
		r |= aside
	case "dialog", "alertdialog", "tooltip":
		r |= overlay
	case "main":
		r |= mainPart
	}
	if dom.Attr(n, "itemprop") == "articleBody" {
		r |= body
	}
	if dom.IsHidden(n) {
		r |= hidden
	}
	if dom.Attr(n, "aria-hidden") == "true" {
		r |= screenReader
	}
	return r
}
