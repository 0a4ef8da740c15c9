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

// formatting is where the properties of a paragraph or a run are looked for, in order:
// in the element itself, in its style, and in those that this is based on.
type formatting []*archive.Element

// readStyles gives the formatting of each style, by id.
func readStyles(root *archive.Element) map[string]formatting {
	const maxAncestors = 10 // they may form a loop
	elements := map[string]*archive.Element{}
	for e := range root.All("style") {
		elements[e.Attr("styleId")] = e
	}
	styles := map[string]formatting{}
	for id, e := range elements {
		// A document that is all in Courier is not code, and the title of its contents is no section.
		for e != nil && len(styles[id]) < maxAncestors && styleName(e) != "normal" && styleName(e) != "toc heading" {
			styles[id] = append(styles[id], e)
			e = elements[e.Val("basedOn")]
		}
	}
	return styles
}

// styleName is English for a built-in style, whereas its id is in the user's language.
func styleName(style *archive.Element) string { return strings.ToLower(style.Val("name")) }

// get returns the first element that lies at a path.
func (f formatting) get(path ...string) (found *archive.Element) {
	for _, e := range f {
		found = cmp.Or(found, e.Child(path...))
	}
	return found
}

// names are those of its styles, each after a semicolon.
func (f formatting) names() (all string) {
	for _, e := range f {
		all += ";" + styleName(e)
	}
	return all
}

// number is the digit that follows a prefix in the name of one of its styles, or 0.
func (f formatting) number(prefix string) int {
	_, rest, _ := strings.Cut(f.names(), ";"+prefix)
	rest, _, _ = strings.Cut(rest, ";")
	number, _ := strconv.Atoi(rest[strings.LastIndexByte(rest, ' ')+1:])
	return number
}

func (f formatting) font() (name string) {
	for _, e := range f {
		name = cmp.Or(name, e.Child("rPr", "rFonts").Attr("ascii"))
	}
	return name
}

func (f formatting) isCode() bool {
	return isFixedWidthFont(f.font()) || plain.ContainsAny(f.names(), "source code", "preformatted", "verbatim")
}

// heading is a paragraph's level from 1 to 6, or 0 for body text.
func (f formatting) heading() int {
	level := f.number("heading ")
	if outline := f.get("pPr", "outlineLvl"); outline != nil && outline.Int("val") < maxListLevels {
		level = outline.Int("val") + 1
	} else if strings.Contains(f.names()+";", ";title;") {
		level = 1
	}
	return max(0, min(level, 6))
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
			level.pattern = symbol.Read(formatting{e}.font(), level.pattern)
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
	if plain.IsOneOf(cmp.Or(format, "none"), "bullet none") {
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
