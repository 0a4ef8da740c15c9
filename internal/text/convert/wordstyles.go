package convert

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert/archive"
	"github.com/devinify/devinify/internal/text/convert/symbol"
)

// wordStyles are a document's styles, by id.
type wordStyles map[string]wordStyle

type wordStyle struct {
	heading                   int
	code, quote, bold, italic bool
	font                      string
	list                      *archive.Element // a numPr
	indent                    int              // "List Bullet 2" is a list of its own, one level in
}

func readStyles(root *archive.Element) wordStyles {
	const maxAncestors = 10 // they may form a loop
	elements := map[string]*archive.Element{}
	for e := range root.All("style") {
		elements[e.Attr("styleId")] = e
	}
	styles := wordStyles{}
	for id, e := range elements {
		var style wordStyle
		for range maxAncestors {
			// An id is in the user's language, but the name of a built-in style is English.
			name := strings.ToLower(e.Val("name"))
			if name == "normal" || name == "toc heading" || e == nil {
				break
			}
			style.heading = cmp.Or(style.heading, outlineLevel(e.Child("pPr")), headingOfName(name))
			style.font = cmp.Or(style.font, fontOf(e.Child("rPr")))
			style.code = style.code || plain.ContainsAny(name, "source code", "preformatted", "verbatim")
			style.quote = style.quote || strings.Contains(name, "quot") || name == "block text"
			style.bold = style.bold || name == "strong"
			style.italic = style.italic || name == "emphasis"
			if level, err := strconv.Atoi(name[strings.LastIndexByte(name, ' ')+1:]); err == nil && strings.HasPrefix(name, "list ") {
				style.indent = cmp.Or(style.indent, levelIndex(level-1))
			}
			style.list = cmp.Or(style.list, e.Child("pPr", "numPr"))
			e = elements[e.Val("basedOn")]
		}
		style.code = (style.code || isFixedWidthFont(style.font)) && style.heading == 0
		styles[id] = style
	}
	return styles
}

func headingOfName(name string) int {
	if name == "title" {
		return 1
	}
	level, _ := strconv.Atoi(strings.TrimPrefix(name, "heading "))
	return max(0, min(level, 6))
}

// outlineLevel is the heading level that paragraph properties give, or 0. Level 9 means body text.
func outlineLevel(properties *archive.Element) int {
	level, err := strconv.Atoi(properties.Val("outlineLvl"))
	if err != nil || level < 0 || level >= 9 {
		return 0
	}
	return min(level+1, 6)
}

func fontOf(properties *archive.Element) string { return properties.Child("rFonts").Attr("ascii") }

// isOn reads a switch such as <w:b/> or <w:b w:val="0"/>.
func isOn(e *archive.Element) bool {
	value := e.Attr("val")
	return e != nil && value != "0" && value != "false" && value != "off"
}

// ofRun is how a run looks, and its font if it has one of its own.
func (s wordStyles) ofRun(properties *archive.Element) (style runStyle, font string) {
	named := s[properties.Val("rStyle")]
	style = runStyle{
		bold:   named.bold || isOn(properties.Child("b")),
		italic: named.italic || isOn(properties.Child("i")),
		struck: isOn(properties.Child("strike")) || isOn(properties.Child("dstrike")),
		code:   named.code || isFixedWidthFont(fontOf(properties)),
	}
	switch properties.Val("vertAlign") {
	case "superscript":
		style.script = "sup"
	case "subscript":
		style.script = "sub"
	}
	return style, cmp.Or(fontOf(properties), named.font)
}

const maxListLevels = 9

// wordNumbering counts the items of each list, by numId.
type wordNumbering map[string]*wordList

type wordList struct {
	levels [maxListLevels]listLevel
	counts *[maxListLevels]int // shared by the lists that continue one another
}

type listLevel struct {
	format, pattern string // such as lowerLetter and "%1.%2."
	start           int
}

func readNumbering(root *archive.Element) wordNumbering {
	definitions := map[string]wordList{}
	for e := range root.All("abstractNum") {
		list := wordList{counts: new([maxListLevels]int)}
		list.readLevels(e)
		definitions[e.Attr("abstractNumId")] = list
	}
	numbering := wordNumbering{}
	for e := range root.All("num") {
		list, found := definitions[e.Val("abstractNumId")]
		list.readLevels(e)
		for override := range e.All("lvlOverride") {
			if start := override.Child("startOverride"); start != nil {
				list.levels[levelIndex(override.Int("ilvl"))].start = start.Int("val")
				list.counts = new([maxListLevels]int)
			}
		}
		if found {
			numbering[e.Attr("numId")] = &list
		}
	}
	return numbering
}

func (l *wordList) readLevels(parent *archive.Element) {
	for e := range parent.All("lvl") {
		level := listLevel{e.Val("numFmt"), plain.Shorten(e.Val("lvlText"), 100), e.Child("start").Int("val")}
		if level.format == "bullet" {
			level.pattern = symbol.Read(fontOf(e.Child("rPr")), level.pattern)
		}
		l.levels[levelIndex(e.Int("ilvl"))] = level
	}
}

func levelIndex(level int) int { return max(0, min(level, maxListLevels-1)) }

// count makes a paragraph the next item of a list, if id names one.
func (n wordNumbering) count(p *paragraph, id string, level int) {
	list, level := n[id], levelIndex(level)
	if list == nil {
		return
	}
	list.counts[level]++
	clear(list.counts[level+1:])
	format, label := list.levels[level].format, list.levels[level].pattern
	if format == "bullet" || format == "none" || format == "" {
		p.item = &listItem{level: level}
		p.tick(label)
		return
	}
	// The text may refer to a heading, or to a label such as "2.1" or "Article 3", which no Markdown list can show.
	keepsLabel := p.heading > 0 || strings.Count(label, "%") > 1 || strings.ContainsFunc(label, unicode.IsLetter)
	for i, outer := range list.levels[:level+1] {
		p.item = &listItem{level: level, kind: listKind(outer.format), number: outer.start + max(list.counts[i], 1) - 1}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), plain.Ordinal(p.item.number, p.item.kind))
	}
	if keepsLabel {
		p.item, p.runs = nil, append([]run{{text: label + " "}}, p.runs...)
	}
}

func listKind(format string) string {
	kinds := map[string]string{"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
	return cmp.Or(kinds[format], "1")
}
