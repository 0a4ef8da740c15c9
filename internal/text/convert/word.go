package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/text/convert/archive"
)

// wordReader walks a Word document as it would look with all tracked changes accepted.
type wordReader struct {
	htmlWriter
	links     archive.Relations
	styles    wordStyles
	numbering wordNumbering

	field   string             // the target of the HYPERLINK field that the walk is in
	boxes   []*archive.Element // text boxes, which follow their paragraph
	notes   []noteID           // in the order of their marks
	numbers map[noteID]int
}

type noteID struct{ kind, id string } // kind is footnote, endnote or comment

func wordHTML(files *archive.Archive) (string, error) {
	main := files.Main()
	links, err := files.Relations(main)
	if err != nil {
		return "", err
	}
	root, err := files.Tree(main)
	if err != nil {
		return "", err
	}
	parts := map[string]*archive.Element{}
	for _, kind := range []string{"styles", "numbering", "footnotes", "endnotes", "comments"} {
		parts[kind], err = files.OptionalTree(links.Of(kind))
		if err != nil {
			return "", err
		}
	}
	r := wordReader{links: links, styles: readStyles(parts["styles"]), numbering: readNumbering(parts["numbering"]), numbers: map[noteID]int{}}
	r.blocks(root.Child("body"))

	notes := map[noteID]*archive.Element{}
	noteLinks := map[string]archive.Relations{}
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		for note := range parts[kind+"s"].All(kind) {
			notes[noteID{kind, note.Attr("id")}] = note
		}
		noteLinks[kind], err = files.Relations(links.Of(kind + "s"))
		if err != nil {
			return "", err
		}
	}
	for i, id := range r.notes {
		r.links = noteLinks[id.kind]
		r.note(i+1, notes[id])
	}
	r.closeBlocks()
	return r.String(), nil
}

func (r *wordReader) note(number int, note *archive.Element) {
	label := fmt.Sprintf("[%d] ", number)
	if author := note.Attr("author"); author != "" {
		label += "Comment by " + author + ": "
	}
	runs := []run{{text: label}}
	for p := range note.All("p") {
		runs = append(r.runs(runs, p, runStyle{}), run{text: " "})
	}
	r.paragraph(paragraph{runs: runs})
}

func (r *wordReader) blocks(parent *archive.Element) {
	if parent == nil {
		return
	}
	for _, e := range parent.Children {
		switch e.Name {
		case "p":
			r.paragraph(r.readParagraph(e))
			boxes := r.boxes
			r.boxes = nil
			for _, box := range boxes {
				r.blocks(box)
			}
		case "tbl":
			r.table(e)
		case "del", "moveFrom", "Fallback":
		default:
			r.blocks(e)
		}
	}
}

func (r *wordReader) readParagraph(e *archive.Element) paragraph {
	own := e.Child("pPr")
	style := r.styles[own.Child("pStyle").Attr("val")]
	p := paragraph{runs: r.runs(nil, e, runStyle{}), heading: cmp.Or(outlineLevel(own), style.heading), code: style.code, quote: style.quote}
	list := cmp.Or(own.Child("numPr"), style.list)
	item, label := r.numbering.next(list.Child("numId").Attr("val"), list.Child("ilvl").Int("val"))
	if item != nil {
		item.level = max(item.level, style.indent)
	}
	// The text may refer to a heading or a clause by a number such as 2.1, which no Markdown list can show.
	if label != "" && (p.heading > 0 || strings.Contains(strings.Trim(label, "."), ".")) {
		p.runs = slices.Insert(p.runs, 0, run{text: label + " "})
	} else {
		p.item = item
	}
	return p
}

// runs appends the text in parent.
func (r *wordReader) runs(runs []run, parent *archive.Element, style runStyle) []run {
	for _, e := range parent.Children {
		text, inner := "", style
		switch e.Name {
		case "pPr", "rPr", "del", "moveFrom", "Fallback", "rt":
		case "t":
			text = e.Text()
		case "tab":
			text = "\t"
		case "br", "cr":
			text = "\n"
		case "noBreakHyphen":
			text = "-"
		case "docPr":
			text = pictureText(e.Attr("descr"))
		case "oMath":
			runs = append(runs, run{formulaOf(e), runStyle{math: true}})
		case "sym":
			text = symbolOf(e.Attr("font"), e.Attr("char"))
		case "footnoteReference", "endnoteReference", "commentReference":
			id := noteID{strings.TrimSuffix(e.Name, "Reference"), e.Attr("id")}
			runs = append(runs, run{text: fmt.Sprintf("[%d]", r.numberOf(id))})
		case "txbxContent":
			r.boxes = append(r.boxes, e)
		case "instrText":
			if command, rest, _ := strings.Cut(e.Text(), `"`); strings.TrimSpace(command) == "HYPERLINK" {
				r.field, _, _ = strings.Cut(rest, `"`)
			}
		case "fldChar":
			if e.Attr("fldCharType") == "end" {
				r.field = ""
			}
		case "r":
			if !isOn(e.Child("rPr", "vanish")) {
				inner = r.styles.ofRun(e.Child("rPr"))
				inner.link = cmp.Or(style.link, r.field)
				runs = r.runs(runs, e, inner)
			}
		case "hyperlink":
			inner.link = r.links[e.Attr("id")].Target
			runs = r.runs(runs, e, inner)
		default:
			runs = r.runs(runs, e, style)
		}
		if text != "" {
			runs = append(runs, run{text, style})
		}
	}
	return runs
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

// formulaOf writes Office's formulas as TeX.
func formulaOf(e *archive.Element) string {
	if e == nil {
		return ""
	}
	group := func(mark, name string) string {
		if part := formulaOf(e.Child(name)); part != "" {
			return mark + "{" + part + "}"
		}
		return ""
	}
	sign := func(name, usual string) string { return cmp.Or(e.Child(e.Name+"Pr", name).Attr("val"), usual) }
	switch e.Name {
	case "t":
		return e.Text()
	case "f":
		return `\frac` + group("", "num") + group("", "den")
	case "sSup", "sSub", "sSubSup":
		return formulaOf(e.Child("e")) + group("_", "sub") + group("^", "sup")
	case "nary":
		return sign("chr", "∫") + group("_", "sub") + group("^", "sup") + " " + formulaOf(e.Child("e"))
	case "rad":
		return strings.TrimSuffix(`\sqrt[`+formulaOf(e.Child("deg"))+"]", "[]") + group("", "e")
	}
	var parts []string
	for _, child := range e.Children {
		if !strings.HasSuffix(child.Name, "Pr") {
			parts = append(parts, formulaOf(child))
		}
	}
	switch e.Name {
	case "d":
		return sign("begChr", "(") + strings.Join(parts, sign("sepChr", "|")) + sign("endChr", ")")
	case "m", "eqArr":
		if e.Child("mr") != nil || e.Name == "eqArr" { // PowerPoint also has an <m> around each formula
			return `\begin{matrix}` + strings.Join(parts, ` \\ `) + `\end{matrix}`
		}
	case "mr":
		return strings.Join(parts, " & ")
	}
	return strings.Join(parts, "")
}
