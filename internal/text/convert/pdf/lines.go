package pdf

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
	"golang.org/x/text/unicode/norm"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert/symbol"
)

// lineHyphen is PDFium's mark for a hyphen at a line's end. No line break follows it.
const lineHyphen = '\x02'

// neverSymbols are characters that no font of symbols draws.
const neverSymbols = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ£³¹"

// maxColumn bounds the spaces that one word's position can ask for.
const maxColumn = 200

// line is one printed line. Lengths are in points, and y grows upward.
type line struct {
	text         string
	x, y, height float32
	hyphenated   bool // it ended in a hyphen, which text leaves out

	column float32 // the width of its first character
	spaced string  // if that is in a fixed-width font, text with its words in their columns
	fixed  bool    // so are most of its words
}

// textPage is a page's characters, in reading order.
type textPage struct {
	*document
	handle references.FPDF_TEXTPAGE
	chars  []char
}

// char is a character, and the room that it takes in its line.
type char struct {
	rune
	index int // PDFium's
	box

	drawn         string // what its font draws, if that is not its rune
	before, after string // what is written beside it, such as a form's entry
}

type box structs.FPDF_FS_RECTF

func (b box) height() float32 { return b.Top - b.Bottom }

// addedSpace is a space that the file does not have.
var addedSpace = char{rune: ' ', index: -1}

func (d *document) lines(number int) (lines []line, err error) {
	loaded, err := d.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: d.page(number)})
	if err != nil {
		return nil, errCrashed
	}
	p := textPage{document: d, handle: loaded.TextPage}
	p.readChars()
	for _, a := range d.annotations(number) {
		if len(p.chars) == 0 {
			lines = append(lines, line{text: a.text})
		} else {
			p.attach(a)
		}
	}
	start := 0
	for i, c := range append(p.chars, char{rune: '\n'}) {
		if !c.endsLine() {
			continue
		}
		if l := p.line(inReadingOrder(p.chars[start:i])); l.text != "" {
			l.hyphenated = c.rune == lineHyphen
			lines = append(lines, l)
		}
		start = i + 1
	}
	// An engine that has run out of memory fails this too.
	if _, err := d.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: p.handle}); err != nil {
		return lines, errCrashed
	}
	return lines, nil
}

func (c char) endsLine() bool { return c.rune == '\n' || c.rune == lineHyphen }

// readChars asks for each character, because PDFium's text of a whole page is numbered differently from its positions.
func (p *textPage) readChars() {
	var previous char // the last that is no space
	count := orZero(p.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: p.handle})).Count
	p.chars = make([]char, 0, max(count, 0)*9/8)
	for i := range count {
		code := orZero(p.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: p.handle, Index: i})).Unicode
		next := char{rune: rune(code), index: i}
		if unicode.IsSpace(next.rune) {
			p.chars = append(p.chars, next)
			continue
		}
		next.box = box(orZero(p.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: p.handle, Index: i})).Rect)
		p.fixSpaceBefore(next)
		// A file may give the stored code of a symbol in place of its meaning. Asking for a font is slow, so that is
		// done only where the height changes, or after a symbol.
		isNewFont := max(next.height()-previous.height(), previous.height()-next.height()) > 0.01 || previous.drawn != ""
		if symbol.IsPrivate(next.rune) || isNewFont && strings.ContainsRune(neverSymbols, next.rune) {
			if drawn := symbol.Read(p.fontOf(next), string(next.rune)); drawn != string(next.rune) {
				next.drawn = drawn
			}
		}
		isRaised := next.Bottom > previous.Bottom+previous.height()/5 && next.Bottom < previous.Top &&
			next.Left-previous.Right < previous.height()/2 && next.Left > previous.Left
		isPower := unicode.IsDigit(previous.rune) && strings.ContainsRune("0123456789-−", next.rune)
		if isRaised && isPower && next.height() < previous.height()*0.85 {
			next.before = "^"                                   // or 10³ would read as 103
			for unicode.IsSpace(p.chars[len(p.chars)-1].rune) { // PDFium may break the line here
				p.chars = p.chars[:len(p.chars)-1]
			}
		}
		p.chars, previous = append(p.chars, next), next
	}
}

// The gaps between two letters, as parts of their height, that are surely a space and surely none.
const (
	surelySpace   = 0.17
	surelyNoSpace = 0.02
)

