// Package document reads and edits the Markdown that holds lessons and plans. It does no I/O.
//
// People and agents edit these files by hand, so it reads whatever bullets,
// wrapping, line ends and heading levels it meets. An edit touches only the
// lines it means to, and is refused if it would change how other lines read.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sort"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/devinify/devinify/internal/base/config"
)

// Span is a range of bytes in a Document's Text. The spans here hold whole lines, line ends included.
type Span struct{ Start, End int }

// Empty reports whether the span holds nothing.
func (s Span) Empty() bool { return s.Start == s.End }

// Kind is what a file is there for, which decides what its text means outside any section.
type Kind uint8

// The kinds.
const (
	Rules       Kind = iota // only its sections count
	PlansOnly               // steps count with no Scratchpad heading above them
	LessonsOnly             // with no Lessons heading, all of it is lessons
)

// Document is a Markdown file, with the places of what devinify cares about.
// It never rebuilds the text, so an edit leaves every other byte as it was.
type Document struct {
	Kind    Kind
	Text    string // as UTF-8, with the byte order mark if the file has one
	Newline string // the file's usual line end

	Block   Span      // devinify's instructions with their two marker lines; empty if there are none
	Lessons []Section // the Lessons sections, in order
	Plan    []Section // the Scratchpad sections, in order

	// Flaw says why the file must not be written to: conflict markers, or broken
	// markers of ours. It starts with the line's number. The rest is still read.
	Flaw error

	lines     []line
	adopted   []Section // lessons that people keep under headings of their own, such as Gotchas
	entries   []Lesson
	openFence string
	utf16     *unicode.Endianness
}

// Parse reads the content of a rules file. Any content is a document.
func Parse(content []byte) *Document { return Rules.Parse(content) }

// Parse reads the content of a file of this kind.
func (k Kind) Parse(content []byte) *Document {
	var order unicode.Endianness
	switch {
	case bytes.HasPrefix(content, []byte{0xFE, 0xFF}):
		order = unicode.BigEndian
	case bytes.HasPrefix(content, []byte{0xFF, 0xFE}):
		order = unicode.LittleEndian
	default:
		return k.ParseText(string(content))
	}
	text, _ := io.ReadAll(config.DecodeText(bytes.NewReader(content)))
	d := k.ParseText(byteOrderMark + string(text))
	d.utf16 = &order
	if !bytes.Equal(d.Bytes(), content) {
		d.Flaw = errors.New("line 1: the file is damaged UTF-16: save it as UTF-8")
	}
	return d
}

// ParseText is Parse for text that has been decoded.
func (k Kind) ParseText(text string) *Document {
	d := &Document{Kind: k, Text: text, Newline: "\n"}
	crlf := strings.Count(text, "\r\n")
	lf := strings.Count(text, "\n") - crlf
	cr := strings.Count(text, "\r") - crlf
	if crlf > lf && crlf >= cr {
		d.Newline = "\r\n"
	} else if cr > lf {
		d.Newline = "\r"
	}
	d.read()
	if slices.ContainsFunc(d.lines, func(l line) bool { return l.kind == conflictLine }) {
		d.findLessonsOfBothSides()
	}
	return d
}

func (d *Document) read() {
	d.lines, d.openFence = scan(d.Text)
	d.findBlock()
	d.findSections()
	d.findLessons()
}

// Bytes is the document as a file, in the encoding that it came in.
func (d *Document) Bytes() []byte {
	if d.utf16 == nil {
		return []byte(d.Text)
	}
	// The encoder cannot fail: it writes U+FFFD for what is not text.
	content, _ := unicode.UTF16(*d.utf16, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(d.Text))
	return content
}

// Blank reports whether the document has no text.
func (d *Document) Blank() bool {
	return strings.TrimSpace(strings.TrimPrefix(d.Text, byteOrderMark)) == ""
}

// Slice returns the text of a span.
func (d *Document) Slice(span Span) string { return d.Text[span.Start:span.End] }

// Replace returns the document with text, exactly as given, in place of span.
func (d *Document) Replace(span Span, text string) *Document {
	edited := d.Kind.ParseText(d.Text[:span.Start] + text + d.Text[span.End:])
	edited.utf16 = d.utf16
	return edited
}

// Line is one line of a document.
type Line struct {
	Span          // with the line end
	Number int    // from 1
	Text   string // without the line end
	Code   bool   // a fence, or inside one
}

