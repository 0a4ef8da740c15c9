package convert

import (
	"cmp"
	"html"
	"math"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/text/convert/archive"
	"github.com/devinify/devinify/internal/text/convert/symbol"
	"github.com/devinify/devinify/internal/text/convert/xlsx"
)

// drawingWriter writes what Word, Excel and PowerPoint all draw alike: text boxes, tables, charts and SmartArt.
type drawingWriter struct {
	htmlWriter
	part     archive.Part // whose links the shapes use
	template archive.Part // of a slide
	written  map[string]bool
}

// isNew reports whether it is asked about a text for the first time.
func (w *drawingWriter) isNew(text string) bool {
	if w.written == nil {
		w.written = map[string]bool{}
	}
	seen := w.written[text]
	w.written[text] = true
	return !seen
}

// shapes writes what is in parent, in reading order. Pictures come last, since one may lie behind all else.
func (w *drawingWriter) shapes(parent *archive.Element) {
	var texts, others []placed
	for _, e := range cmp.Or(parent, &archive.Element{}).Children {
		if cmp.Or(e.First("t"), e.First("graphicData")) != nil && (e.Name != "sp" || roleOf(e) != "title") {
			texts = append(texts, w.place(e))
		} else {
			others = append(others, placed{Element: e})
		}
	}
	sortForReading(texts)
	for _, e := range append(texts, others...) {
		w.shape(e.Element)
	}
}

func (w *drawingWriter) shape(e *archive.Element) {
	switch e.Name {
	case "Fallback":
	case "sp":
		role := roleOf(e)
		isRepeat := role == "sldNum" || (role == "ftr" || role == "dt") && !w.isNew(plainText(e))
		if role != "title" && !isRepeat {
			w.text(e, role == "body") // which has bullets unless a paragraph turns them off
		}
	case "pic":
		w.line(named("Picture", e.First("cNvPr").Attr("descr")))
	case "tbl":
		w.table(e)
	case "chart":
		w.chart(w.part.Follow(e.Attr("id")))
	case "relIds":
		w.smartArt(w.part.Follow(e.Attr("dm")))
	case "graphicData":
		known := cmp.Or(e.Child("tbl"), e.Child("chart"), e.Child("relIds"))
		if known == nil {
			w.line(named("Embedded object", cmp.Or(e.First("oleObj").Attr("progId"), path.Base(e.Attr("uri")))))
		} else {
			w.shape(known)
		}
	default:
		w.shapes(e)
	}
}

func (w *drawingWriter) text(shape *archive.Element, bulleted bool) {
	var counts [maxListLevels]int
	for e := range shape.All("p") {
		p, properties := drawnParagraph(e, w.part), e.Child("pPr")
		level := levelIndex(properties.Int("lvl"))
		clear(counts[level+1:])
		switch numbered, bullet := properties.Child("buAutoNum"), properties.Child("buChar"); {
		case p.text() == "":
		case numbered != nil:
			p.item = &listItem{level: level, kind: "1", number: cmp.Or(numbered.Int("startAt"), 1) + counts[level]}
			counts[level]++
		case bullet != nil, bulleted && properties.Child("buNone") == nil && !p.isCode():
			p.item = &listItem{level: level}
			p.tick(symbol.Read(properties.Child("buFont").Attr("typeface"), bullet.Attr("char")))
		}
		w.paragraph(p)
	}
	w.tag("")
}

func drawnParagraph(e *archive.Element, in archive.Part) (p paragraph) {
	for _, child := range e.Children {
		properties, text := child.Child("rPr"), child.Child("t").Text()
		font := properties.Child("latin").Attr("typeface")
		style := runStyle{
			bold:   properties.Bool("b"),
			italic: properties.Bool("i"),
			struck: cmp.Or(properties.Attr("strike"), "noStrike") != "noStrike",
			code:   isFixedWidthFont(font),
		}
		if link := in.Links[properties.Child("hlinkClick").Attr("id")]; link.Kind == "hyperlink" {
			style.link = link.Target
		}
		if raised := properties.Int("baseline"); raised > 0 {
			style.script = "sup"
		} else if raised < 0 {
			style.script = "sub"
		}
		switch child.Name {
		case "br":
			text = "\n"
		case "m":
			text, style = formulaOf(child), runStyle{math: true}
		}
		// A run has one font for its letters, and may have another for its symbols.
		for _, r := range text {
			own := cmp.Or(mark(symbol.IsPrivate(r), properties.Child("sym").Attr("typeface")), font)
			p.runs = append(p.runs, run{symbol.Read(own, string(r)), style})
		}
	}
	return p
}

