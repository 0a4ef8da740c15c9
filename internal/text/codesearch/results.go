package codesearch

import (
	"fmt"
	"iter"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
)

// Passage is some lines of one file.
type Passage struct {
	Path      string // from the project's root, with slashes
	FirstLine int    // from 1
	Lines     []string
}

// Results are the passages that fit the budget.
type Results struct {
	Passages []Passage

	files, skipped int
	more           bool // good passages were left out
}

const (
	maxPerFile = 3
	notesChars = 200 // room kept for the closing notes
)

// fill reads the best candidates again, since a scan keeps no text, until the budget is spent.
func (r *Results) fill(root *os.Root, project *config.Project, ranked iter.Seq[*candidate], budget int) {
	var files reader
	left, shown := budget-notesChars, map[*file]int{}
	for c := range ranked {
		if shown[c.file] == maxPerFile && r.files > maxPerFile {
			r.more = true
			continue
		}
		text, err := files.read(root, c.file.path)
		if err != nil || len(text) != c.file.size {
			continue // it changed under us
		}
		p := c.passage(text, project)
		for len(r.Passages) == 0 && len(p.Lines) > 0 && p.size() > left {
			p.shorten()
		}
		left -= p.size()
		if left < 0 || len(p.Lines) == 0 {
			r.more = true
			break
		}
		r.Passages = append(r.Passages, p)
		shown[c.file]++
	}
}

func (c *candidate) passage(text string, project *config.Project) Passage {
	body := text[c.start:c.end]
	// Only a very long line is cut. The cut could run through a key, which would then escape masking.
	const keyCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	if c.start > 0 && text[c.start-1] != '\n' {
		body = "…" + strings.TrimLeft(body, keyCharacters)
	}
	if c.end < len(text) && text[c.end-1] != '\n' {
		body = strings.TrimRight(body, keyCharacters) + "…"
	}
	p := Passage{Path: c.file.path, FirstLine: 1 + strings.Count(text[:c.start], "\n")}
	for line := range strings.Lines(strings.TrimRight(project.Redact(body), "\r\n")) {
		// The clone frees the line from the reader's buffer.
		p.Lines = append(p.Lines, strings.Clone(plain.Printable(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\r", ""))))
	}
	return p
}

// shorten drops the last line, or half of the only one.
func (p *Passage) shorten() {
	if only := []rune(p.Lines[0]); len(p.Lines) == 1 && len(only) > 2 {
		p.Lines[0] = string(only[:len(only)/2]) + "…"
		return
	}
	p.Lines = p.Lines[:len(p.Lines)-1]
}

func (p Passage) size() int { return utf8.RuneCountInString(p.text()) }

func (p Passage) text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "=== %s:%d-%d ===\n", strings.ReplaceAll(plain.Printable(p.Path), "\n", " "), p.FirstLine, p.FirstLine+len(p.Lines)-1)
	for i, line := range p.Lines {
		fmt.Fprintf(&text, "%d\t%s\n", p.FirstLine+i, line)
	}
	return text.String() + "\n"
}

// Text renders the passages, each under its path and with line numbers, and says what was left out.
func (r *Results) Text() string {
	var text strings.Builder
	for _, p := range r.Passages {
		text.WriteString(p.text())
	}
	if r.more {
		text.WriteString("[More passages match. To see others, add words or search one folder.]\n")
	} else if len(r.Passages) == 0 {
		fmt.Fprintf(&text, "Nothing matches. Files searched: %d.\n", r.files)
	}
	if r.skipped > 0 {
		fmt.Fprintf(&text, "[Files not searched, being unreadable or over %d MiB: %d.]\n", maxFileBytes>>20, r.skipped)
	}
	return strings.TrimRight(text.String(), "\n") + "\n"
}
