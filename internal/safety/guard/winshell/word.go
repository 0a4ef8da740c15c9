package winshell

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// Between double quotes, only escapes and variables count.
	inQuotes = sync.OnceValue(func() *regexp.Regexp { return compile(`´.|\$\(|` + powerShellVariable) })
	inCmd    = sync.OnceValue(func() *regexp.Regexp { return compile(`%[^%\s"]+%`) })
	// Windows drops the dots and spaces that end a name.
	nameEnd = sync.OnceValue(func() *regexp.Regexp { return compile(`([^./ ])[. ]+(/|$)`) })
)

const listSeparator = "\x00"

// items returns a word's value, with paths spelled as in bash. A list such as a,b has several.
func (t *translation) items(token string) []string {
	switch {
	case token == "--%":
		t.err = errNotSimple
	case strings.EqualFold(token, "nul"):
		return []string{"/dev/null"}
	case !t.Cmd && token[0] == '@' && !strings.ContainsAny(token, `/'"`):
		token = "$" + token[1:] // @name stands for more arguments, but npm's @scope/name is plain text
	case token == "~" || strings.HasPrefix(token, `~\`) || strings.HasPrefix(token, "~/"):
		return []string{t.Variable("HOME") + t.items("." + token[1:])[0][1:]}
	}
	value := t.parts.ReplaceAllStringFunc(token, t.valueOf)
	value = strings.ReplaceAll(strings.ReplaceAll(value, `\\`, "/"), `\`, "/")
	return strings.Split(nameEnd().ReplaceAllString(value, "$1$2"), listSeparator)
}

func (t *translation) valueOf(part string) string {
	if part[0] == '@' { // a here-string
		part = part[1 : len(part)-1]
	}
	switch part[0] {
	case ',':
		return listSeparator
	case '\'':
		return strings.ReplaceAll(part[1:len(part)-1], "''", "'")
	case '"':
		text := strings.TrimSuffix(part[1:], `"`)
		if t.Cmd {
			return inCmd().ReplaceAllStringFunc(text, t.valueOf)
		}
		return inQuotes().ReplaceAllStringFunc(text, t.valueOf)
	case '%':
		name, _, edited := strings.Cut(strings.ToUpper(strings.Trim(part, "%")), ":")
		if edited {
			return t.Variable("") + t.Variable("ENV:"+name)
		}
		return t.Variable("ENV:" + name)
	case '$':
		if part == "$(" || part == "${}" {
			t.err = errNotSimple
		}
		return t.Variable(strings.ToUpper(strings.Trim(part, "${}")))
	}
	if part == "`n" {
		return "\n"
	}
	return part[1:] // an escaped character
}

// quote leaves wildcards bare, since commands on Windows expand them whether or not they are quoted.
func quote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "*", "'*'", "?", "'?'").Replace(text) + "'"
}
