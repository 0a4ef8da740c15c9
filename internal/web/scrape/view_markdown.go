package scrape

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/text/extract/meta"
	"github.com/devinify/devinify/internal/text/passage"
)

// readText gives text that was never HTML what extract gives a page: title, sections and links.
func (d *document) readText() {
	page := &d.read
	page.Markdown = plain.Printable(page.Markdown)
	if d.isMarkdown() {
		matter := frontMatter().FindString(page.Markdown)
		page.Sections = sectionsOf(page.Markdown, len(matter))
		page.Published = meta.Day(cmp.Or(matterField(matter, "published"), matterField(matter, "date")))
		page.Title = cmp.Or(page.Title, matterField(matter, "title"))
	}
	// A book's first heading is only that of its first chapter.
	if len(page.Sections) > 0 && page.Sections[0].Level == 1 && (d.format != formatDocument || page.Sections[0].Start == 0) {
		page.Title = cmp.Or(page.Title, page.Sections[0].Title)
	}
	if at := sectionNamed(page, d.fragment); at >= 0 {
		narrow(page, at)
	}
	if d.Links {
		page.Links = linksOf(page.Markdown, d.url)
	}
}

// isMarkdown reports whether the text has headings and links, which a comment in code must not be taken for.
func (d *document) isMarkdown() bool {
	return d.format != formatVerbatim || d.content.isMarkdownFile() ||
		plain.IsOneOf(path.Base(d.content.name), guideName+" llms-full.txt")
}

// frontMatter matches the block of settings that a text may begin with.
var frontMatter = plain.Pattern(`(?s)^--- *\r?\n.*?\n--- *[\r\n]*`)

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
		anchor := dom.Slug(heading.Title)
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

// sectionNamed is the index of the section that a fragment names, or -1.
func sectionNamed(page *extract.Page, fragment string) int {
	anchor := dom.Slug(strings.TrimPrefix(fragment, "user-content-"))
	if anchor == "" {
		return -1
	}
	if at := slices.IndexFunc(page.Sections, func(s extract.Section) bool { return s.Anchor == anchor }); at >= 0 {
		return at
	}
	// An author may write an anchor out, as {#name} or in a tag. One that has a line to itself marks what follows.
	pattern := `(?m)\{:? ?#%s[ }]|^<\w+ (id|name)=["']%[1]s["'][^>]*>(</\w+>)?\s*|<\w+ (id|name)=["']%[1]s["']`
	written := regexp.MustCompile(fmt.Sprintf(pattern, regexp.QuoteMeta(strings.ToValidUTF8(fragment, ""))))
	if match := written.FindStringIndex(page.Markdown); match != nil {
		return sort.Search(len(page.Sections), func(i int) bool { return page.Sections[i].Start > match[1] }) - 1
	}
	// A manual numbers its headings, and a slide's has its number and title.
	return slices.IndexFunc(page.Sections, func(s extract.Section) bool {
		return strings.TrimLeft(s.Anchor, "0123456789-") == anchor ||
			strings.HasPrefix(anchor, "slide-") && strings.HasPrefix(s.Anchor, anchor+"-")
	})
}

// narrow cuts a page down to one of its sections.
func narrow(page *extract.Page, at int) {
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
var markdownLink = plain.Pattern(`\x60[^\x60\n]+\x60|!\[[^\[\]]*\]\([^)\[]*\)` +
	`|\[([^\[\]]*)\]\(<?((?:[^\s()<>]|\([^\s()]*\))+)[^)\[\n]*\)` +
	`|(?m:^ {0,3}\[([^\[\]^]+)\]: +<?([^\s>]+))` +
	`|(https?://[^\s<>()"'\x60]*[^\s<>()"'\x60.,;:\]])`)

func linksOf(markdown string, base *url.URL) []extract.Link {
	var links []extract.Link
	seen := map[string]bool{}
	prose := strings.Join(slices.Collect(passage.Prose(markdown)), "")
	for _, match := range markdownLink().FindAllStringSubmatch(prose, -1) {
		reference := match[2] + match[4] + match[5]
		u, err := base.Parse(reference)
		if err != nil || reference == "" || reference[0] == '#' {
			continue
		}
		if base.IsAbs() {
			reference = u.String()
		}
		if !seen[reference] {
			seen[reference] = true
			links = append(links, extract.Link{URL: reference, Text: plain.OneLine(match[1] + match[3]), Place: len(links) + 1})
		}
	}
	return links
}
