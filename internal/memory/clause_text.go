package memory

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Line is one line of a file.
type Line struct {
	Number int
	Text   string // without its indentation
	whole  string // as patterns see it
}

// Lines counts how often each line stands in some texts. Indentation does not count, so that a moved block is not new.
type Lines map[string]int

// Add counts the lines of a text.
func (l Lines) Add(text string) {
	for line := range strings.Lines(text) {
		l[strings.TrimSpace(line)]++
	}
}

// Take uses up one copy of a line, if there is one.
func (l Lines) Take(line Line) bool {
	if l[line.Text] == 0 {
		return false
	}
	l[line.Text]--
	return true
}

// AddedLines returns the lines that a text has gained. Where they stand makes no difference.
func AddedLines(before, after string) []Line {
	old := Lines{}
	old.Add(before)
	var added []Line
	number := 0
	for text := range strings.Lines(after) {
		number++
		if line := (Line{number, strings.TrimSpace(text), strings.TrimRight(text, "\r\n")}); !old.Take(line) {
			added = append(added, line)
		}
	}
	return added
}

// A textPattern is a value of "never write".
type textPattern struct {
	source  string
	literal string // part of every match, which spares most patterns their compilation
}

func parseTextPattern(value string) textPattern {
	// "/* eslint-disable */" is a comment, and no expression starts with a star.
	if len(value) > 2 && value[0] == '/' && value[1] != '*' && strings.HasSuffix(value, "/") {
		return textPattern{source: value[1 : len(value)-1]}
	}
	parts := strings.Split(value, "*")
	pattern := textPattern{literal: slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) })}
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	pattern.source = boundary(value[0]) + strings.Join(parts, ".*") + boundary(value[len(value)-1])
	return pattern
}

// boundary keeps a pattern that starts or ends with this byte from matching inside a longer word.
func boundary(end byte) string {
	if end == '_' || end >= '0' && end <= '9' || end|0x20 >= 'a' && end|0x20 <= 'z' {
		return `\b`
	}
	return ""
}

func checkTextPattern(value string) error {
	pattern, err := regexp.Compile(parseTextPattern(value).source)
	if err != nil {
		return fmt.Errorf("%q is not a regular expression: %w", value, err)
	}
	if pattern.MatchString("") {
		return fmt.Errorf("%q would match every line: quote some of the code", value)
	}
	return nil
}

// compileFor returns those of values that could match in text.
func compileFor(text string, values []string) []*regexp.Regexp {
	var compiled []*regexp.Regexp
	for _, value := range values {
		if value == "" {
			continue
		}
		if pattern := parseTextPattern(value); strings.Contains(text, pattern.literal) {
			if expression, err := regexp.Compile(pattern.source); err == nil && !expression.MatchString("") {
				compiled = append(compiled, expression)
			}
		}
	}
	return compiled
}

// Addition is the lines that were added to a file.
type Addition struct {
	lines  []Line
	joined string
}

// NewAddition prepares lines to be judged by many lessons.
func NewAddition(lines []Line) Addition {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.whole
	}
	return Addition{lines, strings.Join(texts, "\n")}
}

// Forbidden returns the added lines that the lesson says never to write in a file, which is named from its root.
func (l Lesson) Forbidden(name string, added Addition) []Line {
	clauses := l.Clauses()
	wanted, excepted := splitExceptions(clauses.NeverWrite)
	if len(wanted) == 0 || !Covers(clauses.Paths, name) {
		return nil
	}
	patterns := compileFor(added.joined, wanted)
	if len(patterns) == 0 {
		return nil
	}
	exceptions := compileFor(added.joined, append(excepted, l.remedies(wanted)...))
	matches := func(text string) bool {
		return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(text) })
	}
	var forbidden []Line
	for _, line := range added.lines {
		// A lesson has to quote what it forbids.
		if !matches(line.whole) || strings.Contains(line.Text, "never write: `") {
			continue
		}
		rest := line.whole
		for _, exception := range exceptions {
			rest = exception.ReplaceAllString(rest, " ")
		}
		if matches(rest) {
			forbidden = append(forbidden, line)
		}
	}
	return forbidden
}
