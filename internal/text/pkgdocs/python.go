package pkgdocs

import "strings"

// parsePython finds a module's docstring, its classes and functions, and the attributes that are documented or annotated.
func parsePython(lines []string) []declaration {
	var found []declaration
	var scopes []scope
	var comments []string // Sphinx's "#:" lines, which document the attribute below
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if comment, ok := strings.CutPrefix(line, "#:"); ok {
			comments = append(comments, strings.TrimSpace(comment))
		}
		if line == "" || line[0] == '#' {
			continue
		}
		if text, last, ok := longString(lines, i); ok {
			if len(found) == 0 && indentOf(lines[i]) == 0 && startsString(line) {
				found = append(found, declaration{line: i, doc: text})
			}
			i = last
			continue
		}
		indent := indentOf(lines[i])
		for len(scopes) > 0 && scopes[len(scopes)-1].indent >= indent {
			scopes = scopes[:len(scopes)-1]
		}
		outer := scope{hasMembers: true, isPublic: true}
		if len(scopes) > 0 {
			outer = scopes[len(scopes)-1]
		}
		d := declaration{line: i, doc: strings.Join(comments, "\n")}
		comments = nil
		keyword, name := pythonHead(line)
		if name == "" || !outer.hasMembers && d.doc == "" {
			continue
		}
		d.signature, i = joinBracketed(lines, i)
		if text, last, ok := docstringAfter(lines, i); ok {
			d.doc, i = text, last
		}
		isSpecial := name == "__init__" || strings.HasSuffix(name, "__") && d.doc != ""
		isField := outer.name != "" && strings.HasPrefix(line, name+":")
		isAPI := keyword != "" || d.doc != "" || isField
		d.name = strings.TrimPrefix(outer.name+"."+name, ".")
		d.isPublic = isAPI && (name[0] != '_' || isSpecial)
		switch keyword {
		case "class":
			scopes = append(scopes, scope{indent: indent, name: name, hasMembers: true})
		case "def":
			scopes = append(scopes, scope{indent: indent, name: outer.name})
		}
		found = append(found, d)
	}
	return found
}

// pythonHead returns what a line defines or assigns to. An assignment has no keyword.
func pythonHead(line string) (keyword, name string) {
	word, rest := cutName(strings.TrimPrefix(line, "async "))
	if word == "def" || word == "class" {
		name, _ = cutName(strings.TrimSpace(rest))
		return word, name
	}
	if strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, " = ") {
		return "", strings.TrimPrefix(word, "self.")
	}
	return "", ""
}

// withoutTitles joins a docstring's lines so that none reads as a top-level heading, which would part it from its name.
func withoutTitles(lines []string) string {
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "# "):
			lines[i] = " " + line
		case line != "" && strings.Trim(line, "=") == "":
			lines[i] = strings.Repeat("-", len(line))
		}
	}
	return strings.Join(lines, "\n")
}

func startsString(line string) bool {
	line = strings.TrimLeft(line, " \trRuU")
	return strings.HasPrefix(line, `"""`) || strings.HasPrefix(line, "'''")
}

func docstringAfter(lines []string, line int) (text string, last int, ok bool) {
	for line++; line < len(lines); line++ {
		if startsString(lines[line]) {
			return longString(lines, line)
		}
		if strings.TrimSpace(lines[line]) != "" {
			break
		}
	}
	return "", 0, false
}

// longString returns the text and the last line of a string in triple quotes that starts on line first.
func longString(lines []string, first int) (text string, last int, ok bool) {
	for _, quotes := range []string{`"""`, "'''"} {
		before, rest, found := strings.Cut(lines[first], quotes)
		if !found || strings.ContainsAny(before, `"'#`) || strings.Contains(before, "def ") {
			continue
		}
		if only, _, closed := strings.Cut(rest, quotes); closed {
			return strings.TrimSpace(only), first, true
		}
		var inner []string
		for last = first + 1; last < len(lines); last++ {
			line, _, closed := strings.Cut(lines[last], quotes)
			inner = append(inner, line)
			if closed {
				break
			}
		}
		return strings.TrimSpace(rest + "\n" + withoutTitles(dedent(inner))), last, true
	}
	return "", 0, false
}