// plainText is all the text in a shape, on one line.
func plainText(shape *archive.Element) string {
	var texts []string
	for e := range shape.All("p") {
		texts = append(texts, drawnParagraph(e, archive.Part{}).text())
	}
	return strings.TrimSpace(strings.Join(texts, " "))
}

func (w *drawingWriter) table(table *archive.Element) {
	w.tag("<table>")
	for y, row := range slices.Collect(table.All("tr")) {
		w.tag("<tr>")
		for cell := range row.All("tc") {
			if !cell.Bool("hMerge") && !cell.Bool("vMerge") {
				w.cell(y, cell.Int("gridSpan"), cell.Int("rowSpan"))
				w.text(cell, false)
			}
		}
	}
	w.tag("</table>")
}

// smartArt writes a diagram as a nested list.
func (w *drawingWriter) smartArt(diagram archive.Part) {
	links := slices.SortedStableFunc(diagram.All("cxn"), func(a, b *archive.Element) int {
		return a.Int("srcOrd") - b.Int("srcOrd")
	})
	children := map[string][]string{}
	for _, link := range links {
		if cmp.Or(link.Attr("type"), "parOf") == "parOf" {
			children[link.Attr("srcId")] = append(children[link.Attr("srcId")], link.Attr("destId"))
		}
	}
	unwritten := map[string]*archive.Element{}
	for point := range diagram.All("pt") {
		unwritten[point.Attr("modelId")] = point
	}
	var write func(id string, level int)
	write = func(id string, level int) {
		point := unwritten[id]
		if point == nil {
			return
		}
		delete(unwritten, id)
		w.paragraph(paragraph{runs: []run{{text: plainText(point)}}, item: &listItem{level: levelIndex(level)}})
		for _, child := range children[id] {
			write(child, level+1)
		}
	}
	w.line(named("Diagram", ""))
	for point := range diagram.All("pt") { // the first is the root
		write(point.Attr("modelId"), 0)
	}
	w.tag("")
}

// chart writes the values that a chart keeps of its data: a row for each series, below one for its categories.
func (w *drawingWriter) chart(chart archive.Part) {
	var titles []string // its own, and those of its axes
	for title := range chart.All("title") {
		titles = append(titles, plainText(title)+title.First("v").Text())
	}
	w.line(named("Chart", strings.Join(slices.DeleteFunc(titles, func(title string) bool { return title == "" }), "; ")))
	if chart.First("ser") == nil {
		w.line(named("Its data could not be read", ""))
	}
	w.tag("<table>")
	var above *archive.Element
	for series := range chart.All("ser") {
		categories, name := cmp.Or(series.Child("cat"), series.Child("xVal")), series.Child("tx").First("v").Text()
		if !reflect.DeepEqual(categories, above) {
			w.chartRows(0, "", categories)
		}
		above = categories
		w.chartRows(1, name, cmp.Or(series.Child("val"), series.Child("yVal")))
		w.chartRows(1, name+" (size)", series.Child("bubbleSize"))
	}
	w.tag("</table>")
}

// chartRows writes the row of a table for some values, or a row for each level of nested categories.
// Row 0 is a header.
func (w *drawingWriter) chartRows(y int, name string, values *archive.Element) {
	if values == nil {
		return
	}
	code := values.First("formatCode").Text() // only numbers have one
	format := xlsx.ParseFormat(code)
	next := math.MaxInt
	for point := range values.All("pt") {
		if point.Int("idx") < next {
			w.tag("<tr>")
			w.cell(y, 1, 1)
			w.WriteString(html.EscapeString(name))
			next = 0
		}
		if gap := point.Int("idx") - next; gap > 0 {
			w.cell(y, gap, 1)
		}
		text := point.Child("v").Text()
		if code != "" {
			text = format.Apply(text)
		}
		w.cell(y, 1, 1)
		w.WriteString(html.EscapeString(text))
		next = point.Int("idx") + 1
	}
	if next == math.MaxInt { // a library wrote only where the values are
		w.tag("<tr><td>%s<td>%s", html.EscapeString(name), html.EscapeString(values.First("f").Text()))
	}
}
