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

// Outline is the lines of a nested list of the keys below a value, each with its pointer and size.
// The value itself lies at pointer.
func (n *Node) Outline(pointer string) []string {
	return n.outline(strings.TrimSuffix(pointer, "/"), "- ")
}

func (n *Node) outline(pointer, bullet string) (entries []string) {
	const maxLevels = 8
	for key, m := range n.members() {
		// The items of an array are much alike, so three will do.
		if n.kind == array && key == "3" && n.get("4") != nil {
			return append(entries, fmt.Sprintf("%s… up to #%s/%d", bullet, pointer, n.count()-1))
		}
		key = plain.OneLine(key)
		inner := pointer + "/" + escapeKey(key)
		size := plain.Count(utf8.RuneCountInString(m.source), "char")
		if m.kind != scalar {
			size = m.summary() + ", " + size
		}
		entries = append(entries, fmt.Sprintf("%s%s (#%s, %s)", bullet, key, inner, size))
		if len(bullet) < 2*maxLevels && m.alias == nil && !m.isListOf(scalar) {
			entries = append(entries, m.outline(inner, "  "+bullet)...)
		}
	}
	return entries
}

// isListOf reports whether n is an array that begins with a value of this kind.
func (n *Node) isListOf(k kind) bool {
	return n.kind == array && cmp.Or(n.get("0"), n).kind == k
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
	const maxPassageBytes, maxDepth = 2000, 32 // a byte is scanned once for each level around it
	for key, m := range n.members() {
		inner := pointer + "/" + escapeKey(key)
		hasParts := m.kind != scalar && m.alias == nil && strings.Count(inner, "/") < maxDepth
		if hasParts && (len(m.source) > maxPassageBytes || m.isListOf(object) && m.get("1") != nil) {
			m.eachPassage(inner, visit)
		} else {
			visit(inner, m)
		}
	}
}

func (n *Node) markdown(pointer string) string {
	syntax := JSON
	if n.json == "" {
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
