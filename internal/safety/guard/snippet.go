package guard

import (
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/plain"
)

// A snippet is a program in Python, JavaScript, Ruby, Perl or PHP, with its text told apart from its code.
type snippet struct {
	language string
	code     string   // without comments, and with "N" in place of the Nth string
	literals []string // the strings' values. Those that are joined, as in 'a' + 'b', count as one
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	interpolation = lazy(`\{[^{}]*\}`)
	joinsStrings  = lazy(`^[ \t]*[+.]?[ \t]*$`)
)

func parseSnippet(language, source string) snippet {
	s := snippet{language: language}
	var code []byte
	lastStringEnd, lastCodeEnd := -1, 0 // where the last string ends, in source and in code
	for at := 0; at < len(source); {
		rest := source[at:]
		if s.startsComment(rest) {
			at += len(firstLine(rest))
			continue
		}
		body, length, isString := cutString(language, rest)
		if !isString {
			code = append(code, rest[:length]...)
			at += length
			continue
		}
		value := unescape(body)
		if lastStringEnd >= 0 && at-lastStringEnd < 8 && joinsStrings().MatchString(source[lastStringEnd:at]) {
			code = code[:lastCodeEnd]
			joined := &s.literals[len(s.literals)-1]
			*joined = (*joined)[:min(len(*joined), 4096)] + value
		} else {
			code = fmt.Appendf(code, `"%d"`, len(s.literals))
			s.literals = append(s.literals, value)
		}
		if s.interpolates(source[:at], rest[0]) {
			for _, part := range interpolation().FindAllString(body, -1) {
				code = append(code, " + "+strings.ReplaceAll(part, `"`, "'")...)
			}
		}
		at += length
		lastStringEnd, lastCodeEnd = at, len(code)
	}
	s.code = string(code)
	return s
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func (s snippet) startsComment(rest string) bool {
	return s.language == "python" && rest[0] == '#' || s.language == "js" && strings.HasPrefix(rest, "// ")
}

func (s snippet) interpolates(before string, quote byte) bool {
	if s.language == "python" {
		return strings.ContainsAny(before[max(len(before)-2, 0):], "fF")
	}
	return quote == '`' || quote == '"' && s.language != "js"
}

// cutString reads the string that text starts with. The length includes the quotes.
// If there is no string, or it has no end, the length is that of the text to take for code.
func cutString(language, text string) (body string, length int, ok bool) {
	quote := text[:1]
	if quote != `"` && quote != "'" && quote != "`" {
		return "", 1, false
	}
	if language == "python" && strings.HasPrefix(text, quote+quote+quote) {
		quote = text[:3]
	}
	spansLines := len(quote) == 3 || quote == "`"
	for i := len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '\n' && !spansLines:
			return "", i, false
		case strings.HasPrefix(text[i:], quote):
			return text[len(quote):i], i + len(quote), true
		}
	}
	return "", len(text), false
}

func unescape(body string) string {
	if value, err := strconv.Unquote(`"` + body + `"`); err == nil {
		return value
	}
	return body
}

// literal returns the string that a piece of code such as "3" stands for.
func (s snippet) literal(code string) (string, bool) {
	digits := strings.Trim(code, `"`)
	n, err := strconv.Atoi(digits)
	if err != nil || digits == code || n < 0 || n >= len(s.literals) {
		return "", false
	}
	return s.literals[n], true
}

// constant is literal, and also looks up a variable that is set once, to a string.
func (s snippet) constant(code string) (string, bool) {
	if value, ok := s.literal(code); ok {
		return value, true
	}
	return s.literal(s.definition(code))
}

// definition returns the expression that a variable is set to, if nothing else may set it.
func (s snippet) definition(variable string) string {
	var definitions []string
	for line := range strings.Lines(s.code) {
		if !strings.Contains(line, variable) {
			continue
		}
		target, value, assigns := strings.Cut(line, "=")
		words := strings.Fields(target)
		switch {
		case assigns && len(words) > 0 && words[len(words)-1] == variable && !strings.Contains(target, ","):
			definitions = append(definitions, strings.Trim(value, " \t\r\n;"))
		case plain.ContainsAny(line, "for ", "def ", " as "+variable, "lambda ", "function ", "=>", "+=", variable+" =", variable+"="):
			return ""
		case assigns && strings.Contains(target, ",") && !strings.Contains(target, "("):
			return ""
		}
	}
	if len(definitions) != 1 {
		return ""
	}
	return definitions[0]
}

// A name is an identifier in code.
type name struct {
	word     string
	line     string // or the part of it between semicolons
	called   bool
	isMember bool // it follows a dot
}

// names yields the identifiers of code, but for those of the functions that it defines.
func names(code string) iter.Seq[name] {
	return func(yield func(name) bool) {
		for line := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == '\n' || r == ';' }) {
			for at := 0; at < len(line); at++ {
				start := at
				for at < len(line) && (isAlphanumeric(line[at]) || line[at] == '_') {
					at++
				}
				before := line[:start]
				if at == start || strings.HasSuffix(before, "def ") || strings.HasSuffix(before, "function ") {
					continue
				}
				called := strings.HasPrefix(strings.TrimLeft(line[at:], " "), "(")
				if !yield(name{line[start:at], line, called, strings.HasSuffix(before, ".")}) {
					return
				}
			}
		}
	}
}

// nameParts returns a name's parts and then the name, in lower case: rm, sync and rmsync for rmSync.
func nameParts(word string) []string {
	var parts []string
	start := 0
	for i := 1; i <= len(word); i++ {
		if i == len(word) || word[i] == '_' || isUpper(word[i]) && !isUpper(word[i-1]) {
			parts = append(parts, strings.ToLower(strings.Trim(word[start:i], "_")))
			start = i
		}
	}
	return append(parts, strings.ToLower(word))
}

func isUpper(b byte) bool { return b >= 'A' && b <= 'Z' }