// Lines yields every line in order.
func (d *Document) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for i, l := range d.lines {
			if !yield(Line{Span{l.start, l.next}, i + 1, d.line(i), l.kind == codeLine}) {
				return
			}
		}
	}
}

func (d *Document) line(i int) string { return d.Text[d.lines[i].start:d.lines[i].end] }

// offset is where line i starts. One past the last line is the text's end.
func (d *Document) offset(i int) int {
	if i == len(d.lines) {
		return len(d.Text)
	}
	return d.lines[i].start
}

// lineAt is the inverse of offset.
func (d *Document) lineAt(offset int) int {
	return sort.Search(len(d.lines), func(i int) bool { return d.lines[i].start >= offset })
}

// blank also holds beyond either end of the document.
func (d *Document) blank(i int) bool {
	return i < 0 || i >= len(d.lines) || strings.TrimSpace(d.line(i)) == ""
}

// trimEnd moves end back over blank lines, but not before first.
func (d *Document) trimEnd(first, end int) int {
	for end > first && d.blank(end-1) {
		end--
	}
	return end
}

// splice puts lines, given with LF between them, in place of those from first
// up to end. A file that has no final line end goes on having none.
func (d *Document) splice(first, end int, lines ...string) *Document {
	span, text := Span{d.offset(first), d.offset(end)}, ""
	if len(lines) > 0 {
		text = strings.ReplaceAll(strings.Join(lines, "\n")+"\n", "\n", d.Newline)
	}
	if last := len(d.lines) - 1; end > last && last >= 0 && d.lines[last].end == d.lines[last].next {
		text = strings.TrimSuffix(text, d.Newline)
		switch {
		case first == end && len(lines) > 0:
			text = d.Newline + text
		case first > 0 && len(lines) == 0:
			span.Start = d.lines[first-1].end
		}
	}
	return d.Replace(span, text)
}

// lineRange is the lines from first up to end.
type lineRange struct{ first, end int }

// without cuts out ranges of lines, given in order, and reads the result only once or twice.
func (d *Document) without(ranges []lineRange) *Document {
	if len(ranges) == 0 {
		return d
	}
	// The last cut may reach the file's end, which splice takes care of.
	last := ranges[len(ranges)-1]
	ranges = ranges[:len(ranges)-1]
	for len(ranges) > 0 && ranges[len(ranges)-1].end >= last.first {
		last.first = ranges[len(ranges)-1].first
		ranges = ranges[:len(ranges)-1]
	}
	edited := d.splice(last.first, last.end)
	if len(ranges) == 0 {
		return edited
	}
	var kept strings.Builder
	from := 0
	for _, cut := range ranges {
		kept.WriteString(d.Text[from:d.offset(cut.first)])
		from = d.offset(cut.end)
	}
	return edited.Replace(Span{0, from}, kept.String())
}

// withBlankLine widens a cut by the blank line above it, if two would meet.
func (d *Document) withBlankLine(cut lineRange) lineRange {
	if cut.first > 0 && d.blank(cut.first-1) && d.blank(cut.end) {
		cut.first--
	}
	return cut
}

// insertApart is splice for an insertion with a blank line on either side.
func (d *Document) insertApart(at int, text string) *Document {
	if !d.blank(at - 1) {
		text = "\n" + text
	}
	if !d.blank(at) {
		text += "\n"
	}
	return d.splice(at, at, text)
}

func (d *Document) findBlock() {
	flaw := func(i int, what string) {
		if d.Flaw == nil {
			d.Flaw = fmt.Errorf("line %d: %s", i+1, what)
		}
	}
	for i, l := range d.lines {
		if l.kind == conflictLine {
			flaw(i, "git conflict markers: resolve the conflict first (for lessons, keep both sides)")
			break
		}
	}
	begin := -1
	for i, l := range d.lines {
		switch {
		case l.kind == beginLine && (begin >= 0 || !d.Block.Empty()):
			flaw(i, "a second devinify:begin marker: keep one pair of markers")
			begin = i
		case l.kind == beginLine:
			begin = i
		case l.kind == endLine && begin < 0:
			flaw(i, "a devinify:end marker with no devinify:begin above it: fix the pair, or delete the marker")
		case l.kind == endLine:
			if d.Block.Empty() {
				d.Block = Span{d.offset(begin), l.next}
			}
			begin = -1
		}
	}
	if begin >= 0 {
		flaw(begin, "a devinify:begin marker with no devinify:end below it: fix the pair, or delete the marker")
	}
}
