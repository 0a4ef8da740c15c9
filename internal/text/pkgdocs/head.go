package pkgdocs

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// head is what the first line of a declaration says.
type head struct {
	keyword          string // such as func or class; empty for a field or a method
	name             string // empty if the line declares nothing
	isPub, isPrivate bool
	isGroup          bool // as Go's const (
}

func parseHead(line string, language language) head {
	var h head
	for {
		word, rest := cutName(line)
		next := strings.TrimLeft(rest, " *!")
		// A keyword is followed by a name. Otherwise it is a name itself, as in "default(value)" or "type: string".
		nextWord, _ := cutName(strings.TrimLeft(next, `"'`))
		isKeyword := nextWord != "" && next != rest
		switch {
		case language == golang && slices.Contains([]string{"const", "var", "type", "import"}, word) && next == "(":
			return head{keyword: word, isGroup: word != "import"}
		case language == golang && word == "func" && strings.HasPrefix(next, "("):
			receiver, method, _ := strings.Cut(next, ") ")
			receiver, _, _ = strings.Cut(receiver, "[")
			name, _ := cutName(method)
			return head{keyword: word, name: receiver[strings.LastIndexAny(receiver, "( *")+1:] + "." + name}
		case language == rust && word == "impl":
			return head{keyword: word, name: implementedType(rest)}
		case language == rust && word == "pub" && strings.HasPrefix(rest, "("):
			_, line, _ = strings.Cut(rest, ") ")
			continue
		case word == "import", word == "use" && language == rust, word == "export" && (!isKeyword || rest[1] == '*'):
			return head{}
		case isKeyword && isModifier(word):
			h.isPub = h.isPub || word == "pub"
			h.isPrivate = h.isPrivate || word == "private" || word == "protected"
		case isKeyword && isDeclaringWord(word):
			h.keyword = word
		default:
			h.name = strings.ReplaceAll(word, ".prototype.", ".")
			if word == "" && h.keyword == "module" {
				h.name, _ = cutName(strings.TrimLeft(line, `"'`))
			}
			return h
		}
		line = next
	}
}

// cutName cuts a line after the name that it starts with, which may have dots.
func cutName(line string) (name, rest string) {
	end := strings.IndexFunc(line, func(r rune) bool { return !isNameRune(r) })
	if end < 0 {
		return line, ""
	}
	return line[:end], line[end:]
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '$' || r == '.'
}

func isModifier(word string) bool {
	switch word {
	case "export", "default", "declare", "abstract", "public", "private", "protected", "static", "readonly", "override",
		"async", "get", "set", "pub", "unsafe", "extern":
		return true
	}
	return false
}

func isDeclaringWord(word string) bool {
	switch word {
	case "func", "function", "fn", "macro_rules", "const", "let", "var", "type", "class", "interface", "struct", "enum",
		"trait", "namespace", "module", "mod", "package":
		return true
	}
	return false
}

// implementedType returns Map for the rest of "impl<K> Debug for Map<K> {".
func implementedType(rest string) string {
	var outside strings.Builder
	depth := 0
	for _, r := range strings.ReplaceAll(rest, "->", "") {
		switch {
		case r == '<':
			depth++
		case r == '>':
			depth--
		case depth == 0:
			outside.WriteRune(r)
		}
	}
	target, _, _ := strings.Cut(outside.String(), " where")
	target = strings.TrimRight(target, " {}")
	return target[strings.LastIndexAny(target, " &:")+1:]
}

// hasMembers reports whether the lines inside a declaration are declarations too.
func (h head) hasMembers(language language, signature string) bool {
	switch h.keyword {
	case "type", "class", "interface", "struct", "enum", "trait", "impl", "namespace", "module", "mod":
		return true
	}
	return h.isGroup || language == declarations || strings.HasSuffix(signature, "struct {")
}

var joinedSpaces = strings.NewReplacer("( ", "(", ", )", ")", " )", ")", "< ", "<", ", >", ">")

// joinBracketed joins the lines from first on until their brackets
// close, and returns them with the last line's index. Comments between are dropped.
func joinBracketed(lines []string, first int) (text string, last int) {
	const maxLines = 100
	var joined strings.Builder
	depth, isGeneric := 0, strings.HasSuffix(lines[first], "<")
	for last = first; last < min(len(lines), first+maxLines); last++ {
		line := strings.TrimSpace(lines[last])
		isComment := strings.HasPrefix(line, "/") || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "* ") || line == "*/"
		if last > first && (line == "" || isComment) {
			continue
		}
		depth += strings.Count(line, "(") + strings.Count(line, "[") - strings.Count(line, ")") - strings.Count(line, "]")
		if isGeneric {
			depth += strings.Count(line, "<") - strings.Count(line, ">") + strings.Count(line, "=>") + strings.Count(line, "->")
		}
		if last+1 < len(lines) && continuesType(line, lines[last+1]) {
			joined.WriteString(line + " ")
			continue
		}
		if last == first && (depth <= 0 || strings.HasSuffix(line, "{")) {
			break // what follows a brace is a body or members, even inside a call
		}
		joined.WriteString(line + " ")
		if depth <= 0 {
			return joinedSpaces.Replace(strings.TrimSpace(joined.String())), last
		}
	}
	return strings.TrimSpace(lines[first]), first
}

// continuesType reports whether the next line adds to a union or an intersection of types.
func continuesType(line, next string) bool {
	next = strings.TrimLeft(next, " \t")
	return !strings.HasSuffix(line, "{") && (strings.HasPrefix(next, "| ") || strings.HasPrefix(next, "& "))
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// dedent removes the indentation that lines share.
func dedent(lines []string) []string {
	shared := math.MaxInt
	for _, line := range lines {
		if strings.TrimSpace(line) != "" {
			shared = min(shared, indentOf(line))
		}
	}
	dedented := make([]string, len(lines))
	for i, line := range lines {
		dedented[i] = line[min(shared, len(line)):]
	}
	return dedented
}
