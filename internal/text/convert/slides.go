package convert

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/text/convert/archive"
)

// slidesHTML writes each slide under its number and title, followed by its speaker's notes and its comments.
func slidesHTML(files *archive.Archive) string {
	main := files.Part(files.Main())
	authors := map[string]string{}
	for kind, name := range map[string]string{"commentAuthors": "cmAuthor", "authors": "author"} {
		for author := range main.Related(kind).All(name) {
			authors[author.Attr("id")] = author.Attr("name")
		}
	}
	var w drawingWriter
	for i, entry := range slices.Collect(main.Child("sldIdLst").All("sldId")) {
		slide := files.Part(main.Links[entry.Attr("id")].Target)
		w.part, w.template = slide, slide.Related("slideLayout")
		w.tag("<h2>%s</h2>", html.EscapeString(slideHeading(i+1, slide)))
		w.shapes(slide.Element)

		w.part = slide.Related("notesSlide")
		for shape := range w.part.All("sp") {
			if roleOf(shape) == "body" && plainText(shape) != "" {
				w.tag("<p><b>Notes:</b></p>")
				w.text(shape, false)
			}
		}
		for thread := range slide.Related("comments").All("cm") {
			for _, comment := range slices.AppendSeq([]*archive.Element{thread}, thread.All("reply")) {
				text := comment.Child("text").Text() + plainText(comment.Child("txBody"))
				w.line("Comment by " + cmp.Or(authors[comment.Attr("authorId")], "someone") + ": " + text)
			}
		}
	}
	return w.String()
}

func slideHeading(number int, slide archive.Part) string {
	parts := []string{fmt.Sprintf("Slide %d", number)}
	for shape := range slide.All("sp") {
		if roleOf(shape) == "title" && plainText(shape) != "" {
			parts = append(parts, plainText(shape))
		}
	}
	return strings.Join(parts, ": ") + mark(slide.Attr("show") != "" && !slide.Bool("show"), " (hidden)")
}

// roleOf is the kind of placeholder that a shape fills, such as "title" or "body", or "" if it fills none.
func roleOf(shape *archive.Element) string {
	placeholder := shape.First("ph")
	role := strings.Replace(placeholder.Attr("type"), "ctrTitle", "title", 1)
	if placeholder != nil && (role == "" || role == "obj") {
		return "body"
	}
	return role
}

// placed is a shape with its extent down the slide and across it.
type placed struct {
	*archive.Element
	from, to [2]int
}

// place finds where a shape stands. A placeholder that was never moved stands where the slide's template has it.
func (w *drawingWriter) place(shape *archive.Element) placed {
	frame := shape.First("xfrm")
	if placeholder := shape.First("ph"); frame == nil && placeholder != nil {
		for model := range w.template.All("sp") {
			if frame == nil && model.First("ph").Attr("idx") == placeholder.Attr("idx") {
				frame = model.First("xfrm")
			}
		}
	}
	if frame == nil && roleOf(shape) == "body" {
		for model := range w.template.Related("slideMaster").All("sp") {
			if roleOf(model) == "body" {
				frame = model.First("xfrm")
			}
		}
	}
	top, left, size := frame.Child("off").Int("y"), frame.Child("off").Int("x"), frame.Child("ext")
	return placed{shape, [2]int{top, left}, [2]int{top + size.Int("cy"), left + size.Int("cx")}}
}

// sortForReading parts shapes at the widest gap between them, into upper and lower or left and right, and so on
// within each part. So a column stays together if its boxes are nearer to one another than to the next column.
func sortForReading(shapes []placed) {
	const mostToPart = 500 // more are a map or a plan, and only go from the top down
	sortAlong := func(axis int) {
		slices.SortStableFunc(shapes, func(a, b placed) int { return cmp.Compare(a.from[axis], b.from[axis]) })
	}
	if len(shapes) < 2 || len(shapes) > mostToPart {
		sortAlong(0)
		return
	}
	var cutAxis, cut, widest int
	for axis := range 2 {
		sortAlong(axis)
		reach := shapes[0].to[axis]
		for i := 1; i < len(shapes); i++ {
			if gap := shapes[i].from[axis] - reach; cut == 0 || gap > widest {
				cutAxis, cut, widest = axis, i, gap
			}
			reach = max(reach, shapes[i].to[axis])
		}
	}
	sortAlong(cutAxis)
	sortForReading(shapes[:cut])
	sortForReading(shapes[cut:])
}
