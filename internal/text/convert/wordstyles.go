package convert

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert/archive"
)

// wordStyles are a document's styles, by id.
type wordStyles map[string]wordStyle

type wordStyle struct {
	heading                   int
	code, quote, bold, italic bool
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
			name := strings.ToLower(e.Child("name").Attr("val"))
			if name == "normal" || name == "toc heading" || e == nil {
				break
			}
			style.heading = cmp.Or(style.heading, outlineLevel(e.Child("pPr")), headingOfName(name))
			style.code = style.code || hasFixedWidthFont(e.Child("rPr")) || plain.ContainsAny(name, "source code", "preformatted", "verbatim")
			style.quote = style.quote || strings.Contains(name, "quot") || name == "block text"
			style.bold = style.bold || name == "strong"
			style.italic = style.italic || name == "emphasis"
			if level, err := strconv.Atoi(name[strings.LastIndexByte(name, ' ')+1:]); err == nil && strings.HasPrefix(name, "list ") {
				style.indent = cmp.Or(style.indent, levelIndex(level-1))
			}
			style.list = cmp.Or(style.list, e.Child("pPr", "numPr"))
			e = elements[e.Child("basedOn").Attr("val")]
		}
		style.code = style.code && style.heading == 0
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
	level, err := strconv.Atoi(properties.Child("outlineLvl").Attr("val"))
	if err != nil || level < 0 || level >= 9 {
		return 0
	}
	return min(level+1, 6)
}

func hasFixedWidthFont(properties *archive.Element) bool {
	return isFixedWidthFont(properties.Child("rFonts").Attr("ascii"))
}

// isOn reads a switch such as <w:b/> or <w:b w:val="0"/>.
func isOn(e *archive.Element) bool {
	value := e.Attr("val")
	return e != nil && value != "0" && value != "false" && value != "off"
}

func (s wordStyles) ofRun(properties *archive.Element) runStyle {
	named := s[properties.Child("rStyle").Attr("val")]
	style := runStyle{
		bold:   named.bold || isOn(properties.Child("b")),
		italic: named.italic || isOn(properties.Child("i")),
		struck: isOn(properties.Child("strike")) || isOn(properties.Child("dstrike")),
		code:   named.code || hasFixedWidthFont(properties),
	}
	switch properties.Child("vertAlign").Attr("val") {
	case "superscript":
		style.script = "sup"
	case "subscript":
		style.script = "sub"
	}
	return style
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
		for level := range e.All("lvl") {
			list.levels[levelIndex(level.Int("ilvl"))] = listLevel{
				format: level.Child("numFmt").Attr("val"), pattern: level.Child("lvlText").Attr("val"), start: level.Child("start").Int("val"),
			}
		}
		definitions[e.Attr("abstractNumId")] = list
	}
	numbering := wordNumbering{}
	for e := range root.All("num") {
		list, found := definitions[e.Child("abstractNumId").Attr("val")]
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

func levelIndex(level int) int { return max(0, min(level, maxListLevels-1)) }

// next counts a paragraph, and returns it as an item with its label. It returns nil if the paragraph is in no list.
func (n wordNumbering) next(id string, level int) (item *listItem, label string) {
	list, level := n[id], levelIndex(level)
	if list == nil {
		return nil, ""
	}
	list.counts[level]++
	clear(list.counts[level+1:])
	own := list.levels[level]
	if own.format == "bullet" || own.format == "none" || own.format == "" {
		return &listItem{level: level}, ""
	}
	label = plain.Shorten(own.pattern, 100)
	for i, outer := range list.levels[:level+1] {
		item = &listItem{level: level, kind: listKind(outer.format), number: outer.start + max(list.counts[i], 1) - 1}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), plain.Ordinal(item.number, item.kind))
	}
	return item, label
}

func listKind(format string) string {
	return cmp.Or(map[string]string{"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}[format], "1")
}
