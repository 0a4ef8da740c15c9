package clean

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// These are for generators that give tabs no ARIA roles.
const (
	tabLists     = ".tabbed-labels, .nav-tabs, .tabs, .tab-list, .tab-nav, .tab-buttons, .tab-set, .sd-tab-set, .tabbed-set, .code-tabs"
	panelClasses = ".tabbed-block, .tab-pane, .tab-panel, .tabpanel, .tab-content, .sd-tab-content"
	tabPanels    = "[role=tabpanel], .blocks > *, " + panelClasses
)

// isTabPanel leaves out what only wraps the panels.
func isTabPanel(n *html.Node) bool {
	return dom.Is(n, tabPanels) && dom.Is(n, "[role=tabpanel], .blocks > *, :not(:haschild("+tabPanels+"))")
}

// labelTabs shows every panel of a set of tabs, under its own label.
func labelTabs(list *html.Node) {
	tabs, panels := tabsIn(list)
	holdsPanels := len(panels) > 0
	if !holdsPanels {
		panels = panelsAfter(list, len(tabs))
	} else if len(tabs) != len(panels) {
		return
	}
	for i, panel := range panels {
		tab := tabOf(panel, tabs)
		if tab == nil && len(panels) == len(tabs) {
			tab = tabs[i]
		}
		if panel.DataAtom != atom.Pre {
			dom.Reset(panel, atom.Div)
			dom.SetAttr(panel, "role", "tabpanel")
		}
		if tab == nil || !dom.HasText(panel) && !dom.Has(panel, "img") {
			continue
		}
		if label := dom.Label(dom.TextOf(tab)); panel.DataAtom == atom.Pre {
			panel.Parent.InsertBefore(label, panel)
		} else {
			dom.Prepend(panel, label)
		}
		dom.Remove(tab)
		if !holdsPanels {
			dom.Remove(list)
		}
	}
}

// tabsIn sorts what a set holds into tabs and panels.
func tabsIn(list *html.Node) (tabs, panels []*html.Node) {
	tab := "[role=tab]"
	if !dom.Has(list, tab) {
		tab = "label, button, a:not(:has(pre, p)), li:not(:has(pre, p)), .tab:not(:has(pre, p))"
	}
	dom.Walk(list, func(n *html.Node) bool {
		switch {
		case dom.Is(n, tab) && !isTabPanel(n):
			tabs = append(tabs, n)
		case isTabPanel(n), dom.Is(n, "pre, .panel, .pane"),
			n.Parent == list && dom.Has(n, "pre, p") && !dom.Has(n, tabPanels) && !dom.Has(n, tab):
			panels = append(panels, n)
		default:
			return true
		}
		return false
	})
	return tabs, panels
}

// panelsAfter finds up to count panels that follow a list of tabs, or one of the wrappers around it.
func panelsAfter(list *html.Node, count int) (panels []*html.Node) {
	for n, level := list, 0; n.Parent != nil && level < 4 && len(panels) == 0; n, level = n.Parent, level+1 {
		for next, tried := dom.NextElement(n), 0; next != nil && tried <= count && len(panels) < count; next, tried = dom.NextElement(next), tried+1 {
			if isTabPanel(next) {
				panels = append(panels, next)
			} else {
				panels = append(panels, dom.Outermost(next, isTabPanel)...)
			}
		}
		if !dom.StartsParent(n) {
			break
		}
	}
	return panels
}

// maxTabs bounds the search for a panel's tab by name. More tabs than this pair off in order.
const maxTabs = 100

// tabOf returns the tab that names a panel or is named by it, or nil.
func tabOf(panel *html.Node, tabs []*html.Node) *html.Node {
	id, labelID := dom.Attr(panel, "id"), dom.Attr(panel, "aria-labelledby")
	opensPanel := func(n *html.Node) bool {
		return id != "" && strings.TrimPrefix(dom.FirstAttr(n, "aria-controls", "data-bs-target", "href"), "#") == id
	}
	for _, tab := range tabs[:min(len(tabs), maxTabs)] {
		if labelID != "" && dom.Attr(tab, "id") == labelID || dom.Holds(tab, opensPanel) {
			return tab
		}
	}
	return nil
}
