package config

import (
	"fmt"
	"strings"
	"unicode"
)

// EnvEntry is one NAME=value of a .env file.
type EnvEntry struct {
	Name, Value string
	Start, End  int // the value as written, with its quotes, is text[Start:End]
}

// ParseEnv reads a .env file as the loaders for Node and Python do, since it is often an application's too.
//
//	# a comment
//	export NAME=value # a comment needs a space before it
//	NAME: value
//	NAME='no escapes or references'
//	NAME="may span lines, with \n, \" and ${EARLIER}"
//
// ${NAME} and ${NAME:-default} refer to an earlier line, never to the environment.
// Any other $ is text. The error gives the number of the first line that is
// none of these, and never its text. The entries of all other lines come with
// it, and so does a value whose quote is left open, since it may be a key.
func ParseEnv(text string) ([]EnvEntry, error) {
	p := envParser{text: text, values: map[string]string{}}
	var failure error
	for p.skip(" \t\r\n\ufeff"); p.at < len(text); p.skip(" \t\r\n\ufeff") {
		start := p.at
		wellFormed := text[start] == '#' || p.readEntry()
		if !wellFormed && failure == nil {
			before := text[:start]
			line := 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
			failure = fmt.Errorf("line %d: expected NAME=value, with any quotes closed", line)
		}
		p.at += len(p.restOfLine())
	}
	return p.entries, failure
}

type envParser struct {
	text     string
	at       int
	entries  []EnvEntry
	values   map[string]string
	expanded int // bytes that references have added
}

func (p *envParser) skip(characters string) {
	p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at:], characters))
}

func (p *envParser) restOfLine() string {
	rest := p.text[p.at:]
	if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
		return rest[:end]
	}
	return rest
}

func (p *envParser) readEntry() (wellFormed bool) {
	line := p.restOfLine()
	separator := strings.IndexAny(line, "=:")
	if separator < 0 {
		return false
	}
	words := strings.Fields(line[:separator])
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if len(words) != 1 || strings.ContainsFunc(words[0], isNotInName) {
		return false
	}
	p.at += separator + 1
	p.skip(" \t")

	entry := EnvEntry{Name: words[0], Start: p.at}
	entry.Value, wellFormed = p.readValue()
	entry.End = p.at
	p.entries = append(p.entries, entry)
	p.values[entry.Name] = entry.Value
	return wellFormed && p.expanded <= maxSettingsBytes
}

func isNotInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r)
}

func (p *envParser) readValue() (value string, wellFormed bool) {
	rest := p.text[p.at:]
	if rest == "" || !strings.ContainsAny(rest[:1], "\"'`") {
		return p.expand(p.readUnquoted(), "$"), true
	}
	length := quotedLength(rest)
	if length == 0 {
		return p.readUnquoted()[1:], false
	}
	start := p.at
	p.at += length
	after := strings.TrimSpace(p.restOfLine())
	if after != "" && after[0] != '#' {
		// The quote that seemed to close it may open another line's value.
		p.at = start
		return p.readUnquoted()[1:], false
	}
	value = strings.ReplaceAll(rest[1:length-1], "\r\n", "\n")
	if rest[0] == '"' {
		value = p.expand(value, `$"\nr`)
	}
	return value, true
}

// quotedLength is the length of the quoted string that text starts with, or 0 if it is never closed.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	return 0
}

func (p *envParser) readUnquoted() string {
	value := p.restOfLine()
	for i := range len(value) {
		before := p.text[p.at+i-1]
		if value[i] == '#' && (before == ' ' || before == '\t') {
			value = value[:i]
			break
		}
	}
	value = strings.TrimRight(value, " \t")
	p.at += len(value)
	return value
}

// expand resolves references, and a backslash before any of escapes.
func (p *envParser) expand(value, escapes string) string {
	var expanded strings.Builder
	lastBrace := strings.LastIndexByte(value, '}')
	for i := 0; i < len(value); i++ {
		rest := value[i:]
		switch {
		case rest[0] == '\\' && len(rest) > 1 && strings.Contains(escapes, rest[1:2]):
			expanded.WriteByte(unescape(rest[1]))
			i++
		case strings.HasPrefix(rest, "${") && i < lastBrace:
			end := strings.IndexByte(rest, '}')
			expanded.WriteString(p.resolve(rest[len("${"):end]))
			i += end
		default:
			expanded.WriteByte(rest[0])
		}
	}
	return expanded.String()
}

func unescape(letter byte) byte {
	switch letter {
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	}
	return letter
}

func (p *envParser) resolve(reference string) string {
	name, fallback, _ := strings.Cut(reference, ":-")
	value := p.values[name]
	// Each line could otherwise double the one before it.
	p.expanded += len(value)
	if value == "" || p.expanded > maxSettingsBytes {
		return fallback
	}
	return value
}
