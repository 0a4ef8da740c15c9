package pdftext

import (
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

// Distances from the end of one string to the start of the next, in font sizes.
const (
	wordGap      = 0.15
	lineGap      = 0.6
	paragraphGap = 1.7
)

// matrix is an affine map, in the order in which PDF writes one.
type matrix [6]float64

var identity = matrix{1, 0, 0, 1, 0, 0}

func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

func (m matrix) moved(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y}.then(m) }

// state is the part of PDF's graphics state that places text.
type state struct {
	ctm, text, line                            matrix
	font                                       *font
	size, leading, charSpace, wordSpace, scale float64
}

func (s *state) newLine(x, y float64) {
	s.line = s.line.moved(x, y)
	s.text = s.line
}

// writer collects the text of one page.
type writer struct {
	strings.Builder
	fonts fontCache
	end   matrix // where the last string ended
}

// draw follows the operators of a content stream (ISO 32000, sections 8.4 and 9.4).
func (w *writer) draw(stream, resources pdf.Value, s state, depth int) {
	if stream.IsNull() || depth > maxDepth {
		return
	}
	var saved []state
	named := map[string]*font{}
	pdf.Interpret(withoutImages(stream), func(stack *pdf.Stack, operator string) {
		var args [6]pdf.Value
		for stack.Len() > 0 {
			at := min(stack.Len(), len(args)) - 1
			args[at] = stack.Pop()
		}
		number := func(i int) float64 { return args[i].Float64() }
		switch operator {
		case "q":
			saved = append(saved, s)
		case "Q":
			if last := len(saved) - 1; last >= 0 {
				s, saved = saved[last], saved[:last]
			}
		case "cm":
			s.ctm = matrixOf(number).then(s.ctm)
		case "BT":
			s.text, s.line = identity, identity
		case "Tm":
			s.text, s.line = matrixOf(number), matrixOf(number)
		case "TD":
			s.leading = -number(1)
			fallthrough
		case "Td":
			s.newLine(number(0), number(1))
		case "T*":
			s.newLine(0, -s.leading)
		case "TL":
			s.leading = number(0)
		case "Tc":
			s.charSpace = number(0)
		case "Tw":
			s.wordSpace = number(0)
		case "Tz":
			s.scale = number(0) / 100
		case "Tf":
			name := args[0].Name()
			if named[name] == nil {
				named[name] = w.fonts.load(resources.Key("Font").Key(name))
			}
			s.font, s.size = named[name], number(1)
		case `"`:
			s.wordSpace, s.charSpace, args[0] = number(0), number(1), args[2]
			fallthrough
		case "'":
			s.newLine(0, -s.leading)
			fallthrough
		case "Tj":
			w.show(&s, args[0].RawString())
		case "TJ":
			for i := range args[0].Len() {
				part := args[0].Index(i)
				s.text = s.text.moved(-part.Float64()/1000*s.size*s.scale, 0)
				w.show(&s, part.RawString())
			}
		case "Do":
			w.drawForm(resources.Key("XObject").Key(args[0].Name()), resources, s, depth)
		}
	})
}

func (w *writer) drawForm(form, resources pdf.Value, s state, depth int) {
	if form.Key("Subtype").Name() != "Form" {
		return
	}
	if own := form.Key("Resources"); !own.IsNull() {
		resources = own
	}
	if placed := form.Key("Matrix"); placed.Len() == len(identity) {
		s.ctm = matrixOf(func(i int) float64 { return placed.Index(i).Float64() }).then(s.ctm)
	}
	w.draw(form, resources, s, depth+1)
}

func matrixOf(number func(int) float64) (m matrix) {
	for i := range m {
		m[i] = number(i)
	}
	return m
}

func (w *writer) show(s *state, codes string) {
	if codes == "" || s.font == nil {
		return
	}
	separator := separator(w.end, s.text.then(s.ctm), s.size)
	advance := 0.0
	for ; len(codes) >= s.font.codeBytes; codes = codes[s.font.codeBytes:] {
		code := codes[:s.font.codeBytes]
		glyph := s.font.glyph(code)
		if separator != " " || glyph.text != " " && !strings.HasSuffix(w.String(), " ") {
			w.WriteString(separator)
		}
		separator = ""
		w.WriteString(glyph.text)
		if advance += glyph.width*s.size + s.charSpace; code == " " {
			advance += s.wordSpace
		}
	}
	s.text = s.text.moved(advance*s.scale, 0)
	w.end = s.text.then(s.ctm)
}

// separator is the white space that the gap between two strings stands for.
func separator(end, start matrix, size float64) string {
	x, y := start[4]-end[4], start[5]-end[5]
	unit := (start[0]*start[0] + start[1]*start[1]) * math.Abs(size)
	along, across := (x*start[0]+y*start[1])/unit, math.Abs(y*start[0]-x*start[1])/unit
	switch {
	case across > paragraphGap:
		return "\n\n"
	case across > lineGap:
		return "\n"
	case along > wordGap || along < -1:
		return " "
	}
	return ""
}
