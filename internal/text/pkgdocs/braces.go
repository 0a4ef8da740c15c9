package pkgdocs

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/plain"
)

// bracesParser finds the declarations of Go, Rust, TypeScript and JavaScript.
// It goes by lines and indentation, which published code keeps to, so one small
// parser serves them all, and syntax that it does not know costs only that line.
type bracesParser struct {
	lines    []string
	language language
	scopes   []scope // outermost first
	doc      []string
	docLine  int
	found    []declaration
}

// scope is a declaration that later, deeper lines belong to.
type scope struct {
	indent     int
	name       string
	hasMembers bool // and not statements
	isPublic   bool
	isOpen     bool // in Rust, its members need no pub
}

func parseBraces(lines []string, language language) []declaration {
	p := bracesParser{lines: lines, language: language}
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		switch {
		case line == "":
			if language == golang {
				p.doc = nil
			}
		case strings.HasPrefix(line, "/*"):
			i = p.blockComment(i)
		case strings.HasPrefix(line, "//"):
			i = p.lineComments(i)
		case line[0] == '#' || line[0] == '@':
			if strings.HasPrefix(line, "#[doc(hidden)") {
				p.doc = append(p.doc, "@internal")
			}
			_, i = joinBracketed(lines, i) // an attribute or a decorator, between a comment and its declaration
		default:
			i = p.code(i)
			p.doc = nil
		}
	}
	return p.found
}

// blockComment reads the comment that starts at line first, and returns its last line.
func (p *bracesParser) blockComment(first int) int {
	last := first
	for last < len(p.lines)-1 && !strings.Contains(p.lines[last], "*/") {
		last++
	}
	opening := strings.TrimSpace(p.lines[first])
	isModuleDoc := p.language == rust && strings.HasPrefix(opening, "/*!")
	if !isModuleDoc && !strings.HasPrefix(opening, "/**") && p.language != golang {
		return last
	}
	var text []string
	for _, line := range p.lines[first : last+1] {
		line, _, _ = strings.Cut(line, "*/")
		trimmed := strings.TrimLeft(line, " \t")
		if rest, ok := strings.CutPrefix(trimmed, "/*"); ok {
			line = strings.TrimLeft(rest, "*! ")
		} else if rest, ok := strings.CutPrefix(trimmed, "*"); ok && trimmed != line {
			line = strings.TrimPrefix(rest, " ")
		}
		text = append(text, strings.TrimRight(line, " \t"))
	}
	p.setDoc(text, first, isModuleDoc)
	return last
}

// lineComments reads the run of comments that starts at line first, and returns its last line.
func (p *bracesParser) lineComments(first int) int {
	mark := "//"
	if opening := strings.TrimSpace(p.lines[first]); p.language == rust && len(opening) > 2 {
		mark = opening[:3]
	}
	if p.language != golang && mark != "///" && mark != "//!" {
		return first
	}
	var text []string
	last := first
	for ; last < len(p.lines); last++ {
		line, ok := strings.CutPrefix(strings.TrimSpace(p.lines[last]), mark)
		if !ok {
			break
		}
		if !strings.HasPrefix(line, "go:") {
			text = append(text, strings.TrimPrefix(line, " "))
		}
	}
	p.setDoc(text, first, mark == "//!")
	return last - 1
}

func (p *bracesParser) setDoc(text []string, line int, isModuleDoc bool) {
	switch {
	case isModuleDoc:
		p.found = append(p.found, declaration{line: line, doc: strings.Join(text, "\n")})
	case p.language == rust:
		p.doc = append(p.doc, text...) // attributes may stand in its midst
	default:
		p.doc, p.docLine = text, line
	}
}

