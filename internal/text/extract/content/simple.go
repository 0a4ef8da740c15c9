package content

import (
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// The weights were fitted to large sites, where most lines are not content. A
// simple page, such as one written by hand or an app being built, is the other
// way round, so there a line goes only if its markup says what else it is.

// A page is simple if it stays under either of these.
const (
	maxSimpleStyles = 30   // different class attributes
	maxSimpleText   = 1500 // menus included
)

func (m *measuredPage) isSimple() bool {
	return len(m.classRoles) <= maxSimpleStyles || m.root.total.text <= maxSimpleText
}

// belongsOnSimplePage reports whether nothing marks the line as a part of the site and not of the page.
func (ln *line) belongsOnSimplePage() bool {
	page := ln.page
	inText := ln.under&(mainPart|article) != 0
	switch {
	case ln.within&ln.doubts(inText) != 0, ln.pastEnd && !ln.inCore(), ln.cues&smallPrint != 0 && !inText && ln.isLast():
		return ln.isStatus()
	case ln.own.isMostlyLinks() && !inText: // perhaps a menu with no name
		return ln.distance >= 0 && !ln.isOutside(mainPart) && (page.kind == listing || ln.index < page.core.end)
	}
	return true
}

// doubts are the roles that count against this line. Inside <main>, a "menu" with no links may be lunch.
func (ln *line) doubts(inText bool) role {
	doubts := navigation | overlay | hidden | comments | sharing | promotion | signup | breadcrumbs | sidebar
	if !inText || ln.own.linked > 0 {
		doubts |= menu
	}
	if !inText || ln.own.isMostlyLinks() || ln.proseBefore == 0 || ln.proseBefore == ln.page.prose {
		doubts |= aside // unless it stands between paragraphs
	}
	if ln.own.linked > 0 || ln.cues&smallPrint != 0 || ln.within&footer != 0 && !dom.IsWithin(ln.Node, "section") {
		doubts |= footer
	}
	if !inText && ln.distance < 0 {
		doubts |= siteHeader
	}
	if ln.page.prose >= 2*dom.MinProse && ln.group.total.linked > 0 {
		doubts |= related // which needs a text to be related to
	}
	return doubts
}

// isHomeLink reports whether the line is a link in the site's own header.
func (ln *line) isHomeLink() bool {
	isFirst := ln.distance < 0 || ln.box == ln.page.lines[0].box
	return isFirst && ln.within&siteHeader != 0 && ln.under&(mainPart|article) == 0 && ln.total.isMostlyLinks()
}

// isStatus reports whether the line is an app's answer to what its user did.
func (ln *line) isStatus() bool {
	return ln.is("[role=alert], [role=status]") && ln.within&hidden == 0 && ln.cues&smallPrint == 0
}

// isLast reports whether the line is where a footer would be.
func (ln *line) isLast() bool {
	lines := ln.page.lines
	return ln.index >= lines[max(0, len(lines)-2)].index && !ln.isIn("li, td")
}

// isOnlyMenu reports whether the page has nothing under its headline but navigation, as an index may.
func (page *features) isOnlyMenu() bool {
	for i := range page.lines {
		if ln := &page.lines[i]; ln.keptOwn && !dom.IsHeading(ln.Node) {
			return false
		}
	}
	return page.headline != nil
}

// isClutter spares the buttons of a simple page with no long text, since they are much of what an app says.
func (page *features) isClutter(b *box) bool {
	isAppButton := b.DataAtom == atom.Button && !b.has(hidden) && page.simple && page.prose < slightText && dom.HasWord(dom.TextOf(b.Node))
	return !isAppButton && isClutter(b)
}
