package clean

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// tabListClasses and tabPanelClasses are for generators that give tabs no ARIA roles.
var (
	tabListClasses  = []string{"tabbed-labels", "nav-tabs", "tabs", "tab-list", "tab-nav", "tab-buttons", "tab-set", "sd-tab-set", "tabbed-set", "code-tabs"}
	tabPanelClasses = []string{"tabbed-block", "tab-pane", "tab-panel", "tabpanel", "tab-content", "sd-tab-content"}
)

func isTabList(n *html.Node, class string) bool {
	return dom.Attr(n, "role") == "tablist" || strings.Contains(class, "tab") && dom.HasClass(n, tabListClasses...)
}

func isTabPanel(n *html.Node) bool {
	return dom.Attr(n, "role") == "tabpanel" || dom.HasClass(n.Parent, "blocks") ||
		dom.HasClass(n, tabPanelClasses...) && dom.Find(n, func(c *html.Node) bool { return c.Parent == n && isTabPanel(c) }) == nil
}

// labelTabs shows every panel of each set of tabs, under its own label.
func labelTabs(lists []*html.Node) {
	for _, list := range slices.Backward(lists) { // inner sets first
		if list.Parent == nil {
			continue
		}
		tabs, panels := tabsIn(list)
		isWhole := len(panels) > 0 // the set holds its panels as well as its tabs
		if isWhole && len(tabs) != len(panels) {
			continue
		} else if !isWhole {
			panels = panelsAfter(list, len(tabs))
		}
		labelled := 0
		for i, panel := range panels {
			tab := tabOf(panel, tabs)
			if tab == nil && len(panels) == len(tabs) {
				tab = tabs[i]
			}
			if panel.DataAtom != atom.Pre {
				panel.Attr = []html.Attribute{{Key: "id", Val: dom.Attr(panel, "id")}, {Key: "role", Val: "tabpanel"}}
			}
			if tab != nil && (dom.HasText(panel) || dom.Find(panel, dom.Is(atom.Img)) != nil) {
				label := dom.Element(atom.P, dom.Element(atom.Strong, dom.TextNode(dom.TextOf(tab))))
				if panel.DataAtom == atom.Pre {
					panel.Parent.InsertBefore(label, panel)
				} else {
					panel.InsertBefore(label, panel.FirstChild)
				}
				labelled++
				dom.Remove(tab)
			}
		}
		if labelled > 0 && !isWhole {
			dom.Remove(list)
		}
	}
}

// tabsIn sorts what a set holds into tabs and panels.
func tabsIn(list *html.Node) (tabs, panels []*html.Node) {
	isTab := func(n *html.Node) bool { return dom.Attr(n, "role") == "tab" }
	if dom.Find(list, isTab) == nil {
		isTab = func(n *html.Node) bool {
			return (dom.Is(atom.Label, atom.Button, atom.A, atom.Li)(n) || dom.HasClass(n, "tab")) && dom.Find(n, dom.Is(atom.Pre, atom.P)) == nil
		}
	}
	dom.Walk(list, func(n *html.Node) bool {
		switch {
		case isTab(n) && !isTabPanel(n):
			tabs = append(tabs, n)
		case isTabPanel(n), n.DataAtom == atom.Pre, dom.HasClass(n, "panel", "pane"), n.Parent == list && dom.Find(n, dom.Is(atom.Pre, atom.P)) != nil && dom.Find(n, isTabPanel) == nil && dom.Find(n, isTab) == nil:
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

func tabOf(panel *html.Node, tabs []*html.Node) *html.Node {
	id, labelID := dom.Attr(panel, "id"), dom.Attr(panel, "aria-labelledby")
	for _, tab := range tabs[:min(len(tabs), maxTabs)] {
		if labelID != "" && dom.Attr(tab, "id") == labelID || id != "" && dom.FindFrom(tab, func(n *html.Node) bool {
			return strings.TrimPrefix(dom.FirstAttr(n, "aria-controls", "data-bs-target", "href"), "#") == id
		}) != nil {
			return tab
		}
	}
	return nil
}
