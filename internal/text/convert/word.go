package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/text/convert/archive"
)

// wordReader walks a Word document as it would look with all tracked changes accepted.
type wordReader struct {
	drawingWriter
	styles    wordStyles
	numbering wordNumbering

	font     string             // of the run that the walk is in
	field    string             // the target of the HYPERLINK field that the walk is in
	floating []*archive.Element // text boxes, charts and SmartArt, which follow their paragraph
	notes    []noteID           // in the order of their marks
	numbers  map[noteID]int
}

type noteID struct{ kind, id string } // kind is footnote, endnote or comment

func wordHTML(files *archive.Archive) string {
	main := files.Part(files.Main())
	r := wordReader{
		styles:    readStyles(main.Related("styles").Element),
		numbering: readNumbering(main.Related("numbering").Element),
		numbers:   map[noteID]int{},
	}
	r.part = main
	r.blocks(main.Child("body"))

	notes := map[noteID]archive.Part{}
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		part := main.Related(kind + "s")
		for part.Element = range part.All(kind) {
			notes[noteID{kind, part.Attr("id")}] = part
		}
	}
	for i, id := range r.notes {
		label := fmt.Sprintf("[%d] ", i+1)
		if author := notes[id].Attr("author"); author != "" {
			label += "Comment by " + author + ": "
		}
		r.aside(label, notes[id])
	}
	for _, kind := range []string{"header", "footer"} {
		for reference := range main.All(kind + "Reference") {
			r.aside("Page "+kind+": ", main.Follow(reference.Attr("id")))
		}
	}
	return r.String()
}

// aside writes a note or a page header as one paragraph, unless it is a repeat or has only a page number.
func (r *wordReader) aside(label string, part archive.Part) {
	r.part = part
	p := paragraph{runs: []run{{text: label}}}
	for e := range part.All("p") {
		p.runs = append(r.runs(p.runs, e, runStyle{}), run{text: " "})
	}
	isPageNumber := strings.Trim(p.text()[len(label):], "0123456789 \t") == "" && strings.HasPrefix(label, "Page")
	if !isPageNumber && r.isNew(p.text()) {
		r.withFloating(p)
	}
}

func (r *wordReader) withFloating(p paragraph) {
	r.paragraph(p)
	floating := r.floating
	r.floating = nil
	for _, e := range floating {
		if e.Name == "txbxContent" {
			r.blocks(e)
		} else {
			r.shape(e)
		}
	}
}

func (r *wordReader) blocks(parent *archive.Element) {
	if parent == nil {
		return
	}
	for _, e := range parent.Children {
		switch e.Name {
		case "p":
			r.withFloating(r.readParagraph(e))
		case "tbl":
			r.table(e)
		case "altChunk":
			r.line(named("Embedded document", ""))
		case "del", "moveFrom", "Fallback":
		default:
			r.blocks(e)
		}
	}
}

func (r *wordReader) readParagraph(e *archive.Element) paragraph {
	own := e.Child("pPr")
	style := r.styles[own.Val("pStyle")]
	r.font = style.font
	p := paragraph{
		runs:    r.runs(nil, e, runStyle{}),
		heading: cmp.Or(outlineLevel(own), style.heading),
		code:    style.code,
		quote:   style.quote,
	}
	list := cmp.Or(own.Child("numPr"), style.list)
	r.numbering.count(&p, list.Val("numId"), list.Child("ilvl").Int("val"))
	if p.item != nil {
		p.item.level = max(p.item.level, style.indent)
	}
	return p
}

// runs appends the text in parent.
func (r *wordReader) runs(runs []run, parent *archive.Element, style runStyle) []run {
	for _, e := range parent.Children {
		switch e.Name {
		case "pPr", "rPr", "del", "moveFrom", "Fallback", "rt":
		case "r":
			if !isOn(e.Child("rPr", "vanish")) {
				inner, font := r.styles.ofRun(e.Child("rPr"))
				inner.link = cmp.Or(style.link, r.field)
				outerFont := r.font
				r.font = cmp.Or(font, outerFont)
				runs = r.runs(runs, e, inner)
				r.font = outerFont
			}
		case "hyperlink":
			runs = r.runs(runs, e, runStyle{link: r.part.Links[e.Attr("id")].Target})
		case "oMath":
			runs = append(runs, run{formulaOf(e), runStyle{math: true}})
		case "footnoteReference", "endnoteReference", "commentReference":
			id := noteID{strings.TrimSuffix(e.Name, "Reference"), e.Attr("id")}
			runs = append(runs, run{text: fmt.Sprintf("[%d]", r.numberOf(id))})
		case "txbxContent", "chart", "relIds":
			r.floating = append(r.floating, e)
		case "object":
			runs = append(runs, run{text: named("Embedded object", e.First("OLEObject").Attr("ProgID"))})
		default:
			r.trackField(e)
			if text := r.textOf(e); text != "" {
				runs = append(runs, run{text, style})
			}
			runs = r.runs(runs, e, style)
		}
	}
	return runs
}

// textOf is the text that an element itself stands for.
func (r *wordReader) textOf(e *archive.Element) string {
	switch e.Name {
	case "t":
		return drawnText(e.Text(), r.font, "")
	case "sym":
		code, _ := strconv.ParseUint(e.Attr("char"), 16, 16)
		return drawnText(string(rune(code)), e.Attr("font"), "")
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "drawing", "pict":
		description := e.First("docPr").Attr("descr")
		if description != "" || cmp.Or(e.First("pic"), e.First("imagedata")) != nil {
			return named("Picture", description)
		}
	case "checkBox":
		if isOn(cmp.Or(e.Child("checked"), e.Child("default"))) {
			return "☒"
		}
		return "☐"
	case "ddList":
		entries, chosen := slices.Collect(e.All("listEntry")), cmp.Or(e.Child("result"), e.Child("default")).Int("val")
		if chosen >= 0 && chosen < len(entries) {
			return entries[chosen].Val()
		}
	}
	return ""
}

func (r *wordReader) trackField(e *archive.Element) {
	if command, rest, _ := strings.Cut(e.Text(), `"`); e.Name == "instrText" && strings.TrimSpace(command) == "HYPERLINK" {
		r.field, _, _ = strings.Cut(rest, `"`)
	}
	if e.Attr("fldCharType") == "end" {
		r.field = ""
	}
}

func (r *wordReader) numberOf(id noteID) int {
	if r.numbers[id] == 0 {
		r.notes = append(r.notes, id)
		r.numbers[id] = len(r.notes)
	}
	return r.numbers[id]
}

func (r *wordReader) table(table *archive.Element) {
	type cell struct {
		*archive.Element
		columns, rows int
	}
	var grid [][]*cell
	above := map[int]*cell{} // by column
	for row := range table.All("tr") {
		var cells []*cell
		column := max(0, row.Child("trPr", "gridBefore").Int("val"))
		if column > 0 {
			cells = append(cells, &cell{columns: column, rows: 1})
		}
		for e := range row.All("tc") {
			merge, columns := e.Child("tcPr", "vMerge"), max(1, e.Child("tcPr", "gridSpan").Int("val"))
			if merge != nil && merge.Attr("val") != "restart" && above[column] != nil {
				above[column].rows++
			} else {
				above[column] = &cell{e, columns, 1}
				cells = append(cells, above[column])
			}
			column += columns
		}
		grid = append(grid, cells)
	}
	r.tag("<table>")
	for y, cells := range grid {
		r.tag("<tr>")
		for _, c := range cells {
			r.cell(y, c.columns, c.rows)
			r.blocks(c.Element)
		}
	}
	r.tag("</table>")
}
