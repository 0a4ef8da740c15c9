package clean

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// These marks begin a changed line while its block is being read. No parsed page holds a NUL.
const (
	signMark    = "\x00"
	addedMark   = signMark + "+"
	removedMark = signMark + "-"
)

// diffSign is the mark for an element that is styled as an added or a removed line, and otherwise "".
func diffSign(n *html.Node) string {
	for word := range dom.NameWords(dom.Attr(n, "class") + " " + dom.FirstAttr(n, "data-diff", "data-line-type")) {
		switch word {
		case "add", "added", "addedline", "addition", "ins", "inserted":
			return addedMark
		case "del", "deleted", "deletedline", "deletion", "remove", "removed":
			return removedMark
		}
	}
	switch {
	case dom.Is(n, ".new, [data-line-type=new]"):
		return addedMark
	case dom.Is(n, ".old, [data-line-type=old]"):
		return removedMark
	}
	return ""
}

// withDiffSigns writes marked code as a diff, unless its lines show their signs already.
func withDiffSigns(code string) string {
	if !strings.Contains(code, signMark) {
		return code
	}
	lines := strings.Split(code, "\n")
	signed, unsigned := make([]string, len(lines)), make([]string, len(lines))
	showsSigns := true
	for i, line := range lines {
		before, marked, found := strings.Cut(line, signMark)
		signed[i], unsigned[i] = " "+line, line
		if strings.HasPrefix(line, "@@") {
			signed[i] = line
		} else if found {
			text := before + marked[1:]
			signed[i], unsigned[i] = marked[:1]+text, text
			showsSigns = showsSigns && strings.HasPrefix(strings.TrimSpace(text), marked[:1])
		}
	}
	// Every removed line of a YAML list begins with a dash, so a dash alone proves nothing.
	if showsSigns && (strings.Contains(code, addedMark) || !strings.Contains(code, removedMark+" ")) {
		return strings.Join(unsigned, "\n")
	}
	return strings.Join(signed, "\n")
}

// markEdits writes out the <del> and <ins> of a code block. Whole lines get a diff's signs, and a
// replacement is written as git's word diff. A block that only adds is still code that runs, and stays as it is.
func markEdits(pre *html.Node) {
	if !dom.Has(pre, "del") {
		return
	}
	// One that lies deeper stresses a word in a line that has its own sign.
	for _, edit := range dom.Outermost(pre, "pre > del, pre > ins, code > del, code > ins") {
		sign, open, shut := addedMark, "{+", "+}"
		if edit.DataAtom == atom.Del {
			sign, open, shut = removedMark, "[-", "-]"
		}
		text := string(appendCode(nil, edit))
		lines, hasBreak := strings.CutSuffix(text, "\n")
		switch {
		case startsLine(edit) && (hasBreak || edit.NextSibling == nil || endsOwnLine(edit)):
			dom.SetText(edit, sign+strings.ReplaceAll(lines, "\n", "\n"+sign)+text[len(lines):])
		case dom.Is(edit.PrevSibling, "del, ins"), dom.Is(edit.NextSibling, "del, ins"):
			dom.Enclose(edit, open, shut)
		}
	}
}

// startsLine reports whether only indentation comes before n in its line of code.
func startsLine(n *html.Node) bool {
	before := strings.TrimRight(dom.EdgeText(n.PrevSibling, false), " \t")
	return n.PrevSibling == nil || dom.Is(n.PrevSibling, "br") || strings.HasSuffix(before, "\n")
}
