package pdf

import (
	"math"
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

// maxColumn bounds the spaces that one word's position can ask for.
const maxColumn = 200

// line is one printed line. Lengths are in points, and y grows upward.
type line struct {
	text         string
	x, y, height float64
	hyphenated   bool // it ended in a hyphen, which text leaves out

	column float64 // the width of its first character
	spaced string  // if that is in a fixed-width font, text with its words in their columns
	fixed  bool    // so are most of its words
}

// textPage is a page's characters, in reading order.
type textPage struct {
	*document
	handle references.FPDF_TEXTPAGE
	chars  []char

	before, after map[int]string // the annotations beside a character, by its index
}

// char is a character, and the room that it takes in its line.
type char struct {
	rune
	index int // PDFium's
	box   structs.FPDF_FS_RECTF
}

// addedSpace is a space that the file does not have.
var addedSpace = char{rune: ' ', index: -1}

func (d *document) lines(number int) ([]line, error) {
	loaded, err := d.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: d.page(number)})
	if err != nil {
		return nil, err
	}
	p := textPage{document: d, handle: loaded.TextPage, before: map[int]string{}, after: map[int]string{}}
	defer func() { _, _ = d.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: p.handle}) }()
	if err := p.readChars(); err != nil {
		return nil, err
	}
	var lines []line
	for _, a := range d.annotations(number) {
		if len(p.chars) == 0 {
			lines = append(lines, line{text: a.text})
		} else {
			p.attach(a)
		}
	}
	start := 0
	for i := 0; i <= len(p.chars); i++ {
		if i < len(p.chars) && p.chars[i].rune != '\n' && p.chars[i].rune != lineHyphen {
			continue
		}
		if l := p.line(inReadingOrder(p.chars[start:i])); l.text != "" {
			l.hyphenated = i < len(p.chars) && p.chars[i].rune == lineHyphen
			lines = append(lines, l)
		}
		start = i + 1
	}
	return lines, nil
}

// readChars asks for each character, because PDFium's text of a whole page is numbered differently from its positions.
func (p *textPage) readChars() error {
	count, err := p.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: p.handle})
	if err != nil {
		return err
	}
	p.chars = make([]char, 0, max(count.Count, 0)*9/8)
	for i := range count.Count {
		code, err := p.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: p.handle, Index: i})
		if err != nil {
			return err
		}
		next := char{rune: rune(code.Unicode), index: i}
		if !unicode.IsSpace(next.rune) {
			next.box = orZero(p.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: p.handle, Index: i})).Rect
			p.fixSpaceBefore(next)
		}
		if symbol.IsPrivate(next.rune) {
			if drawn := []rune(symbol.Read(p.fontOf(next), string(next.rune))); len(drawn) == 1 {
				next.rune = drawn[0]
			}
		}
		p.chars = append(p.chars, next)
	}
	return nil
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
	before := p.chars[last].box
	height := before.Top - before.Bottom
	if height <= 0 || next.box.Left <= before.Left || next.box.Bottom != before.Bottom && hasSpace {
		return
	}
	switch gap := (next.box.Left - before.Right) / height; {
	case !hasSpace && gap > surelySpace:
		p.chars = append(p.chars, addedSpace)
	case hasSpace && gap < surelyNoSpace:
		p.chars = p.chars[:last+1]
	}
}

func (p *textPage) line(chars []char) line {
	var words []int // where each begins
	for i, c := range chars {
		if !unicode.IsSpace(c.rune) && (i == 0 || unicode.IsSpace(chars[i-1].rune)) {
			words = append(words, i)
		}
	}
	if len(words) == 0 {
		return line{}
	}
	box := chars[words[0]].box
	l := line{
		text: p.textOf(chars), column: float64(box.Right - box.Left),
		x: float64(box.Left), y: float64(box.Bottom), height: float64(box.Top - box.Bottom),
	}
	if !p.isFixedWidth(chars[words[0]]) || l.column <= 0 {
		return l
	}
	var spaced strings.Builder
	width, fixed := 0, 0
	for i, from := range words {
		to := len(chars)
		if i+1 < len(words) {
			to = words[i+1]
		}
		word := p.textOf(chars[from:to])
		isFixed := i == 0 || p.isFixedWidth(chars[from])
		gap := min(i, 1)
		if isFixed {
			fixed++
			gap = max(gap, l.columns(float64(chars[from].box.Left)-l.x)-width)
		}
		spaced.WriteString(strings.Repeat(" ", gap) + word)
		width += gap + utf8.RuneCountInString(word)
	}
	l.spaced, l.fixed = spaced.String(), fixed*3 > len(words)*2
	return l
}

// columns is how many characters of a fixed-width line fill a distance.
func (l line) columns(distance float64) int {
	return int(max(0, min(math.Round(distance/l.column), maxColumn)))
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
func (p *textPage) textOf(chars []char) string {
	var text strings.Builder
	for i := 0; i < len(chars); i++ {
		text.WriteString(p.before[chars[i].index])
		char := chars[i].rune
		if utf16.IsSurrogate(char) && i+1 < len(chars) {
			char = utf16.DecodeRune(char, chars[i+1].rune)
			i++
		}
		switch {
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
		text.WriteString(p.after[chars[i].index])
	}
	return strings.TrimSpace(text.String())
}

// isPresentationForm covers ligatures, Arabic's joined shapes and CJK radicals. They look like letters, but no search finds them.
func isPresentationForm(char rune) bool {
	return char >= 0xFB00 && char <= 0xFDFF || char >= 0xFE70 && char <= 0xFEFC || char >= 0x2F00 && char <= 0x2FDF
}
