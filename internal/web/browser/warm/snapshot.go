package warm

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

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
		if lines = excerpt(nodes, lines, action.Query, budget); lines == nil {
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

// excerpt returns the lines of the nodes that best match a query, in page order, each under its ancestors.
func excerpt(nodes []*node, lines []string, query string, budget int) []string {
	kept := make([]bool, len(lines))
	budget = budget * 9 / 10 // the rest is for the heading and the gaps
	keep := func(at int) {
		if i := at - nodes[0].at; i >= 0 && i < len(kept) && !kept[i] {
			kept[i] = true
			budget -= utf8.RuneCountInString(lines[i]) + 1
		}
	}
	matches := matchingLines(lines, query)
	shown := 0
	for ; shown < len(matches) && (shown == 0 || budget >= 300); shown++ {
		match := nodes[matches[shown]]
		top := match
		for top.parent != nil && top.parent.end-top.parent.at <= contextLines {
			top = top.parent
		}
		for around := top; around != nil; around = around.parent {
			keep(around.at)
		}
		for at := top.at; at < top.end && (budget > 200 || at <= match.at); at++ {
			keep(at)
		}
	}
	var chosen []string
	for i, line := range lines {
		if kept[i] {
			chosen = append(chosen, line)
		}
	}
	if shown > 0 {
		chosen = append(chosen, fmt.Sprintf("(%d of %d lines, around %d of %d matches)", len(chosen), len(lines), shown, len(matches)))
	}
	return chosen
}

// matchingLines returns the numbers of the lines that match, best first: those that have the query as it was typed, or else its words.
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
