package pdf

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/plain"
)

// paragraphGap is the step from one line to the next, in usual steps, that parts two paragraphs.
const paragraphGap = 1.18

type page struct {
	number int
	lines  []line
	err    error
}

func markdown(pages []page, bookmarks map[int][]bookmark) string {
	w, pageMark := writer{words: map[string]bool{}}, "[Page %d]"
	for _, p := range pages {
		for _, l := range p.lines {
			if strings.Contains(l.text, "-") {
				for word := range strings.FieldsFuncSeq(strings.ToLower(l.text), isNotWord) {
					w.words[word] = true
				}
			}
		}
	}
	if len(bookmarks) == 0 {
		pageMark = "## Page %d"
	}
	for _, p := range pages {
		w.add(fmt.Sprintf(pageMark, p.number))
		w.page(p, bookmarks[p.number])
	}
	return strings.Join(w.blocks, "\n\n")
}

type writer struct {
	blocks []string
	words  map[string]bool // of the lines that have a hyphen inside them
	step   float32         // the usual distance between lines on this page
}

func (w *writer) add(block string) { w.blocks = append(w.blocks, block) }

func (w *writer) page(p page, bookmarks []bookmark) {
	w.step = usualStep(p.lines)
	rest := p.lines
	for _, b := range bookmarks {
		start, end := b.locate(rest)
		w.body(rest[:start])
		title := b.title
		if end == start+1 {
			title = rest[start].text // it may have a number that the bookmark lacks
		}
		w.add(strings.Repeat("#", b.level) + " " + title)
		rest = rest[end:]
	}
	w.body(rest)
	if p.err != nil {
		w.add("[This page is damaged, and could not be read]")
	} else if len(p.lines) == 0 {
		w.add("[This page has no text. It may be blank, or a picture]")
	}
}

// locate returns the lines that print a bookmark's title, or else the empty range where it points.
func (b bookmark) locate(lines []line) (start, end int) {
	below := slices.IndexFunc(lines, func(l line) bool { return l.y <= b.y })
	if below < 0 {
		below = len(lines)
	}
	const maxTitleLines, maxNumberLetters = 3, len("appendix10")
	title := lettersOf(b.title)
	for start := max(below-1, 0); start < len(lines) && title != ""; start++ {
		var printed strings.Builder
		for i, l := range lines[start:min(start+maxTitleLines, len(lines))] {
			printed.WriteString(lettersOf(l.text))
			number, found := strings.CutSuffix(printed.String(), title)
			if found && (number == "" || i == 0 && len(number) <= maxNumberLetters) {
				return start, start + i + 1
			}
		}
	}
	return below, below
}

func lettersOf(text string) string {
	return strings.ReplaceAll(strings.Join(strings.FieldsFunc(strings.ToLower(text), isNotWord), ""), "-", "")
}

// usualStep is the distance between the lines of a paragraph: the lower quartile of all steps down the page.
func usualStep(lines []line) float32 {
	var steps []float32
	for i := 1; i < len(lines); i++ {
		step := lines[i-1].y - lines[i].y
		if step > lines[i].height*0.7 {
			steps = append(steps, min(step, 2*lines[i].height))
		}
	}
	if len(steps) == 0 {
		return 1
	}
	slices.Sort(steps)
	return max(steps[len(steps)/4], 1)
}

// body writes lines as paragraphs and code blocks.
func (w *writer) body(lines []line) {
	for len(lines) > 0 {
		end := 1
		if lines[0].fixed {
			for end < len(lines) && w.continuesCode(lines[end-1], lines[end]) {
				end++
			}
		}
		// A sentence may begin with a long name in code.
		if lines[0].fixed && (end == len(lines) || !w.continuesProse(lines[end-1], lines[end])) {
			w.code(lines[:end])
		} else {
			for end < len(lines) && w.continuesProse(lines[end-1], lines[end]) {
				end++
			}
			w.prose(lines[:end])
		}
		lines = lines[end:]
	}
}

func (w *writer) isNextLine(above, l line) bool {
	return max(above.y-l.y, l.y-above.y) <= w.step*paragraphGap
}

func (w *writer) continuesCode(above, l line) bool {
	const maxBlankLines = 2
	isNear := above.y > l.y && above.y-l.y <= (maxBlankLines+1)*w.step*paragraphGap
	// A comment may be set in the font of the prose.
	return l.fixed && isNear || l.spaced != "" && w.isNextLine(above, l)
}

func (w *writer) continuesProse(above, l line) bool {
	isSetOff := above.fixed != l.fixed && max(l.x-above.x, above.x-l.x) > l.height/2
	return above.hyphenated && !above.fixed || w.isNextLine(above, l) && !isSetOff
}

func (w *writer) code(lines []line) {
	left := lines[0].x
	for _, l := range lines {
		left = min(left, l.x)
	}
	var code []string
	for i, l := range lines {
		if i > 0 && lines[i-1].y-l.y > 1.3*w.step {
			code = append(code, "")
		}
		text := strings.Repeat(" ", l.columns(l.x-left)) + l.spaced
		if l.hyphenated {
			text += "-"
		}
		code = append(code, text)
	}
	w.add(plain.Fenced(strings.Join(code, "\n"), ""))
}

func (w *writer) prose(lines []line) {
	var text strings.Builder
	for i, l := range lines {
		if (i == 0 || !lines[i-1].hyphenated) && blockOpening().MatchString(l.text) {
			text.WriteByte('\\')
		}
		text.WriteString(l.text)
		switch {
		case !l.hyphenated:
			text.WriteByte('\n')
		case i == len(lines)-1 || w.keepsHyphen(l.text, lines[i+1].text):
			text.WriteByte('-')
		}
	}
	w.add(strings.TrimSuffix(text.String(), "\n"))
}

// blockOpening matches a line that Markdown would read as a heading, its underline or a fence.
var blockOpening = plain.Pattern("^(-+$|=+$|#+ |```|~~~)")

// keepsHyphen reports whether the hyphen between the parts of a split word belongs to the word.
func (w *writer) keepsHyphen(above, below string) bool {
	head := strings.TrimLeftFunc(above[strings.LastIndexByte(above, ' ')+1:], isNotWord)
	tail, _, _ := strings.Cut(below, " ")
	tail = strings.TrimRightFunc(tail, isNotWord)
	next, _ := utf8.DecodeRuneInString(tail)
	changesCase := !unicode.IsLower(next) && head != strings.ToUpper(head)
	return strings.HasPrefix(head, "-") || changesCase || unicode.IsDigit(next) || w.words[strings.ToLower(head+"-"+tail)]
}

func isNotWord(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
