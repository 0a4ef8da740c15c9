package memory

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// Lines counts how often each line stands in some texts. Indentation does not count, so that a moved block is not new.
type Lines map[string]int

// CountLines counts those of a text.
func CountLines(text string) Lines {
	lines := Lines{}
	for line := range strings.Lines(text) {
		lines[strings.TrimSpace(line)]++
	}
	return lines
}

// Take uses up one copy of a line, if there is one.
func (l Lines) Take(line string) bool {
	if l[line] == 0 {
		return false
	}
	l[line]--
	return true
}

// AddedLines returns the lines that a text has gained. Where they stand makes no difference.
func AddedLines(before, after string) (added []string) {
	old := CountLines(before)
	for line := range strings.Lines(after) {
		if line = strings.TrimSpace(line); !old.Take(line) {
			added = append(added, line)
		}
	}
	return added
}

// expression is a value of "never write" as a regular expression.
func expression(value string) string {
	// "/* eslint-disable */" is a comment, and no expression starts with a star.
	if len(value) > 2 && value[0] == '/' && value[1] != '*' && strings.HasSuffix(value, "/") {
		return value[1 : len(value)-1]
	}
	return boundary(value[0]) + strings.ReplaceAll(regexp.QuoteMeta(value), `\*`, ".*") + boundary(value[len(value)-1])
}

// boundary keeps a pattern that starts or ends with this byte from matching inside a longer word.
func boundary(end byte) string {
	if end == '_' || end >= '0' && end <= '9' || end|0x20 >= 'a' && end|0x20 <= 'z' {
		return `\b`
	}
	return ""
}

func checkTextPattern(value string) error {
	pattern, err := regexp.Compile(expression(value))
	if err != nil {
		return fmt.Errorf("%q is not a regular expression: %w", value, err)
	}
	if pattern.MatchString("") {
		return fmt.Errorf("%q would match every line: quote some of the code", value)
	}
	return nil
}

// A textPattern is compiled only once a text has all of its fixed parts, which few have.
type textPattern struct {
	parsed   *syntax.Regexp
	compiled func() *regexp.Regexp
}

func textPatterns(values []string) (patterns []textPattern) {
	for _, value := range values {
		if value == "" {
			continue
		}
		if parsed, err := syntax.Parse(expression(value), syntax.Perl); err == nil {
			compile := func() *regexp.Regexp { return regexp.MustCompile(expression(value)) }
			patterns = append(patterns, textPattern{parsed, sync.OnceValue(compile)})
		}
	}
	return patterns
}

// mayMatch is false if a text lacks something that every match has.
func mayMatch(re *syntax.Regexp, has func(string) bool) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return re.Flags&syntax.FoldCase != 0 || has(string(re.Rune))
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !mayMatch(sub, has) })
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return mayMatch(sub, has) })
	}
	return true
}

func (p textPattern) matches(line string) bool {
	has := func(part string) bool { return strings.Contains(line, part) }
	// One that matches every line is a slip, which doctor reports.
	return mayMatch(p.parsed, has) && p.compiled().MatchString(line) && !p.compiled().MatchString("")
}

// Bans are the "never write" clauses of some lessons, ready to judge many files.
type Bans []ban

type ban struct {
	Lesson
	paths            []string
	wanted, excepted []textPattern
}

// BansOf returns those of lessons.
func BansOf(lessons ...Lesson) (bans Bans) {
	for _, lesson := range lessons {
		clauses := lesson.Clauses()
		if wanted, excepted := splitExceptions(clauses.NeverWrite); len(wanted) > 0 {
			bans = append(bans, ban{lesson, clauses.Paths, textPatterns(wanted), textPatterns(append(excepted, lesson.remedies(wanted)...))})
		}
	}
	return bans
}

// A Breach is a line that a lesson says never to write.
type Breach struct {
	Lesson Lesson
	Number int
	Text   string // without its indentation
}

// Find returns the breaches in a file's text, old ones too. namesFor gives the file's names from a lesson's root.
func (bans Bans) Find(text string, namesFor func(Lesson) []string) (found []Breach) {
	whole := newHaystack(text)
	for _, b := range bans {
		mayBreach := slices.ContainsFunc(b.wanted, func(p textPattern) bool { return mayMatch(p.parsed, whole.mayHave) })
		if !mayBreach || !slices.ContainsFunc(namesFor(b.Lesson), func(name string) bool { return Covers(b.paths, name) }) {
			continue
		}
		number := 0
		for line := range strings.Lines(text) {
			number++
			if b.forbids(strings.TrimRight(line, "\r\n")) {
				found = append(found, Breach{b.Lesson, number, strings.TrimSpace(line)})
			}
		}
	}
	return found
}

func (b ban) forbids(line string) bool {
	matches := func(p textPattern) bool { return p.matches(line) }
	// A lesson has to quote what it forbids.
	if !slices.ContainsFunc(b.wanted, matches) || strings.Contains(line, "never write: `") {
		return false
	}
	for _, exception := range b.excepted {
		line = exception.compiled().ReplaceAllString(line, " ")
	}
	return slices.ContainsFunc(b.wanted, matches)
}

// NewSince returns those of breaches whose lines an older text does not have as often.
func NewSince(before string, breaches []Breach) []Breach {
	old, isOld := CountLines(before), map[int]bool{}
	return slices.DeleteFunc(breaches, func(b Breach) bool {
		// Two lessons may forbid one line.
		if _, isKnown := isOld[b.Number]; !isKnown {
			isOld[b.Number] = old.Take(b.Text)
		}
		return isOld[b.Number]
	})
}
