package pdftext

import (
	"cmp"
	"encoding/binary"
	"strings"
	"unicode/utf16"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/unicode/norm"
)

// A code has one or two bytes, which bounds the ranges that a font may list.
const maxCode = 0xffff

// font turns character codes into text and widths.
type font struct {
	codeBytes    int
	unicode      map[int]string  // from the font's own ToUnicode table
	encoding     *pdf.Font       // for codes that are not in it
	widths       map[int]float64 // in thousandths of the font size
	defaultWidth float64
	glyphs       map[string]glyph
}

type glyph struct {
	text  string
	width float64 // in font sizes
}

// fontCache holds a file's fonts by their dictionaries, which pages share.
type fontCache map[string]*font

func (c fontCache) load(dictionary pdf.Value) *font {
	key := dictionary.String()
	if c[key] == nil {
		c[key] = newFont(dictionary)
	}
	return c[key]
}

func newFont(dictionary pdf.Value) *font {
	f := &font{codeBytes: 1, unicode: readToUnicode(dictionary), widths: map[int]float64{}, glyphs: map[string]glyph{}}
	composite := dictionary.Key("Subtype").Name() == "Type0"
	// Codes of an Identity font are glyph numbers, which mean nothing without the table.
	if !strings.HasPrefix(dictionary.Key("Encoding").Name(), "Identity") {
		f.encoding = &pdf.Font{V: dictionary}
	}
	if composite {
		inner := dictionary.Key("DescendantFonts").Index(0)
		f.codeBytes, f.defaultWidth = 2, cmp.Or(inner.Key("DW").Float64(), 1000)
		f.readCompositeWidths(inner.Key("W"))
		return f
	}
	// The standard fonts list no widths, and half a size is near their mean.
	f.defaultWidth = 500
	unit := cmp.Or(dictionary.Key("FontMatrix").Index(0).Float64()*1000, 1)
	f.setWidths(int(dictionary.Key("FirstChar").Int64()), dictionary.Key("Widths"), unit)
	return f
}

func (f *font) setWidths(first int, widths pdf.Value, unit float64) {
	for i := range widths.Len() {
		f.widths[first+i] = widths.Index(i).Float64() * unit
	}
}

// readCompositeWidths reads runs of "first [widths]" and "first last width".
func (f *font) readCompositeWidths(runs pdf.Value) {
	for i := 0; i < runs.Len(); i += 2 {
		first, second := max(int(runs.Index(i).Int64()), 0), runs.Index(i+1)
		if second.Kind() == pdf.Array {
			f.setWidths(first, second, 1)
			continue
		}
		i++
		for code, width := first, runs.Index(i+1).Float64(); code <= min(int(second.Int64()), maxCode); code++ {
			f.widths[code] = width
		}
	}
}

func (f *font) glyph(code string) glyph {
	g, known := f.glyphs[code]
	if known {
		return g
	}
	if g.text, known = f.unicode[numberOf(code)]; !known && f.encoding != nil {
		g.text = strings.ToValidUTF8(f.encoding.Encoder().Decode(code), "\ufffd")
	}
	// Ligatures and radicals look like ordinary letters, but no search would find them.
	if strings.ContainsFunc(g.text, func(r rune) bool { return r >= 0xfb00 && r <= 0xfb06 || r >= 0x2f00 && r <= 0x2fdf }) {
		g.text = norm.NFKC.String(g.text)
	}
	width, listed := f.widths[numberOf(code)]
	if !listed {
		width = f.defaultWidth
	}
	g.width = width / 1000
	f.glyphs[code] = g
	return g
}

func numberOf(code string) (number int) {
	for _, b := range []byte(code[max(len(code)-2, 0):]) {
		number = number<<8 | int(b)
	}
	return number
}

// readToUnicode reads a ToUnicode table, which the library passes over when a font also names an encoding.
func readToUnicode(dictionary pdf.Value) map[int]string {
	table, stream := map[int]string{}, dictionary.Key("ToUnicode")
	if stream.Kind() != pdf.Stream {
		return table
	}
	pdf.Interpret(stream, func(stack *pdf.Stack, operator string) {
		switch operator {
		case "findresource":
			// "begin" follows, and any dictionary will do for it.
			stack.Push(dictionary)
		case "beginbfchar", "beginbfrange":
			*stack = pdf.Stack{}
		case "endbfchar":
			for stack.Len() >= 2 {
				text, code := stack.Pop(), stack.Pop()
				table[numberOf(code.RawString())] = fromUTF16(text.RawString(), 0)
			}
		case "endbfrange":
			for stack.Len() >= 3 {
				texts, last, first := stack.Pop(), numberOf(stack.Pop().RawString()), numberOf(stack.Pop().RawString())
				for code := first; code <= last; code++ {
					if texts.Kind() == pdf.Array {
						table[code] = fromUTF16(texts.Index(code-first).RawString(), 0)
					} else {
						table[code] = fromUTF16(texts.RawString(), code-first)
					}
				}
			}
		}
	})
	return table
}

// fromUTF16 decodes text, after adding step to its last unit.
func fromUTF16(text string, step int) string {
	units := make([]uint16, len(text)/2)
	for i := range units {
		units[i] = binary.BigEndian.Uint16([]byte(text[2*i:]))
	}
	if len(units) > 0 {
		units[len(units)-1] += uint16(step)
	}
	return string(utf16.Decode(units))
}
