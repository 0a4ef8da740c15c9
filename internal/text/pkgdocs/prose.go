package pkgdocs

import (
	"strings"

	"github.com/devinify/devinify/internal/text/passage"
)

// sections cuts prose at its headings. It starts at a line of the file, counted from 0.
func (f *file) sections(text string, line int, title string) []entry {
	var entries []entry
	add := func(title, section string, headingBytes int) {
		body := strings.Trim(f.tidy(section[headingBytes:]), "\n")
		if strings.TrimSpace(body) != "" {
			markdown := "# " + title + "\n\n" + partLongCode(body)
			entries = append(entries, entry{file: f, line: line + 1, title: title, markdown: markdown, weight: 1, section: section, identity: body})
		}
	}
	start, bodyStart := 0, 0
	for _, heading := range passage.Headings(text) {
		add(title, text[start:heading.Start], bodyStart-start)
		line += strings.Count(text[start:heading.Start], "\n")
		title, start, bodyStart = heading.Title, heading.Start, heading.End
	}
	add(title, text[start:], bodyStart-start)
	return entries
}

// lineOf returns the line at which an excerpt starts, which in a long section may be far below the heading.
func (e entry) lineOf(excerpt string) int {
	rest, startsLater := strings.CutPrefix(excerpt, passage.Gap)
	for line := range strings.Lines(rest) {
		line = strings.TrimSpace(line)
		if !startsLater || line == "" || strings.HasPrefix(line, "```") {
			continue
		}
		if before, _, found := strings.Cut(e.section, line); found {
			return e.line + strings.Count(before, "\n")
		}
		break
	}
	return e.line
}

// tidy drops what a renderer would hide, and flattens a comment's headings, so that all of it stays under its name.
func (f *file) tidy(doc string) string {
	if f.language == prose || f.language == python || !strings.ContainsAny(doc, "#@") {
		return doc
	}
	var kept strings.Builder
	inCode := false
	for line := range strings.Lines(doc) {
		inCode = inCode != strings.HasPrefix(line, "```")
		marks, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		isMarked := marks != "" && strings.Trim(marks, "#") == ""
		switch {
		case marks == "@name", marks == "@category", marks == "@public", line == "@description\n":
		case marks == "@summary" && strings.Contains(doc, "@description"):
		case isMarked && inCode && f.language == rust:
		case isMarked && !inCode:
			kept.WriteString(rest + ":\n")
		default:
			kept.WriteString(line)
		}
	}
	return strings.TrimLeft(kept.String(), "\n")
}

// partLongCode cuts long code blocks at blank lines. Some READMEs document every
// option in one block, which would never fit a budget whole.
func partLongCode(markdown string) string {
	const longBytes, partBytes = 2000, 300
	// Between fences, the even pieces are prose and the odd ones code.
	pieces := strings.Split("\n"+markdown, "\n```")
	for i := 1; i < len(pieces)-1; i += 2 {
		if len(pieces[i]) < longBytes || pieces[i][0] == '`' {
			continue
		}
		var parts []string
		for paragraph := range strings.SplitSeq(pieces[i], "\n\n") {
			if last := len(parts) - 1; last >= 0 && len(parts[last]) < partBytes {
				parts[last] += "\n\n" + paragraph
			} else {
				parts = append(parts, paragraph)
			}
		}
		pieces[i] = strings.Join(parts, "\n```\n\n```\n")
	}
	return strings.Join(pieces, "\n```")[1:]
}
