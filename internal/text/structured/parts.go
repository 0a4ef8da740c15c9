package structured

import (
	"cmp"
	"fmt"
	"slices"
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

// Outline lists the keys below a value, each with its pointer and size. The value itself lies at pointer.
func (n *Node) Outline(pointer string) []OutlineEntry {
	return n.appendOutline(nil, strings.TrimSuffix(pointer, "/"), 0)
}

func (n *Node) appendOutline(entries []OutlineEntry, pointer string, depth int) []OutlineEntry {
	const maxOutlineDepth = 8
	for key, m := range n.members() {
		// The items of an array are much alike, so three will do.
		if n.kind == array && key == "3" && n.own("4") != nil {
			return append(entries, OutlineEntry{depth, fmt.Sprintf("… up to #%s/%d", pointer, n.count()-1)})
		}
		key = plain.OneLine(key)
		inner := pointer + "/" + escapeKey(key)
		size := plain.Count(utf8.RuneCountInString(m.source), "char")
		if m.kind != scalar {
			size = m.summary() + ", " + size
		}
		entries = append(entries, OutlineEntry{depth, fmt.Sprintf("%s (#%s, %s)", key, inner, size)})
		if depth+1 < maxOutlineDepth && m.alias == nil && !m.isListOf(scalar) {
			entries = m.appendOutline(entries, inner, depth+1)
		}
	}
	return entries
}

// isListOf reports whether n is an array that begins with a value of this kind.
func (n *Node) isListOf(k kind) bool {
	if n.kind != array {
		return false
	}
	first := n.own("0")
	return first != nil && first.kind == k
}

// Answer is what a query found.
type Answer struct {
	Markdown string   // best first; empty if nothing matches
	Next     []string // the fragments of good matches that did not fit
}

// candidate is a member or an operation that matches a query.
type candidate struct {
	score    float64
	fragment string
	markdown func() string
}

// Query gives the whole members that best answer the words, each under its pointer.
// It reads the value twice, to learn how rare each word is and then to score, and keeps only the best.
func (n *Node) Query(pointer, words string, budget int) Answer {
	pointer, budget = strings.TrimSuffix(pointer, "/"), cmp.Or(budget, passage.DefaultBudget)
	query := passage.NewQuery(words)
	separators := strings.NewReplacer("~1", " ", "/", " ")
	tally := func(pointer string, m *Node) passage.Tally {
		path := separators.Replace(pointer)
		text := path + "\n" + path + "\n" + m.source
		return query.Tally(query.Find(nil, text), len(text))
	}
	corpus := query.NewCorpus()
	n.eachPassage(pointer, func(pointer string, m *Node) { corpus.Add(tally(pointer, m)) })

	const shortestAnswer = 20
	scorer, most := corpus.Scorer(), budget/shortestAnswer+maxNext+1
	var best []candidate
	n.eachPassage(pointer, func(pointer string, m *Node) {
		if score := scorer.Score(tally(pointer, m)); score > 0 {
			best = append(best, candidate{score, pointer, func() string { return m.markdown(pointer) }})
		}
		if len(best) > 2*most {
			best = bestFirst(best)[:most]
		}
	})
	return answerFrom(best, 0.5, budget)
}

// eachPassage visits the members below n, each under its pointer. Large ones and lists of records are taken apart.
func (n *Node) eachPassage(pointer string, visit func(pointer string, m *Node)) {
	const maxPassageBytes = 2000
	for key, m := range n.members() {
		inner := pointer + "/" + escapeKey(key)
		if m.kind != scalar && m.alias == nil && (len(m.source) > maxPassageBytes || m.isListOf(object) && m.own("1") != nil) {
			m.eachPassage(inner, visit)
		} else {
			visit(inner, m)
		}
	}
}

func (n *Node) markdown(pointer string) string {
	syntax := JSON
	if n.json == nil {
		syntax = YAML
	}
	return "## #" + plain.OneLine(pointer) + "\n\n" + plain.Fenced(n.String(), string(syntax))
}

func bestFirst(all []candidate) []candidate {
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return all
}

const maxNext = 5

// answerFrom shows the best candidate, and those that score at least share of it while the budget lasts.
func answerFrom(all []candidate, share float64, budget int) (answer Answer) {
	var blocks []string
	for i, c := range bestFirst(all) {
		if len(answer.Next) == maxNext || c.score < all[0].score*share/2 {
			break
		}
		markdown := c.markdown()
		size := utf8.RuneCountInString(markdown) + len("\n\n")
		if i > 0 && (size > budget || c.score < all[0].score*share) {
			answer.Next = append(answer.Next, c.fragment)
			continue
		}
		blocks = append(blocks, markdown)
		budget -= size
	}
	answer.Markdown = strings.Join(blocks, "\n\n")
	return answer
}
