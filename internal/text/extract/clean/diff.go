package clean

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// diffSign is '+' for an element that is styled as an added line, '-' for a removed one, and otherwise ' '.
func diffSign(n *html.Node) byte {
	names := dom.Attr(n, "class") + " " + dom.FirstAttr(n, "data-diff", "data-line-type")
	if !plain.ContainsAny(names, "add", "del", "ins", "rem", "old", "new") {
		return ' '
	}
	for name := range strings.FieldsSeq(names) {
		if name == "old" || name == "new" {
			name = map[string]string{"old": "del", "new": "add"}[name]
		}
		for word := range dom.NameWords(name) {
			switch word {
			case "add", "added", "addedline", "addition", "ins", "inserted":
				return '+'
			case "del", "deleted", "deletedline", "deletion", "remove", "removed":
				return '-'
			}
		}
	}
	return ' '
}

// signMark comes before the sign of a changed line while its block is being read. No parsed page holds a NUL.
const signMark = "\x00"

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
		if found {
			text := before + marked[1:]
			signed[i], unsigned[i] = marked[:1]+text, text
			showsSigns = showsSigns && strings.HasPrefix(strings.TrimSpace(text), marked[:1])
		}
	}
	// Every removed line of a YAML list begins with a dash, so a dash alone proves nothing.
	if showsSigns && (strings.Contains(code, signMark+"+") || !strings.Contains(code, signMark+"- ")) {
		return strings.Join(unsigned, "\n")
	}
	return strings.Join(signed, "\n")
}

// holdsHunk reports whether n is a diff with an element for each line, as cgit and gitweb write it.
func holdsHunk(n *html.Node) bool {
	for line := range n.ChildNodes() {
		if line.DataAtom == atom.Div && dom.HasClass(line, "hunk", "chunk_header") {
			return strings.HasPrefix(dom.TextOf(line), "@@")
		}
	}
	return false
}

func isEdit(n *html.Node) bool { return n != nil && (n.DataAtom == atom.Del || n.DataAtom == atom.Ins) }

// markEdits writes out the <del> and <ins> of a code block. Whole lines get a diff's signs, and a
// replacement is written as git's word diff. A block that only adds is still code that runs, and stays as it is.
func markEdits(pre *html.Node) {
	if dom.Find(pre, dom.Is(atom.Del)) == nil {
		return
	}
	for _, edit := range dom.Outermost(pre, isEdit) {
		if edit.Parent != pre && edit.Parent.DataAtom != atom.Code {
			continue // it stresses a word in a line that has its own sign
		}
		sign, marks := signMark+"+", "{+%s+}"
		if edit.DataAtom == atom.Del {
			sign, marks = signMark+"-", "[-%s-]"
		}
		text := string(appendCode(nil, edit))
		lines, hasBreak := strings.CutSuffix(text, "\n")
		endsLine := hasBreak || edit.NextSibling == nil || endsOwnLine(edit)
		switch {
		case startsLine(edit) && endsLine:
			dom.SetText(edit, sign+strings.ReplaceAll(lines, "\n", "\n"+sign)+text[len(lines):])
		case isEdit(edit.PrevSibling), isEdit(edit.NextSibling):
			dom.SetText(edit, fmt.Sprintf(marks, text))
		}
	}
}

// startsLine reports whether only indentation comes before n in its line of code.
func startsLine(n *html.Node) bool {
	before := n.PrevSibling
	if before == nil || before.DataAtom == atom.Br {
		return true
	}
	text := before.Data
	if before.Type != html.TextNode {
		text = string(appendCode(nil, before))
	}
	return strings.HasSuffix(strings.TrimRight(text, " \t"), "\n")
}
