package convert

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert/archive"
)

type slideReader struct {
	htmlWriter
	files *archive.Archive
	links archive.Relations // of the current slide
}

// slidesHTML writes each slide under its number and title, followed by its speaker's notes.
func slidesHTML(files *archive.Archive) (string, error) {
	main := files.Main()
	root, err := files.Tree(main)
	if err != nil {
		return "", err
	}
	slides, err := files.Relations(main)
	if err != nil {
		return "", err
	}
	r := slideReader{files: files}
	for i, entry := range slices.Collect(root.Child("sldIdLst").All("sldId")) {
		if err := r.slide(i+1, slides[entry.Attr("id")].Target); err != nil {
			return "", err
		}
	}
	r.closeBlocks()
	return r.String(), nil
}

func (r *slideReader) slide(number int, part string) error {
	slide, err := r.files.Tree(part)
	if err != nil {
		return err
	}
	r.links, err = r.files.Relations(part)
	if err != nil {
		return err
	}
	heading := fmt.Sprintf("Slide %d", number)
	for shape := range slide.All("sp") {
		if title := strings.TrimSpace(plainText(shape)); isTitle(shape) && title != "" {
			heading = fmt.Sprintf("Slide %d: %s", number, title)
		}
	}
	if slide.Attr("show") == "0" {
		heading += " (hidden)"
	}
	r.tag("<h2>%s</h2>", html.EscapeString(heading))
	if err := r.shapes(slide); err != nil {
		return err
	}
	notes, err := r.files.OptionalTree(r.links.Of("notesSlide"))
	for shape := range notes.All("sp") {
		if shape.First("ph").Attr("type") == "body" && strings.TrimSpace(plainText(shape)) != "" {
			r.tag("<p><b>Notes:</b></p>")
			r.text(shape, false)
		}
	}
	return err
}

func isTitle(shape *archive.Element) bool {
	kind := shape.First("ph").Attr("type")
	return kind == "title" || kind == "ctrTitle"
}

func plainText(e *archive.Element) string {
	var text strings.Builder
	for p := range e.All("p") {
		text.WriteString(new(slideReader).readParagraph(p).text() + " ")
	}
	return text.String()
}

func (r *slideReader) shapes(parent *archive.Element) error {
	for _, e := range parent.Children {
		var err error
		switch e.Name {
		case "Fallback":
		case "sp":
			placeholder := e.First("ph")
			kind := placeholder.Attr("type")
			if !isTitle(e) && kind != "sldNum" && kind != "dt" && kind != "ftr" {
				// A layout's text area has bullets unless a paragraph turns them off.
				r.text(e, placeholder != nil && (kind == "" || kind == "body" || kind == "obj"))
			}
		case "pic":
			r.paragraph(paragraph{runs: []run{{text: pictureText(e.First("cNvPr").Attr("descr"))}}})
		case "tbl":
			r.table(e)
		case "chart":
			err = r.chart(r.links[e.Attr("id")].Target)
		case "relIds": // SmartArt
			var diagram *archive.Element
			diagram, err = r.files.OptionalTree(r.links[e.Attr("dm")].Target)
			r.text(diagram, true)
		default:
			err = r.shapes(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *slideReader) text(shape *archive.Element, bulleted bool) {
	var counts [maxListLevels]int
	for e := range shape.All("p") {
		p, properties := r.readParagraph(e), e.Child("pPr")
		level := levelIndex(properties.Int("lvl"))
		clear(counts[level+1:])
		switch numbered := properties.Child("buAutoNum"); {
		case numbered != nil:
			p.item = &listItem{level: level, kind: "1", number: cmp.Or(numbered.Int("startAt"), 1) + counts[level]}
			counts[level]++
		case properties.Child("buChar") != nil, bulleted && properties.Child("buNone") == nil && !p.isCode():
			p.item = &listItem{level: level}
		}
		r.paragraph(p)
	}
	r.closeBlocks()
}

func (r *slideReader) readParagraph(e *archive.Element) (p paragraph) {
	for _, child := range e.Children {
		properties := child.Child("rPr")
		style := runStyle{
			bold: properties.Attr("b") == "1", italic: properties.Attr("i") == "1", struck: plain.ContainsAny(properties.Attr("strike"), "sng", "dbl"),
			code: isFixedWidthFont(properties.Child("latin").Attr("typeface")),
		}
		if link := r.links[properties.Child("hlinkClick").Attr("id")]; link.Kind == "hyperlink" {
			style.link = link.Target
		}
		if raised := properties.Int("baseline"); raised > 0 {
			style.script = "sup"
		} else if raised < 0 {
			style.script = "sub"
		}
		switch child.Name {
		case "r", "fld":
			p.runs = append(p.runs, run{child.Child("t").Text(), style})
		case "br":
			p.runs = append(p.runs, run{text: "\n"})
		case "m":
			p.runs = append(p.runs, run{formulaOf(child), runStyle{math: true}})
		}
	}
	return p
}

func (r *slideReader) table(table *archive.Element) {
	r.tag("<table>")
	for y, row := range slices.Collect(table.All("tr")) {
		r.tag("<tr>")
		for cell := range row.All("tc") {
			if cell.Attr("hMerge") != "1" && cell.Attr("vMerge") != "1" {
				r.cell(y, cell.Int("gridSpan"), cell.Int("rowSpan"))
				r.text(cell, false)
			}
		}
	}
	r.tag("</table>")
}

// chart writes the values that a chart keeps of its data, a row for each series.
func (r *slideReader) chart(part string) error {
	chart, err := r.files.OptionalTree(part)
	r.tag("<p>Chart: %s</p><table>", html.EscapeString(plainText(chart.First("title"))))
	row := func(y int, name string, points *archive.Element) {
		r.tag("<tr>")
		r.cell(y, 1, 1)
		r.WriteString(html.EscapeString(name))
		next := 0
		for point := range points.All("pt") {
			if gap := point.Int("idx") - next; gap > 0 {
				r.cell(y, gap, 1)
			}
			r.cell(y, 1, 1)
			r.WriteString(html.EscapeString(point.Child("v").Text()))
			next = point.Int("idx") + 1
		}
	}
	for i, series := range slices.Collect(chart.All("ser")) {
		if i == 0 {
			row(0, "", cmp.Or(series.Child("cat"), series.Child("xVal")))
		}
		row(1, series.Child("tx").First("v").Text(), cmp.Or(series.Child("val"), series.Child("yVal")))
	}
	r.tag("</table>")
	return err
}
