package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Parse returns the entry that the clause describes by itself.
func (c Clause) Parse() (*Entry, error) {
	entry := &Entry{Pure: c.pure}
	if err := entry.parse(c.Body); err != nil {
		return nil, fmt.Errorf("the clause for %s %s: %w", c.Programs, c.Subcommands, err)
	}
	return entry, nil
}

// parsePending parses the entry's clauses, which most subcommands never need.
// A test parses them all, so a failure here means a broken build, and asks.
func (e *Entry) parsePending() {
	for _, body := range e.unparsed {
		if err := e.parse(body); err != nil {
			e.Outcome = Outcome{Reason: "broken-policy"}
			break
		}
	}
	e.unparsed = nil
}

func (e *Entry) parse(body string) error {
	var p parser
	var operands []Param
	variadic := -1
	for token := range strings.FieldsSeq(body) {
		kind, reason, _ := strings.Cut(token, ":")
		switch {
		case token[0] == '-':
			e.Flags = append(e.Flags, p.flag(token))
		case token[0] == '+':
			p.option(e, token[1:])
		case token[0] == '@':
			e.Prints = p.output(token[1:])
		case kind == "ask" || kind == "deny":
			e.Outcome = Outcome{Reason: p.reason(reason), Denies: kind == "deny"}
		default:
			role, repeats := strings.CutSuffix(token, "...")
			if repeats {
				variadic = len(operands)
			}
			operands = append(operands, p.param(role))
		}
	}
	if variadic < 0 {
		variadic = len(operands) - 1
	}
	if len(operands) > 0 {
		e.Operands, e.Variadic = operands, variadic
	}
	return p.err
}

// A parser reads the tokens of a clause, and keeps the first error.
type parser struct{ err error }

func (p *parser) unknown(kind, name string) {
	if p.err == nil {
		p.err = fmt.Errorf("unknown %s %q", kind, name)
	}
}

// position finds a name in one of the tables of names.
func (p *parser) position(kind string, names []string, name string) int {
	i := slices.Index(names, name)
	if i < 0 {
		p.unknown(kind, name)
		return 0
	}
	return i
}

func (p *parser) param(text string) Param {
	name, detail, _ := strings.Cut(text, ":")
	role := Role(p.position("role", roleNames[:], name))
	if role == If || role == Unless || role == Refuse {
		p.reason(detail)
	}
	return Param{Role: role, Detail: detail}
}

func (p *parser) output(name string) Output {
	return Output(p.position("kind of output", outputNames[:], name))
}

func (p *parser) reason(name string) string {
	if Reason(name) == "" {
		p.unknown("reason", name)
	}
	return name
}

func (p *parser) option(e *Entry, text string) {
	name, value, _ := strings.Cut(text, "=")
	switch name {
	case "stdin":
		e.Stdin = p.param(value)
	case "default":
		e.Default = value
	case "alone":
		e.Alone = p.reason(value)
	default:
		e.traits |= 1 << p.position("trait", traitNames[:], name)
	}
}

func (p *parser) flag(token string) Flag {
	names, signs := cutAtSign(token)
	f := Flag{Names: strings.Split(names, "|")}
	for signs != "" {
		sign := signs[0]
		var value string
		value, signs = cutAtSign(signs[1:])
		switch sign {
		case '=', '?':
			f.Value = p.param(value)
			f.Attached = sign == '?'
		case '!':
			f.Outcome = Outcome{Reason: p.reason(value)}
		case '~':
			f.Waives = true
		case '^':
			f.First = true
		case '$':
			f.Last = true
		case '>':
			f.Recasts = p.param(value)
		case '@':
			f.Prints = p.output(value)
		}
	}
	return f
}

func cutAtSign(text string) (before, rest string) {
	if i := strings.IndexAny(text, "=?!~^$>@"); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}
