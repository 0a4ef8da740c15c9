package structured

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/passage"
)

// OutlineEntry is one line of an outline.
type OutlineEntry struct {
	Depth int // from 0
	Text  string
}

const (
	maxOutlineDepth = 8
	shownItems      = 3 // the items of an array are much alike
)

// Outline lists the keys below a value, each with its pointer and size. The value itself lies at pointer.
func (n *Node) Outline(pointer string) []OutlineEntry {
	return n.appendOutline(nil, strings.TrimSuffix(pointer, "/"), 0)
}

func (n *Node) appendOutline(entries []OutlineEntry, pointer string, depth int) []OutlineEntry {
	for i, m := range n.members {
		if n.kind == array && i == shownItems && len(n.members) > shownItems+1 {
			return append(entries, OutlineEntry{depth, fmt.Sprintf("… up to #%s/%d", pointer, len(n.members)-1)})
		}
		inner := pointer + "/" + escapeKey(plain.OneLine(m.key))
		size := plain.Count(utf8.RuneCountInString(m.source), "char")
		if m.kind != scalar {
			size = m.summary() + ", " + size
		}
		entries = append(entries, OutlineEntry{depth, fmt.Sprintf("%s (#%s, %s)", plain.OneLine(m.key), inner, size)})
		isFlatList := m.kind == array && len(m.members) > 0 && m.members[0].kind == scalar
		if depth+1 < maxOutlineDepth && !m.isAlias && !isFlatList {
			entries = m.appendOutline(entries, inner, depth+1)
		}
	}
	return entries
}

// Answer is what a query found.
type Answer struct {
	Markdown string   // best first; empty if nothing matches
	Next     []string // the fragments of good matches that did not fit
}

// maxMemberBytes is the size above which a member is searched by its own members.
const maxMemberBytes = 2000

// Query gives the whole members that best answer the words, each under its pointer.
func (n *Node) Query(pointer, words string, budget int) Answer {
	var found []member // each under its pointer
	var split func(parent *Node, pointer string)
	split = func(parent *Node, pointer string) {
		for _, m := range parent.members {
			inner := pointer + "/" + escapeKey(m.key)
			isRecords := m.kind == array && len(m.members) > 1 && m.members[0].kind == object
			if m.kind != scalar && !m.isAlias && (len(m.source) > maxMemberBytes || isRecords) {
				split(m.Node, inner)
			} else {
				found = append(found, member{inner, m.Node})
			}
		}
	}
	split(n, strings.TrimSuffix(pointer, "/"))
	texts := make([]string, len(found))
	for i, m := range found {
		path := strings.NewReplacer("~1", " ", "/", " ").Replace(m.key)
		texts[i] = path + "\n" + path + "\n" + m.source
	}
	return fill(passage.Rank(words, texts), 0.5, budget, func(i int) (string, string) {
		m := found[i]
		return m.key, "## #" + plain.OneLine(m.key) + "\n\n" + plain.Fenced(m.String(), string(m.syntax()))
	})
}

// fill shows the best match, and those that score at least share of it while the budget lasts.
func fill(matches []passage.Match, share float64, budget int, show func(index int) (fragment, markdown string)) Answer {
	const maxNext = 5
	var answer Answer
	var blocks []string
	left := cmp.Or(budget, passage.DefaultBudget)
	for i, match := range matches {
		if len(answer.Next) == maxNext || match.Score < matches[0].Score*share/2 {
			break
		}
		fragment, markdown := show(match.Index)
		size := utf8.RuneCountInString(markdown) + len("\n\n")
		if i > 0 && (size > left || match.Score < matches[0].Score*share) {
			answer.Next = append(answer.Next, fragment)
			continue
		}
		blocks = append(blocks, markdown)
		left -= size
	}
	answer.Markdown = strings.Join(blocks, "\n\n")
	return answer
}
