package memory

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/secret"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/text/passage"
)

// MaxTextBytes limits one lesson, goal, step or note.
const MaxTextBytes = 64 << 10

// accept tidies prose that is to be stored, and refuses what must not be. what names it in errors.
func (s *Store) accept(what, text string) (string, error) {
	text, err := s.tidy(what, text)
	if err != nil {
		return "", err
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.So) }) {
		return "", fault.Usage("the %s has no words", what)
	}
	return text, nil
}

// acceptCode is accept for a command or a pattern.
func (s *Store) acceptCode(what, text string) (string, error) {
	text, err := s.tidy(what, text)
	if err != nil {
		return "", err
	}
	if strings.Contains(text, "\n") {
		return "", fault.Usage("the %s must be one line: join commands with &&, or put them in a script", what)
	}
	return text, nil
}

func (s *Store) tidy(what, text string) (string, error) {
	if len(text) > MaxTextBytes {
		return "", fault.Usage("the %s is longer than the 64 KiB limit: put the detail in a file, and name that file", what)
	}
	if !utf8.ValidString(text) {
		return "", fault.Usage("the %s is not UTF-8 text: save it as UTF-8", what)
	}
	text = strings.Map(withoutControls, strings.ReplaceAll(text, "\r\n", "\n"))
	const why = "that would be committed and sent to models: write a variable's name instead"
	for _, known := range s.project.Secrets() {
		if strings.Contains(text, known.Value) {
			return "", fmt.Errorf("the %s holds the value of %s, a secret %s", what, known.Name, why)
		}
	}
	if kind, found := secret.InText(text); found {
		return "", fmt.Errorf("the %s holds %s, a secret %s", what, kind, why)
	}
	return strings.TrimSpace(text), nil
}

func withoutControls(r rune) rune {
	switch {
	case r == '\r':
		return '\n'
	case r == '\n', r == '\t':
		return r
	case unicode.IsControl(r), r == '\uFEFF':
		return -1
	}
	return r
}

// gist is the start of a text, on one line.
func gist(text string) string { return plain.Shorten(document.Unwrap(text), 160) }

// Two texts that share this much of their words probably say the same, or the opposite.
const nearRepeat = 0.6

// mostSimilar returns which of texts is nearly repeated by text, or -1.
func mostSimilar(text string, texts []string) int {
	const candidates = 12
	matches := passage.Rank(text, texts)
	best, bestScore := -1, 0.0
	for _, match := range matches[:min(len(matches), candidates)] {
		if score := passage.Similarity(text, texts[match.Index]); score >= nearRepeat && score > bestScore {
			best, bestScore = match.Index, score
		}
	}
	return best
}
