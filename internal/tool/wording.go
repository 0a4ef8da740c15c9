package tool

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

// The capabilities word their advice for the command line. These are the flags that are also arguments.
var flagNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|\s)--(max-chars|max-results|wait-for|offset|query|outline|links|selector|full|render|` +
		`read|limit|include|depth|site|region|output|format|prompt|schema|provider|model|user)\b`)
})

// argumentNames respells the flags that a message names as the tools' arguments.
func argumentNames(message string) string {
	message = strings.Replace(message, "replace it with --overwrite", "ask the user to delete it", 1)
	return flagNames().ReplaceAllStringFunc(message, func(flag string) string {
		return strings.NewReplacer("--", "", "-", "_").Replace(flag)
	})
}

func asArguments(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(argumentNames(err.Error()))
}

// notes collects what a command would say on stderr, which a model would never see.
type notes struct {
	mu   sync.Mutex
	text string
}

func (n *notes) add(note string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.text += "[" + argumentNames(note) + "]\n"
}

func (n *notes) String() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.text
}

func bullets(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return heading + "\n- " + strings.Join(items, "\n- ")
}

func joinParagraphs(paragraphs []string) string {
	var kept []string
	for _, paragraph := range paragraphs {
		if paragraph != "" {
			kept = append(kept, paragraph)
		}
	}
	return strings.Join(kept, "\n\n")
}

func blank(texts ...string) bool { return strings.TrimSpace(strings.Join(texts, "")) == "" }

func errEmpty(argument string) error { return errors.New(argument + " is empty") }
