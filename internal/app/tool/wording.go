package tool

import (
	"errors"
	"strings"
	"sync"
)

// notes collects what a command would say on stderr, which a model would never see.
type notes struct {
	mu   sync.Mutex
	text string
}

func (n *notes) add(note string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.text += "[" + note + "]\n"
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