// fixSpaceBefore corrects PDFium where a typesetter such as groff makes spaces of letter spacing, and kerns with spaces.
func (p *textPage) fixSpaceBefore(next char) {
	last := len(p.chars) - 1
	hasSpace := last > 0 && p.chars[last].rune == ' '
	if hasSpace {
		last--
	}
	if last < 0 || next.rune > unicode.MaxLatin1 || p.chars[last].rune > unicode.MaxLatin1 {
		return
	}
	before := p.chars[last]
	if before.height() <= 0 || next.Left <= before.Left || next.Bottom != before.Bottom && hasSpace {
		return
	}
	switch gap := (next.Left - before.Right) / before.height(); {
	case !hasSpace && gap > surelySpace:
		p.chars = append(p.chars, addedSpace)
	case hasSpace && gap < surelyNoSpace:
		p.chars = p.chars[:last+1]
	}
}

func (p *textPage) line(chars []char) line {
	words := wordsOf(chars)
	if words == nil {
		return line{}
	}
	first := words[0][0]
	l := line{text: textOf(chars), column: first.Right - first.Left, x: first.Left, y: first.Bottom, height: first.height()}
	if !p.isFixedWidth(first) || l.column <= 0 {
		return l
	}
	fixed := 0
	for i, word := range words {
		gap := min(i, 1)
		if p.isFixedWidth(word[0]) {
			fixed++
			gap = max(gap, l.columns(word[0].Left-l.x)-utf8.RuneCountInString(l.spaced))
		}
		l.spaced += strings.Repeat(" ", gap) + textOf(word)
	}
	l.fixed = fixed*3 > len(words)*2
	return l
}

// wordsOf parts a line at its spaces.
func wordsOf(chars []char) (words [][]char) {
	start := 0
	for i := range len(chars) + 1 {
		if i == len(chars) || unicode.IsSpace(chars[i].rune) {
			if i > start {
				words = append(words, chars[start:i])
			}
			start = i + 1
		}
	}
	return words
}

// columns is how many characters of a fixed-width line fill a distance.
func (l line) columns(distance float32) int {
	return int(max(0, min(distance/l.column+0.5, maxColumn)))
}

// isFixedWidth goes by the font's name, since TeX leaves the flag unset and CJK fonts for prose set it.
func (p *textPage) isFixedWidth(c char) bool {
	name := strings.ReplaceAll(strings.ToLower(p.fontOf(c)), "monotype", "")
	return plain.ContainsAny(name, "mono", "monl", "courier", "cursor", "consol", "menlo", "monaco", "typewriter",
		"code-", "codepro", "cmtt", "sltt", "cmitt", "sftt", "ectt", "txtt", "t1xtt")
}

// fontOf is the name of a character's font, without the mark of a subset.
func (p *textPage) fontOf(c char) string {
	name := orZero(p.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: p.handle, Index: c.index})).FontName
	return strings.TrimSuffix(name[strings.IndexByte(name, '+')+1:], "-Regular")
}

// textOf is a stretch of characters on one line, without those that the font does not name.
func textOf(chars []char) string {
	var text strings.Builder
	for i, c := range chars {
		text.WriteString(c.before)
		char := c.rune
		if utf16.IsSurrogate(char) && i+1 < len(chars) { // its second half then decodes to nothing
			char = utf16.DecodeRune(char, chars[i+1].rune)
		}
		switch {
		case c.drawn != "":
			text.WriteString(c.drawn)
		case unicode.IsSpace(char):
			text.WriteByte(' ')
		case unicode.IsControl(char), char == '\u00AD', !utf8.ValidRune(char), char >= 0xFFFD && char <= 0xFFFF:
		case char == '−': // typesetters use a minus sign for the dash of an option
			text.WriteByte('-')
		case isPresentationForm(char):
			text.WriteString(norm.NFKC.String(string(char)))
		default:
			text.WriteRune(char)
		}
		text.WriteString(c.after)
	}
	return strings.TrimSpace(text.String())
}

// isPresentationForm covers ligatures, Arabic's joined shapes and CJK radicals. They look like letters, but no search finds them.
func isPresentationForm(char rune) bool {
	return char >= 0xFB00 && char <= 0xFDFF || char >= 0xFE70 && char <= 0xFEFC || char >= 0x2F00 && char <= 0x2FDF
}
