package convert

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/text/convert/archive"
)

// slidesHTML writes each slide under its number and title, followed by its speaker's notes and its comments.
func slidesHTML(files *archive.Archive) string {
	main := files.Part(files.Main())
	authors := map[string]string{}
	for kind, name := range map[string]string{"commentAuthors": "cmAuthor", "authors": "author"} {
		for author := range main.Follow(kind).All(name) {
			authors[author.Attr("id")] = author.Attr("name")
		}
	}
	var w drawingWriter
	for i, entry := range slices.Collect(main.Child("sldIdLst").All("sldId")) {
		slide := files.Part(main.Links[entry.Attr("id")].Target)
		w.part, w.template = slide, slide.Follow("slideLayout")
		w.tag("<h2>%s</h2>", html.EscapeString(slideHeading(i+1, slide)))
		w.shapes(slide.Element)

		w.part = slide.Follow("notesSlide")
		for shape := range w.part.All("sp") {
			if roleOf(shape) == "body" && plainText(shape) != "" {
				w.tag("<p><b>Notes:</b></p>")
				w.text(shape, false)
			}
		}
		for thread := range slide.Follow("comments").All("cm") {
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

// The axes of a slide.
const (
	down = iota
	across
)

// placed is a shape with its place and size along each axis.
type placed struct {
	*archive.Element
	from, size [2]int
}

// place finds where a shape stands. A placeholder that was never moved stands where the slide's template has it,
// or else where the master has the body.
func (w *drawingWriter) place(shape *archive.Element) placed {
	frame, placeholder := shape.First("xfrm"), shape.First("ph")
	for model := range w.template.All("sp") {
		if placeholder != nil && model.First("ph").Attr("idx") == placeholder.Attr("idx") {
			frame = cmp.Or(frame, model.First("xfrm"))
		}
	}
	if frame == nil && roleOf(shape) == "body" {
		for model := range w.template.Follow("slideMaster").All("sp") {
			if roleOf(model) == "body" {
				frame = model.First("xfrm")
			}
		}
	}
	corner, size := frame.Child("off"), frame.Child("ext")
	return placed{shape, [2]int{corner.Int("y"), corner.Int("x")}, [2]int{size.Int("cy"), size.Int("cx")}}
}

// sortForReading parts shapes at a gap between them, into upper and lower or left and right, and so on within each
// part. It takes the widest gap, but first those between boxes of one size, as between rows of labels and values or
// between equal columns, and before all those beside a box that lies above or below several, as a title does.
func sortForReading(shapes []placed) {
	const mostToPart = 500 // more are a map or a plan, and only go from the top down
	const bonus = 1 << 28  // wider than any slide
	sortAlong := func(axis int) {
		slices.SortStableFunc(shapes, func(a, b placed) int { return a.from[axis] - b.from[axis] })
	}
	if len(shapes) < 2 || len(shapes) > mostToPart {
		sortAlong(down)
		return
	}
	sortAlong(across)
	first, last := shapes[0], shapes[len(shapes)-1]
	width := last.from[across] + last.size[across]/2 - first.from[across] // of a box that reaches into the last column
	var cutAxis, cut, best int
	for axis := range 2 {
		sortAlong(axis)
		reach := math.MinInt32
		for i, after := range shapes[1:] {
			before := shapes[i]
			reach = max(reach, before.from[axis]+before.size[axis]*9/10) // frames often overlap a little
			score := after.from[axis] - reach
			switch {
			case score < 0:
			case axis == down && max(before.size[across], after.size[across]) > width:
				score += 2 * bonus
			case before.size[axis] == after.size[axis]:
				score += bonus
			}
			if cut == 0 || score > best {
				cutAxis, cut, best = axis, i+1, score
			}
		}
	}
	sortAlong(cutAxis)
	sortForReading(shapes[:cut])
	sortForReading(shapes[cut:])
}
