package pdf

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/plain"
)

// paragraphGap is the step from one line to the next, in usual steps, that parts two paragraphs.
const paragraphGap = 1.18

type page struct {
	number  int
	lines   []line
	damaged bool
}

func markdown(pages []page, bookmarks map[int][]bookmark) string {
	w := writer{compounds: compoundsOf(pages)}
	for _, p := range pages {
		if len(bookmarks) == 0 {
			w.add(fmt.Sprintf("## Page %d", p.number))
		} else {
			w.add(fmt.Sprintf("[Page %d]", p.number))
		}
		w.page(p, bookmarks[p.number])
	}
	return strings.Join(w.blocks, "\n\n")
}

type writer struct {
	blocks    []string
	compounds map[string]bool // the words that have a hyphen inside a line
	step      float64         // the usual distance between lines on this page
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
	if p.damaged {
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
		var joined strings.Builder
		for end := start + 1; end <= min(start+maxTitleLines, len(lines)); end++ {
			joined.WriteString(lettersOf(lines[end-1].text))
			printed := joined.String()
			isNumbered := end == start+1 && strings.HasSuffix(printed, title) && len(printed) <= len(title)+maxNumberLetters
			if printed == title || isNumbered {
				return start, end
			}
		}
	}
	return below, below
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// usualStep is the distance between the lines of a paragraph: the lower quartile of all steps down the page.
func usualStep(lines []line) float64 {
	var steps []float64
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
	return math.Abs(above.y-l.y) <= w.step*paragraphGap
}

func (w *writer) continuesCode(above, l line) bool {
	const maxBlankLines = 2
	isNear := above.y > l.y && above.y-l.y <= (maxBlankLines+1)*w.step*paragraphGap
	// A comment may be set in the font of the prose.
	return l.fixed && isNear || l.spaced != "" && w.isNextLine(above, l)
}

func (w *writer) continuesProse(above, l line) bool {
	isSetOff := above.fixed != l.fixed && math.Abs(l.x-above.x) > l.height/2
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
		if i > 0 && lines[i-1].hyphenated {
			text.WriteString(w.joint(lines[i-1].text, l.text))
		} else {
			if i > 0 {
				text.WriteByte('\n')
			}
			if opensBlock(l.text) {
				text.WriteByte('\\')
			}
		}
		text.WriteString(l.text)
	}
	if lines[len(lines)-1].hyphenated {
		text.WriteByte('-')
	}
	w.add(text.String())
}

// opensBlock reports whether Markdown would read a line as a heading, its underline or a fence.
func opensBlock(text string) bool {
	isUnderline := strings.Trim(text, "-") == "" || strings.Trim(text, "=") == ""
	isHeading := text[0] == '#' && strings.HasPrefix(strings.TrimLeft(text, "#"), " ")
	return isUnderline || isHeading || strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~")
}

// joint is the hyphen between the parts of a split word, if it belongs to the word.
func (w *writer) joint(above, below string) string {
	head := strings.TrimLeftFunc(above[strings.LastIndexByte(above, ' ')+1:], isNotWord)
	tail, _, _ := strings.Cut(below, " ")
	tail = strings.TrimRightFunc(tail, isNotWord)
	next, _ := utf8.DecodeRuneInString(tail)
	changesCase := !unicode.IsLower(next) && head != strings.ToUpper(head)
	if strings.HasPrefix(head, "-") || changesCase || unicode.IsDigit(next) || w.compounds[strings.ToLower(head+"-"+tail)] {
		return "-"
	}
	return ""
}

func isNotWord(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func compoundsOf(pages []page) map[string]bool {
	compounds := map[string]bool{}
	for _, p := range pages {
		for _, l := range p.lines {
			if !strings.Contains(l.text, "-") {
				continue
			}
			for word := range strings.FieldsFuncSeq(l.text, isNotWord) {
				if strings.Contains(word, "-") {
					compounds[strings.ToLower(word)] = true
				}
			}
		}
	}
	return compounds
}
