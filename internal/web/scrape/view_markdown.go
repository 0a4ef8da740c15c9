package scrape

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/text/passage"
)

// asPage gives text that was never HTML what extract gives a page: title, sections and links.
func (d *document) asPage(options Options) *extract.Page {
	page := &extract.Page{Title: d.title, Markdown: plain.Printable(d.text)}
	if d.isMarkdown() {
		matter := frontMatter(page.Markdown)
		page.Sections = sectionsOf(page.Markdown, len(matter))
		page.Published = feedDate(cmp.Or(matterField(matter, "published"), matterField(matter, "date")))
		page.Title = cmp.Or(page.Title, matterField(matter, "title"))
		// A book's first heading is only that of its first chapter.
		hasHeadline := len(page.Sections) > 0 && page.Sections[0].Level == 1 &&
			(d.format != formatDocument || page.Sections[0].Start == 0)
		if page.Title == "" && hasHeadline {
			page.Title = page.Sections[0].Title
		}
	}
	if d.fragment != "" {
		narrow(page, d.fragment)
	}
	if options.Links {
		page.Links = linksOf(page.Markdown, d.url)
	}
	return page
}

// isMarkdown reports whether the text has headings and links, which a comment in code must not be taken for.
func (d *document) isMarkdown() bool {
	return d.format != formatVerbatim || d.content.isMarkdownFile() || isOneOf(path.Base(d.content.name), guideName+" llms-full.txt")
}

// frontMatter returns the block of settings that a text begins with, if it does.
func frontMatter(text string) string {
	if strings.HasPrefix(text, "---\n") || strings.HasPrefix(text, "---\r\n") {
		if _, rest, ok := strings.Cut(text, "\n---"); ok {
			return strings.TrimSuffix(text, strings.TrimLeft(rest, "\r\n"))
		}
	}
	return ""
}

func matterField(matter, name string) string {
	_, rest, _ := strings.Cut(matter, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(value, " \t\r\"'")
}

// sectionsOf lists the sections that start at or after from, with the anchors that GitHub would give them.
func sectionsOf(markdown string, from int) []extract.Section {
	var sections []extract.Section
	var open []int
	uses := map[string]int{}
	for _, heading := range passage.Headings(markdown[from:]) {
		for len(open) > 0 && sections[open[len(open)-1]].Level >= heading.Level {
			sections[open[len(open)-1]].End, open = from+heading.Start, open[:len(open)-1]
		}
		anchor := extract.Slug(heading.Title)
		uses[anchor]++
		if uses[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, uses[anchor]-1)
		}
		open = append(open, len(sections))
		sections = append(sections, extract.Section{
			Title: heading.Title, Anchor: anchor, Level: heading.Level, Start: from + heading.Start, End: len(markdown),
		})
	}
	return sections
}

// sectionWithAnchor finds the section for an anchor that the author wrote out, as {#name} or in a tag. It is -1 if there is none.
// A tag with nothing after it but a heading marks that heading.
func sectionWithAnchor(page *extract.Page, name string) int {
	name = regexp.QuoteMeta(name)
	written, err := regexp.Compile(`\{:? ?#` + name + `[ }]|<\w+ (?:id|name)=["']` + name + `["'][^>]*>(?:</\w+>)?\s*`)
	if err != nil {
		return -1
	}
	match := written.FindStringIndex(page.Markdown)
	if match == nil {
		return -1
	}
	// A tag at the end of a heading's own line belongs to that heading.
	lineStart := strings.LastIndexByte(page.Markdown[:match[0]], '\n') + 1
	at := -1
	for i, section := range page.Sections {
		if section.Start == lineStart {
			return i
		}
		if section.Start <= match[1] {
			at = i
		}
	}
	return at
}

// narrow cuts a page down to the section that fragment names, if there is one.
func narrow(page *extract.Page, fragment string) {
	anchor := extract.Slug(strings.TrimPrefix(fragment, "user-content-"))
	at := slices.IndexFunc(page.Sections, func(s extract.Section) bool { return s.Anchor == anchor })
	if at < 0 {
		at = sectionWithAnchor(page, fragment)
	}
	if at < 0 && anchor != "" { // a manual numbers its headings, and a slide's has its number and title
		at = slices.IndexFunc(page.Sections, func(s extract.Section) bool {
			return strings.TrimLeft(s.Anchor, "0123456789-") == anchor ||
				strings.HasPrefix(anchor, "slide-") && strings.HasPrefix(s.Anchor, anchor+"-")
		})
	}
	if at < 0 {
		return
	}
	chosen := page.Sections[at]
	page.Markdown, page.FragmentFound = strings.TrimRight(page.Markdown[chosen.Start:chosen.End], "\r\n"), true
	page.Sections = slices.DeleteFunc(page.Sections[at:], func(s extract.Section) bool { return s.Start >= chosen.End })
	for i := range page.Sections {
		s := &page.Sections[i]
		s.Start, s.End = s.Start-chosen.Start, min(s.End-chosen.Start, len(page.Markdown))
	}
}

// markdownLink matches a code span, an image, a link with its text, the definition of one, or a bare URL. A parser such as
// goldmark would add half a millisecond to the start of every binary.
var markdownLink = lazyRegexp(`\x60[^\x60\n]+\x60|!\[[^\[\]]*\]\([^)\[]*\)` +
	`|\[([^\[\]]*)\]\(<?((?:[^\s()<>]|\([^\s()]*\))+)[^)\[\n]*\)` +
	`|(?m:^ {0,3}\[([^\[\]^]+)\]: +<?([^\s>]+))` +
	`|(https?://[^\s<>()"'\x60]*[^\s<>()"'\x60.,;:\]])`)

func linksOf(markdown string, base *url.URL) []extract.Link {
	var links []extract.Link
	seen := map[string]bool{}
	prose := strings.Join(slices.Collect(passage.Prose(markdown)), "")
	for _, match := range markdownLink().FindAllStringSubmatch(prose, -1) {
		reference := match[2] + match[4] + match[5]
		u, err := cmp.Or(base, &url.URL{}).Parse(reference)
		if err != nil || reference == "" || reference[0] == '#' {
			continue
		}
		if base != nil {
			reference = u.String()
		}
		if !seen[reference] {
			seen[reference] = true
			links = append(links, extract.Link{URL: reference, Text: plain.OneLine(match[1] + match[3]), Place: len(links) + 1})
		}
	}
	return links
}