// code reads the statement that starts at line first, and returns the last line of its signature.
func (p *bracesParser) code(first int) int {
	line := strings.TrimSpace(p.lines[first])
	if strings.ContainsAny(line[:1], "{}()[]<>|&") || line == "where" {
		return first
	}
	indent := indentOf(p.lines[first])
	for len(p.scopes) > 0 && p.scopes[len(p.scopes)-1].indent >= indent {
		p.scopes = p.scopes[:len(p.scopes)-1]
	}
	outer := scope{hasMembers: true, isPublic: true}
	if len(p.scopes) > 0 {
		outer = p.scopes[len(p.scopes)-1]
	}
	// Scripts and macros declare things inside functions, but only a doc comment tells them from statements.
	if !outer.hasMembers && (p.doc == nil || p.language == golang) {
		return first
	}
	doc := strings.Trim(strings.Join(p.doc, "\n"), "\n")
	h := parseHead(line, p.language)
	if h.keyword == "package" {
		p.found = append(p.found, declaration{line: p.docLine, doc: doc})
		return first
	}
	signature, last := line, first
	if !h.isGroup {
		signature, last = joinBracketed(p.lines, first)
	}
	d := declaration{line: first, name: h.name, doc: doc, isPublic: p.isPublic(h, outer, doc)}
	if outer.name != "" {
		d.name = outer.name + "." + h.name
	}
	inner := scope{indent, h.name, h.hasMembers(p.language, signature), d.isPublic, h.keyword == "trait" || h.keyword == "enum"}
	if h.isGroup || slices.Contains([]string{"namespace", "module", "global", "mod"}, h.keyword) {
		inner.name = ""
	}
	p.scopes = append(p.scopes, inner)
	d.signature = signature
	if !inner.hasMembers {
		d.signature = strings.TrimSuffix(signature, " {")
	}
	if body, end, ok := p.shortBody(first, last); ok && inner.hasMembers && h.keyword != "impl" {
		d.signature, last = body, end
	}
	switch {
	case h.isGroup && d.signature == line:
		p.found = append(p.found, declaration{line: p.docLine, doc: doc})
	case h.isGroup:
		d.name = strings.Fields(strings.TrimPrefix(d.signature, line))[0]
		d.isPublic = isExported(d.name)
		p.found = append(p.found, d)
	case h.name != "" && h.keyword != "impl":
		p.found = append(p.found, d)
	}
	return last
}

// shortBody returns a type with its members, if they are few and have no comments: an enum says little without them.
func (p *bracesParser) shortBody(first, last int) (body string, end int, ok bool) {
	const maxLines, maxBytes = 12, 400
	if opening := strings.TrimSpace(p.lines[last]); !strings.HasSuffix(opening, "{") && !strings.HasSuffix(opening, "(") {
		return "", 0, false
	}
	indent := indentOf(p.lines[first])
	for end = last + 1; end < min(len(p.lines), first+maxLines); end++ {
		line := strings.TrimSpace(p.lines[end])
		if strings.HasPrefix(line, "/") {
			break
		}
		if line != "" && indentOf(p.lines[end]) <= indent {
			body = strings.Join(dedent(p.lines[first:end+1]), "\n")
			return body, end, len(body) <= maxBytes && strings.ContainsAny(line[:1], "})")
		}
	}
	return "", 0, false
}

func (p *bracesParser) isPublic(h head, outer scope, doc string) bool {
	if plain.ContainsAny(doc, "@internal", "@private", "@api private", "@license") {
		return false
	}
	switch p.language {
	case golang:
		return outer.isPublic && (h.isGroup || isExported(h.name))
	case rust:
		isDocumentedMacro := h.keyword == "macro_rules" && doc != ""
		return h.isPub || h.keyword == "impl" || isDocumentedMacro || outer.isOpen && outer.isPublic
	}
	isHidden := h.isPrivate || strings.HasPrefix(h.name, "_")
	return !isHidden && (doc != "" || p.language == declarations)
}

// isExported reports whether each part of a Go name, such as Server.Shutdown, starts with a capital.
func isExported(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if first, _ := utf8.DecodeRuneInString(part); !unicode.IsUpper(first) {
			return false
		}
	}
	return true
}
