// Package extract turns a page of HTML into the Markdown that a reader wants,
// and says what else the page is: its title and date, its sections and links,
// and whether it is only a shell for scripts or a wall in front of the content.
//
// A page passes through these stages, each a package that works on one tree:
//
//	meta      read the title, date and redirect
//	survey    tell content from a shell or a wall
//	clean     undo what browsers and highlighters need: scripts, gutters, tabs, streaming
//	content   find the content, by forum engine, by generator, or by judging each line
//	markdown  write what is left, and list its sections
//
// It does no I/O and is safe for concurrent use. No rule names a host or a page.
// When unsure it keeps content. Nothing that it returns holds a control
// character other than newline and tab.
package extract

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/text/extract/clean"
	"github.com/devinify/devinify/internal/text/extract/content"
	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/text/extract/markdown"
	"github.com/devinify/devinify/internal/text/extract/meta"
	"github.com/devinify/devinify/internal/text/extract/survey"
)

// Options say which part of a page is wanted. The zero value asks for the main content.
type Options struct {
	Base     *url.URL // the page's URL; nil leaves relative links as they are
	Fragment string   // only the section or definition with this anchor (decoded, without "#")
	Selector string   // only the elements that match this CSS selector
	Full     bool     // the whole page, menus and footers included
	Classes  bool     // the whole page, or Selector's part, as a tree of tag, class and id names
	Links    bool     // fill in Page.Links and Page.TextHash

	NoMarkdown bool // leave out Page.Markdown and Page.Sections, as when only links are wanted
}

// Page is what a page of HTML holds.
type Page struct {
	Title     string
	Published string // YYYY-MM-DD, or empty
	Markdown  string // the content alone, with no final newline
	Sections  []Section
	Links     []Link // of the whole page, or of the part that Selector or Fragment chose
	TextHash  uint64 // the same, within one process, for pages that show the same text
	TextSize  int

	FragmentFound bool   // Markdown is just the section that Options.Fragment named
	Refresh       string // where a prompt <meta http-equiv=refresh> leads
	Reloads       bool   // such a refresh leads to the page itself
	NeedsBrowser  bool   // scripts have yet to fill in the content
	Incomplete    bool   // there is content, and scripts have yet to add to it
	IsWhole       bool   // too little was found as content, so Markdown is the whole page
	Wall          Wall   // what stands in place of the content, if anything
}

// Section is a heading or an API entry.
type Section = markdown.Section

// Wall is something that a site shows in place of a page.
type Wall = survey.Wall

// The kinds of wall.
const (
	NoWall    = survey.NoWall
	Captcha   = survey.Captcha
	Challenge = survey.Challenge
	SignIn    = survey.SignIn
)

// Link is a link's absolute URL and its text.
type Link struct {
	URL   string
	Text  string
	Place int  // orders the links outside menus and sidebars, from 1; 0 if it is only in those
	Acts  bool // it is marked as one that changes something, or as rel=nofollow
}

// ErrNoMatch says that Options.Selector matched nothing. HTML returns a Page
// beside it, whose Refresh, NeedsBrowser and Wall may tell why.
var ErrNoMatch = errors.New("nothing on the page matches the selector")

// CheckSelector returns a usage error if selector is not CSS.
func CheckSelector(selector string) error {
	_, err := parseSelector(selector)
	return err
}

func parseSelector(selector string) (cascadia.SelectorGroup, error) {
	if selector == "" {
		return nil, nil
	}
	group, err := cascadia.ParseGroup(selector)
	if err != nil {
		return nil, fault.Usage("%q is not a CSS selector: %w", selector, err)
	}
	return group, nil
}

// HTML reads a page, which must be in UTF-8.
func HTML(source []byte, opts Options) (*Page, error) {
	selector, err := parseSelector(opts.Selector)
	if err != nil {
		return nil, err
	}
	doc, err := clean.Parse(source)
	if err != nil {
		return nil, err
	}
	head := meta.Read(doc)
	urls := dom.NewResolver(opts.Base, head.Base)
	page := &Page{Title: head.Title(), Published: head.Published()}
	page.Refresh, page.Reloads = head.Refresh(urls)

	clean.PlaceStreamed(doc)
	surveyed := survey.Of(doc)
	page.Wall = surveyed.Wall(page.Title)
	page.NeedsBrowser = surveyed.NeedsBrowser()

	root := doc
	if selector != nil {
		root = dom.Element(atom.Div, dom.Outermost(doc, selector.Match)...)
		if root.FirstChild == nil {
			return page, fmt.Errorf("%w %q", ErrNoMatch, opts.Selector)
		}
	}
	if opts.Links {
		page.Links = links(root, urls)
		page.TextHash, page.TextSize = hashText(root)
	}
	if opts.NoMarkdown {
		return page, nil
	}
	if opts.Classes {
		page.Markdown = markdown.ClassTree(root, urls)
		return page, nil
	}

	if selector != nil {
		root = clean.Selection(dom.Children(root))
	}
	clean.Page(root)
	clean.NameHeadings(root)
	asItIs := opts.Full || selector != nil
	if part := content.Fragment(root, opts.Fragment); part != nil {
		root, page.FragmentFound = part, true
		if !asItIs {
			content.Trim(root)
		}
		if opts.Links {
			page.Links = links(root, urls)
		}
	} else if !asItIs {
		chosen, tooLittle := content.Main(root, head)
		if tooLittle && !page.NeedsBrowser && page.Wall == NoWall {
			return wholePage(source, opts)
		}
		root = chosen
	}
	page.Incomplete = !opts.Full && surveyed.IsIncomplete(root, head.Scripts)
	page.Markdown, page.Sections, err = markdown.Render(root, urls)
	return page, err
}

// wholePage reads the page afresh, since choosing its content has cut the tree.
func wholePage(source []byte, opts Options) (*Page, error) {
	opts.Full = true
	page, err := HTML(source, opts)
	if err == nil {
		page.IsWhole = true
	}
	return page, err
}
