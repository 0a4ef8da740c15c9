package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert/archive"
	"github.com/devinify/devinify/internal/text/convert/symbol"
)

// wordReader walks a Word document as it would look with all tracked changes accepted.
type wordReader struct {
	drawingWriter
	styles    map[string]formatting
	numbering wordNumbering

	field    string             // the target of the HYPERLINK field that the walk is in
	floating []*archive.Element // text boxes, charts and SmartArt, which follow their paragraph
	notes    []noteID           // in the order of their marks
	numbers  map[noteID]int
}

type noteID struct{ kind, id string } // kind is footnote, endnote or comment

func wordHTML(files *archive.Archive) string {
	main := files.Part(files.Main())
	r := wordReader{
		styles:    readStyles(main.Follow("styles").Element),
		numbering: readNumbering(main.Follow("numbering").Element),
		numbers:   map[noteID]int{},
	}
	r.part = main
	r.blocks(main.Child("body"))

	notes := map[noteID]archive.Part{}
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		part := main.Follow(kind + "s")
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
		p.runs = append(r.runs(p.runs, e, runContext{}), run{text: " "})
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
	for _, e := range cmp.Or(parent, &archive.Element{}).Children {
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
	style := r.styles[e.Val("pPr", "pStyle")]
	format := append(formatting{e}, style...)
	p := paragraph{
		runs:    r.runs(nil, e, runContext{paragraph: style}),
		heading: format.heading(),
		code:    style.isCode(),
		quote:   plain.ContainsAny(style.names(), "quot", "block text"),
	}
	r.numbering.count(&p, format.get("pPr", "numPr", "numId").Val(), format.get("pPr", "numPr", "ilvl").Int("val"))
	if p.item != nil { // "List Bullet 2" is a list of its own, one level in
		p.item.level = max(p.item.level, style.number("list ")-1)
	}
	return p
}

// runContext is what an element takes over from those around it.
type runContext struct {
	runStyle
	paragraph formatting
	font      string
}

// runs appends the text in parent.
func (r *wordReader) runs(runs []run, parent *archive.Element, outer runContext) []run {
	for _, e := range parent.Children {
		inner := outer
		switch e.Name {
		case "pPr", "rPr", "del", "moveFrom", "Fallback", "rt":
			continue
		case "txbxContent", "chart", "relIds":
			r.floating = append(r.floating, e)
			continue
		case "oMath":
			runs = append(runs, run{formulaOf(e), runStyle{math: true}})
			continue
		case "r":
			// A heading is not marked as bold, nor a block of code as code.
			own := append(formatting{e}, r.styles[e.Val("rPr", "rStyle")]...)
			all := slices.Concat(own, outer.paragraph)
			if all.get("rPr", "vanish").IsOn() {
				continue
			}
			inner.font = all.font()
			inner.runStyle = runStyle{
				bold: own.get("rPr", "b").IsOn(), italic: own.get("rPr", "i").IsOn(), code: own.isCode(),
				struck: all.get("rPr", "strike").IsOn() || all.get("rPr", "dstrike").IsOn(),
				script: map[string]string{"superscript": "sup", "subscript": "sub"}[own.get("rPr", "vertAlign").Val()],
				link:   cmp.Or(outer.link, r.field),
			}
		case "hyperlink":
			inner.link = r.part.Links[e.Attr("id")].Target
			inner.link += mark(inner.link != "" && e.Attr("anchor") != "", "#"+e.Attr("anchor"))
		case "footnoteReference", "endnoteReference", "commentReference":
			id := noteID{strings.TrimSuffix(e.Name, "Reference"), e.Attr("id")}
			runs = append(runs, run{text: fmt.Sprintf("[%d]", r.numberOf(id))})
		default:
			r.trackField(e)
			if text := textOf(e, outer.font); text != "" {
				runs = append(runs, run{text, outer.runStyle})
			}
		}
		runs = r.runs(runs, e, inner)
	}
	return runs
}

// textOf is the text that an element itself stands for.
func textOf(e *archive.Element, font string) string {
	switch e.Name {
	case "t":
		return symbol.Read(font, e.Text())
	case "sym":
		code, _ := strconv.ParseUint(e.Attr("char"), 16, 16)
		return symbol.Read(e.Attr("font"), string(rune(code)))
	case "OLEObject":
		return named("Embedded object", e.Attr("ProgID"))
	case "control":
		return named("Form control, whose value is not read", e.Attr("name"))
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
		if cmp.Or(e.Child("checked"), e.Child("default")).IsOn() {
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
	above := map[int]string{} // the HTML in a cell, by column
	r.tag("<table>")
	for y, row := range slices.Collect(table.All("tr")) {
		r.tag("<tr>")
		column := row.Child("trPr", "gridBefore").Int("val")
		if column > 0 {
			r.cell(y, column, 1)
		}
		for e := range row.All("tc") {
			merge, columns := e.Child("tcPr", "vMerge"), max(1, e.Child("tcPr", "gridSpan").Int("val"))
			r.cell(y, columns, 1)
			start := r.Len()
			if merge != nil && merge.Val() != "restart" {
				r.WriteString(mark(r.part.Spend(len(above[column])), above[column]))
			}
			r.blocks(e)
			above[column] = r.String()[start:]
			column += columns
		}
	}
	r.tag("</table>")
}
