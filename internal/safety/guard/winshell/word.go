package winshell

import "strings"

const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:?"

func (p *parser) escape() string {
	if p.Cmd {
		return "^"
	}
	return "`"
}

func (p *parser) word() Word {
	start := p.rest
	word := Word{Quoted: p.nextIs(`"`) || !p.Cmd && p.nextIs("'")}
	for {
		word.Items = append(word.Items, p.item())
		afterItem := p.rest
		if !p.Cmd {
			p.takeWhile(" \t")
		}
		if !p.take(",") {
			p.rest = afterItem
			break
		}
		if !p.Cmd {
			p.takeWhile(" \t\r\n")
		}
	}
	word.Source = start[:len(start)-len(p.rest)]
	return word
}

func (p *parser) atItemEnd() bool {
	return p.rest == "" || p.atEnd() || p.nextIs(p.spaces()) || p.nextIs(",<>")
}

func (p *parser) item() string {
	var text strings.Builder
	if !p.Cmd {
		text.WriteString(p.powerShellStart())
	}
	for !p.atItemEnd() {
		if p.Cmd {
			text.WriteString(p.cmdPart(text.Len() == 0))
		} else {
			text.WriteString(p.powerShellPart())
			if p.nextIs("<>") {
				p.fail("a word touches < or >, which may or may not redirect. Put a space there")
			}
			if strings.HasPrefix(p.rest, "`\n") || strings.HasPrefix(p.rest, "`\r") {
				p.fail("a word touches the backtick that ends its line. Put a space there")
			}
		}
	}
	return text.String()
}

// powerShellStart reads what has a meaning only at the start of a word.
func (p *parser) powerShellStart() string {
	switch {
	case p.take("@'"):
		return p.takeUntil("\n'@")
	case p.take(`@"`):
		return p.expandable("\n\"@")
	case p.take("--%"):
		p.fail("after --% the line is read by other rules")
	case p.nextIs(`'"`):
		text := p.powerShellPart()
		if !p.atItemEnd() {
			p.fail("text follows a closing quote")
		}
		return text
	case p.nextIs("@"):
		// @name stands for more arguments, but an npm package's @scope/name is plain text.
		if after := strings.TrimLeft(p.rest[1:], nameBytes+"-."); !strings.HasPrefix(after, "/") {
			p.take("@")
			return p.Unknown
		}
	}
	return ""
}

func (p *parser) powerShellPart() string {
	switch {
	case p.take("'"):
		parts := []string{p.takeUntil("'")}
		for p.take("'") {
			parts = append(parts, p.takeUntil("'"))
		}
		return strings.Join(parts, "'")
	case p.take(`"`):
		parts := []string{p.expandable(`"`)}
		for p.take(`"`) {
			parts = append(parts, p.expandable(`"`))
		}
		return strings.Join(parts, `"`)
	case p.nextIs("({"):
		return p.group()
	}
	return p.expandablePart()
}

// expandable reads the rest of a string in which variables count.
func (p *parser) expandable(end string) string {
	var text strings.Builder
	for p.rest != "" && !strings.HasPrefix(p.rest, end) {
		text.WriteString(p.expandablePart())
	}
	p.takeUntil(end)
	return text.String()
}

func (p *parser) expandablePart() string {
	switch {
	case p.take("`n"):
		return "\n"
	case p.take("`t"):
		return "\t"
	case p.take("`u{"):
		p.takeUntil("}")
		return p.Unknown
	case p.take("`"):
	case p.take("${"):
		name := p.takeUntil("}")
		if strings.Trim(name, nameBytes) != "" || strings.ContainsAny(name, `\/.`) {
			p.fail("a variable's name may be a file")
		}
		return p.Variable(name)
	case p.take("$"):
		if p.nextIs("(") {
			return p.group()
		}
		if name := p.takeWhile(nameBytes); name != "" {
			return p.Variable(name)
		}
		return "$"
	}
	return p.takeByte()
}

func (p *parser) takeByte() string {
	first := p.rest[:min(len(p.rest), 1)]
	p.rest = p.rest[len(first):]
	return first
}

func (p *parser) cmdPart(atStart bool) string {
	switch {
	case p.take("^"):
		return p.takeByte()
	case p.take(`"`):
		var text strings.Builder
		for p.rest != "" && !p.nextIs("\"\n") {
			text.WriteString(p.cmdVariableOrByte())
		}
		p.take(`"`)
		return text.String()
	case atStart && p.nextIs("("):
		return p.group()
	}
	return p.cmdVariableOrByte()
}

// cmdVariableOrByte reads %NAME%, or else one byte.
func (p *parser) cmdVariableOrByte() string {
	first := p.takeByte()
	if first != "%" {
		return first
	}
	name, rest, closed := strings.Cut(p.rest, "%")
	if !closed || name == "" || strings.ContainsAny(name, " \t\n\"&|<>") {
		return first
	}
	p.rest = rest
	name, _, edited := strings.Cut(name, ":")
	if edited {
		return p.Unknown + p.Variable("env:"+name)
	}
	return p.Variable("env:" + name)
}

func (p *parser) group() string {
	start := p.rest
	closer := byte(')')
	if p.takeByte() == "{" {
		closer = '}'
	}
	if p.depth == maxDepth {
		p.fail("brackets are nested too deeply")
		p.rest = ""
		return p.Unknown
	}
	p.depth++
	commands := p.commands(closer)
	p.depth--
	p.groups = append(p.groups, Group{Source: start[:len(start)-len(p.rest)], Commands: commands})
	return p.Unknown
}
