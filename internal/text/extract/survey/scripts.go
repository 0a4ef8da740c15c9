package survey

import (
	"cmp"
	"slices"

	"golang.org/x/net/html"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/clean"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// How much text may stand around a gap before the page counts as already there.
const (
	textAroundMount = 600 // an empty place that a framework is known to fill
	textAroundWait  = 250 // a line that says "Loading…", or a template not yet filled in
	textAroundGap   = 120 // any other sign that something is to come
)

const (
	// mounts are where frameworks and their templates render.
	mounts = "#root, #app, #__next, #__nuxt, #___gatsby, #__docusaurus, #svelte, #q-app, #react-root, #app-root, " +
		"#swagger-ui, #redoc, app-root, redoc, rapi-doc, router-view, router-outlet, [ng-view], [ui-view], " +
		"[data-reactroot], main, [role=main]"
	contentAreas = "article, #content, #main, #view, #page"
	// loadingMarks stand in for content on its way.
	loadingMarks = "[aria-busy=true], [role=progressbar], [class*=skeleton i], [class*=spinner i], [class*=loading i], " +
		"[class*=loader i], [class*=shimmer i], .animate-pulse, [id*=skeleton i], [id*=spinner i], [id*=loading i], [id*=loader i]"
	programs = "script:not([type]), [type=''], [type=module], [type*=javascript], [type*=babel]"
	// ownFrames have a relative URL, or their page inline.
	ownFrames = "[srcdoc], [src]:not(input, [src=''], [src*='//'], [src^='about:'], [src^='javascript:'], [src^='data:'])"
)

func anyIs(nodes []*html.Node, css string) bool { return slices.ContainsFunc(nodes, dom.Matcher(css)) }

// NeedsBrowser reports whether scripts have yet to write the page. Being short
// or having many scripts is never enough: there must be a gap for them to fill.
func (s *Survey) NeedsBrowser() bool {
	text := s.prose + s.listed/4
	switch {
	case s.isAmple():
		return false
	case text < dom.MinProse && s.hasOwnFrame:
		return true
	case s.hasFallback || len(s.scripts) == 0:
		return false
	case text < textAroundMount && anyIs(s.blanks, mounts), text < textAroundWait && (s.waits || s.fillsAny(s.bareMounts)):
		return true
	case text >= textAroundGap:
		return false
	}
	gaps := slices.DeleteFunc(slices.Clone(s.blanks), func(n *html.Node) bool { return !isGap(n) })
	isSkeleton := func(n *html.Node) bool { return dom.Is(n, loadingMarks) && !dom.IsWithin(n, dom.IsHidden) }
	switch {
	case clean.AsksForScripts(s.said.String()), slices.ContainsFunc(s.blanks, isSkeleton), s.fillsAny(gaps):
		return true
	case s.prose > 0:
		return false
	case s.runsAny("document.write(", "attachShadow(", "body.innerHTML"), s.media == 0 && anyIs(s.blanks, contentAreas),
		s.listed == 0 && s.runsAny("body.append") && !s.runsAny(".src"): // and does not just load another script
		return true
	}
	isBare := s.media == 0 && len(s.fields) == 0
	return isBare && (s.said.Len() == 0 || s.listed == 0 && (clean.AsksForScripts(s.notice.String()) || len(gaps) > 0))
}

// fillsAny reports whether an inline script writes into one of these elements.
func (s *Survey) fillsAny(gaps []*html.Node) bool {
	return slices.ContainsFunc(s.scripts, func(script *html.Node) bool { return fillsAny(dom.Source(script), gaps) })
}

// runsAny reports whether a script's URL or code holds one of these marks.
func (s *Survey) runsAny(marks ...string) bool {
	return slices.ContainsFunc(s.scripts, func(script *html.Node) bool {
		return plain.ContainsAny(cmp.Or(dom.Attr(script, "src"), dom.Source(script)), marks...)
	})
}
