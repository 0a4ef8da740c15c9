package warm

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/text/passage"
)

const (
	// A match is shown with all of the largest element around it that has at most this many lines, such as its row.
	contextLines = 12
	// A match that scores under this share of the best one has only the query's commonest words.
	minScoreShare = 0.5
)

func (j *job) snapshot() (string, error) {
	if err := j.refresh(); err != nil {
		return "", err
	}
	action, nodes := j.Action, j.tree.nodes
	part, err := j.find(action.Ref)
	switch {
	case err != nil:
		return "", err
	case part.node != nil:
		nodes = j.tree.nodes[part.node.at:part.node.end]
	case action.Ref != "":
		return "", fmt.Errorf("the snapshot has no line for %s; name an element around it", action.Ref)
	}
	lines, budget := linesOf(nodes), action.MaxChars
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, nodes[0].indent)
	}
	if action.Query != "" {
		budget = cmp.Or(budget, passage.DefaultBudget-500)
		if lines = excerpt(nodes, lines, action.Query); lines == nil {
			return "", fmt.Errorf("nothing in the snapshot matches %q", action.Query)
		}
	}
	whole := j.describe() + "\n" + strings.Join(lines, "\n")
	window := passage.Page(whole, 0, budget)
	if !window.More() {
		return whole, nil
	}
	return fmt.Sprintf("%s\n(Cut at character %d of %d. Name a REF for its part, or use %s or a larger %s.)",
		strings.TrimSpace(window.Text), window.End, window.Total, option.Spell(j.ctx, "query"), option.Spell(j.ctx, "max-chars")), nil
}

// excerpt returns the lines of the nodes that match a query, in page order, each under its ancestors.
func excerpt(nodes []*node, lines []string, query string) (chosen []string) {
	kept := map[int]bool{}
	for _, match := range matchingLines(lines, query) {
		top := nodes[match]
		for top.parent != nil && top.parent.end-top.parent.at <= contextLines {
			top = top.parent
		}
		for around := top; around != nil; around = around.parent {
			kept[around.at] = true
		}
		for at := top.at; at < top.end; at++ {
			kept[at] = true
		}
	}
	for i, n := range nodes {
		if kept[n.at] {
			chosen = append(chosen, lines[i])
		}
	}
	return chosen
}

// matchingLines returns the numbers of the lines that match: those that have the query as it was typed, or else its words.
func matchingLines(lines []string, query string) []int {
	var matches []int
	phrase := strings.ToLower(strings.TrimSpace(query))
	for i, line := range lines {
		if strings.Contains(strings.ToLower(line), phrase) {
			matches = append(matches, i)
		}
	}
	if len(matches) > 0 {
		return matches
	}
	ranked := passage.Rank(query, lines)
	for _, match := range ranked {
		if match.Score >= ranked[0].Score*minScoreShare {
			matches = append(matches, match.Index)
		}
	}
	return matches
}
