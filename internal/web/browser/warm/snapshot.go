package warm

import (
	"context"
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

func (j *job) snapshot(ctx context.Context, s *session) (string, error) {
	page, err := s.refresh(ctx)
	if err != nil {
		return "", err
	}
	action, lines := j.Action, s.tree.lines
	if action.Ref != "" {
		part, err := s.find(ctx, action.Ref)
		if err != nil {
			return "", err
		}
		target, known := s.tree.targets[part.ref]
		if !known {
			return "", fmt.Errorf("the snapshot has no line for %s; name an element around it", action.Ref)
		}
		lines = dedent(lines[target.line:subtreeEnd(lines, target.line)])
	}
	budget := action.MaxChars
	if action.Query != "" {
		if budget == 0 {
			budget = passage.DefaultBudget - 500
		}
		lines = excerpt(lines, action.Query, budget)
	}
	if len(lines) == 0 && action.Query != "" {
		return "", fmt.Errorf("nothing in the snapshot matches %q", action.Query)
	}
	whole := s.describe(page) + "\n" + strings.Join(lines, "\n")
	window := passage.Page(whole, 0, budget)
	if !window.More() {
		return whole, nil
	}
	return fmt.Sprintf("%s\n(Cut at character %d of %d. Name a REF for its part, or use %s or a larger %s.)",
		strings.TrimSpace(window.Text), window.End, window.Total, option.Spell(ctx, "query"), option.Spell(ctx, "max-chars")), nil
}

func dedent(lines []string) []string {
	moved := make([]string, len(lines))
	for i, line := range lines {
		moved[i] = line[indentOf(lines[0]):]
	}
	return moved
}

// excerpt returns the lines that best match a query, in page order, each under its ancestors.
func excerpt(lines []string, query string, budget int) []string {
	parents := parentsOf(lines)
	kept := make([]bool, len(lines))
	budget = budget * 9 / 10 // the rest is for the heading and the gaps
	keep := func(i int) {
		if !kept[i] {
			kept[i] = true
			budget -= utf8.RuneCountInString(lines[i]) + 1
		}
	}
	matches := matchingLines(lines, query)
	shown := 0
	for _, match := range matches {
		if shown > 0 && budget < 300 {
			break
		}
		shown++
		top := match
		for parents[top] >= 0 && isSmall(lines, parents[top]) {
			top = parents[top]
		}
		for i := top; i >= 0; i = parents[i] {
			keep(i)
		}
		for i, end := top, subtreeEnd(lines, top); i < end && (budget > 200 || i <= match); i++ {
			keep(i)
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

func isSmall(lines []string, at int) bool {
	nearby := lines[:min(len(lines), at+contextLines+1)]
	return subtreeEnd(nearby, at)-at <= contextLines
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
