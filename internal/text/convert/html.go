package convert

import (
	"fmt"
	"html"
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
	if p.code || p.heading > 0 || p.item != nil {
		return p.code
	}
	for _, r := range p.runs {
		if !r.code && strings.TrimSpace(r.text) != "" {
			return false
		}
	}
	return strings.TrimSpace(p.text()) != ""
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
	if p.isCode() || isBlank && w.inCode {
		if !w.inCode {
			w.tag("<pre>\n")
		}
		w.inCode = true
		w.WriteString(html.EscapeString(p.text()) + "\n")
		return
	}
	if isBlank {
		return
	}
	content := runsHTML(p.runs)
	if p.item != nil && p.heading == 0 {
		w.item(*p.item)
		w.WriteString(content)
		return
	}
	w.closeBlocks()
	switch {
	case p.heading > 0:
		fmt.Fprintf(w, "<h%d>%s</h%[1]d>", p.heading, content)
	case p.quote:
		w.WriteString("<blockquote>" + content + "</blockquote>")
	default:
		w.WriteString("<p>" + content + "</p>")
	}
}

func (w *htmlWriter) item(item listItem) {
	w.closeCode()
	for len(w.lists) > 0 {
		last := w.lists[len(w.lists)-1]
		if last.level < item.level {
			break
		}
		continues := last.kind == item.kind && (item.kind == "" || item.number == last.number+1)
		if last.level == item.level && continues {
			w.lists[len(w.lists)-1] = item
			w.WriteString("</li><li>")
			return
		}
		w.closeList()
	}
	w.lists = append(w.lists, item)
	if item.kind == "" {
		w.WriteString("<ul><li>")
	} else {
		fmt.Fprintf(w, `<ol type="%s" start="%d"><li>`, item.kind, item.number)
	}
}

func (w *htmlWriter) closeList() {
	last := len(w.lists) - 1
	if w.lists[last].kind == "" {
		w.WriteString("</li></ul>")
	} else {
		w.WriteString("</li></ol>")
	}
	w.lists = w.lists[:last]
}

func (w *htmlWriter) closeCode() {
	if w.inCode {
		w.WriteString("</pre>")
	}
	w.inCode = false
}

func (w *htmlWriter) closeBlocks() {
	w.closeCode()
	for len(w.lists) > 0 {
		w.closeList()
	}
}

// line writes a paragraph of plain text.
func (w *htmlWriter) line(text string) { w.paragraph(paragraph{runs: []run{{text: text}}}) }

// tag ends any open list or code block, and writes markup.
func (w *htmlWriter) tag(format string, args ...any) {
	w.closeBlocks()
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

func (w *htmlWriter) textCell(row int, text string) {
	w.cell(row, 1, 1)
	w.WriteString(html.EscapeString(text))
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

// named stands in for something that is not text, as in "[Picture: A map]".
func named(kind, description string) string {
	return "[" + strings.TrimSuffix(kind+": "+plain.OneLine(description), ": ") + "]"
}
