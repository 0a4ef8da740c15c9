package memory

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/fault"
)

// MaxTextBytes limits one lesson, goal, step or note.
const MaxTextBytes = 64 << 10

// accept tidies text that is to be stored, and refuses what must not be. what names it in errors.
func (s *Store) accept(what, text string) (string, error) {
	text, err := tidy(what, text)
	if err != nil {
		return "", err
	}
	for _, secret := range s.project.Secrets() {
		if strings.Contains(text, secret.Value) {
			return "", fmt.Errorf("the %s holds the value of %s, a secret that would be committed and sent to models: write the variable's name instead", what, secret.Name)
		}
	}
	return text, nil
}

func tidy(what, text string) (string, error) {
	if len(text) > MaxTextBytes {
		return "", fault.Usage("the %s is longer than the 64 KiB limit: put the detail in a file, and name that file", what)
	}
	if !utf8.ValidString(text) {
		return "", fault.Usage("the %s is not UTF-8 text: save it as UTF-8", what)
	}
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t', r == '\uFEFF':
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.So) }) {
		return "", fault.Usage("the %s has no words", what)
	}
	return strings.TrimSpace(text), nil
}

// asItem makes accepted text fit to follow a bullet. It drops a bullet that the
// text came with, escapes a first line that the bullet would turn into a rule,
// and closes a fence that would take in what follows.
func asItem(text string) string {
	lines := strings.Split(text, "\n")
	if strings.HasPrefix(text, "- ") && !strings.Contains(text, "\n- ") {
		for i, line := range lines {
			lines[i] = dedent(line, 2)
		}
		lines[0] = strings.TrimSpace(lines[0][2:])
	}
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	text = strings.TrimSpace(strings.Join(lines, "\n"))
	if first, _, _ := strings.Cut(text, "\n"); isRule("- "+first) || isRule("* "+first) {
		text = `\` + text
	}
	if closer := parseText(bulleted("- ", text)).openFence; closer != "" {
		text += "\n" + closer
	}
	return text
}

// gist is the start of a text, on one line.
func gist(text string) string {
	const width = 160
	if letters := []rune(unwrap(text)); len(letters) > width {
		return string(letters[:width]) + "…"
	}
	return unwrap(text)
}
