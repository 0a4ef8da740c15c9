package convert

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// run is a stretch of text in one style.
type run struct {
	text string
	runStyle
}

type runStyle struct {
	bold, italic, struck, code, math bool
	script                           string // "sup", "sub" or ""
	link                             string
}

// paragraph is a paragraph of Word or PowerPoint.
type paragraph struct {
	runs    []run
	heading int // 1 to 6, or 0
	code    bool
	quote   bool
	item    *listItem
}

type listItem struct {
	level  int    // from 0
	kind   string // the type attribute of an <ol>, or "" for a bullet
	number int
}

func (p paragraph) text() string {
	var text strings.Builder
	for _, r := range p.runs {
		text.WriteString(r.text)
	}
	return text.String()
}

// isCode reports whether a paragraph is styled as code, or is all in a fixed-width font.
func (p paragraph) isCode() bool {
	hasProse := slices.ContainsFunc(p.runs, func(r run) bool { return !r.code && strings.TrimSpace(r.text) != "" })
	return p.heading == 0 && (p.code || p.item == nil && !hasProse)
}

// tick puts a list's bullet before the text, if it is a box or a tick and so says something.
func (p *paragraph) tick(bullet string) {
	if strings.ContainsAny(bullet, "☐☑☒□❏❑❒✓✔✅✗✘❌") {
		p.runs = append([]run{{text: bullet + " "}}, p.runs...)
	}
}

func isFixedWidthFont(name string) bool {
	name = strings.TrimPrefix(strings.ToLower(name), "monotype")
	return plain.ContainsAny(name, "mono", "courier", "consol", "menlo", "monaco", " code", "typewriter")
}

// htmlWriter gathers paragraphs into lists and code blocks.
type htmlWriter struct {
	strings.Builder
	lists  []listItem // the last item of each open list
	inCode bool
}

func (w *htmlWriter) paragraph(p paragraph) {
	isBlank := strings.TrimSpace(p.text()) == ""
	switch {
	case w.inCode && (isBlank || p.isCode()):
		w.WriteString("\n" + html.EscapeString(p.text()))
	case isBlank:
	case p.isCode():
		w.tag("<pre>\n%s", html.EscapeString(p.text()))
		w.inCode = true
	case p.heading > 0:
		w.tag("<h%d>%s</h%[1]d>", p.heading, runsHTML(p.runs))
	case p.item != nil:
		w.item(*p.item)
		w.WriteString(runsHTML(p.runs))
	case p.quote:
		w.tag("<blockquote>%s</blockquote>", runsHTML(p.runs))
	default:
		w.tag("<p>%s</p>", runsHTML(p.runs))
	}
}

func (w *htmlWriter) item(item listItem) {
	w.closeCode()
	for len(w.lists) > 0 && w.lists[len(w.lists)-1].level >= item.level {
		last := &w.lists[len(w.lists)-1]
		last.number++
		if last.level == item.level && last.kind == item.kind && (item.kind == "" || item.number == last.number) {
			w.WriteString("<li>")
			return
		}
		w.closeList()
	}
	w.lists = append(w.lists, item)
	fmt.Fprintf(w, `<%s type="%s" start="%d"><li>`, item.element(), item.kind, item.number)
}

func (item listItem) element() string {
	if item.kind == "" {
		return "ul"
	}
	return "ol"
}

func (w *htmlWriter) closeList() {
	last := len(w.lists) - 1
	fmt.Fprintf(w, "</%s>", w.lists[last].element())
	w.lists = w.lists[:last]
}

func (w *htmlWriter) closeCode() {
	w.WriteString(mark(w.inCode, "</pre>"))
	w.inCode = false
}

// line writes a paragraph of plain text.
func (w *htmlWriter) line(text string) { w.paragraph(paragraph{runs: []run{{text: text}}}) }

// tag ends any open list or code block, and writes markup.
func (w *htmlWriter) tag(format string, args ...any) {
	w.closeCode()
	for len(w.lists) > 0 {
		w.closeList()
	}
	fmt.Fprintf(w, format, args...)
}

// cell opens a table's cell. Office tables seldom mark their header, so the first row is taken for it.
func (w *htmlWriter) cell(row, columns, rows int) {
	name := "td"
	if row == 0 {
		name = "th"
	}
	w.tag(`<%s colspan="%d" rowspan="%d">`, name, max(columns, 1), max(rows, 1))
}

// runsHTML joins neighbouring runs of one style, since editors split words between runs.
func runsHTML(runs []run) string {
	var all strings.Builder
	for len(runs) > 0 {
		style := runs[0].runStyle
		var text strings.Builder
		for len(runs) > 0 && runs[0].runStyle == style {
			text.WriteString(runs[0].text)
			runs = runs[1:]
		}
		content := strings.ReplaceAll(html.EscapeString(text.String()), "\n", "<br>")
		wrap := func(wanted bool, name string) {
			if wanted {
				content = "<" + name + ">" + content + "</" + name + ">"
			}
		}
		wrap(style.math, "math")
		wrap(style.code, "code")
		wrap(style.script != "", style.script)
		wrap(style.italic, "i")
		wrap(style.bold, "b")
		wrap(style.struck, "del")
		if style.link != "" {
			content = `<a href="` + html.EscapeString(style.link) + `">` + content + "</a>"
		}
		all.WriteString(content)
	}
	return all.String()
}

// mark is text, if it applies.
func mark(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

// named stands in for something that is not text, as in "[Picture: A map]".
func named(kind, description string) string {
	return "[" + strings.TrimSuffix(kind+": "+plain.OneLine(description), ": ") + "]"
}
