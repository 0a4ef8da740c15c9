package scaffold

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/devinify/devinify/internal/memory/document"
)

// block is the part of a Markdown file that is devinify's. Its first line names
// the version that wrote it and a hash of the text, which reveals a user's edit
// in any clone.
type block struct{ version, sum, body string }

func newBlock(version, body string) block { return block{version, sumOf(body), body} }

// sumOf ignores spacing, so that a formatter's work does not count as an edit.
func sumOf(body string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(words(body)))) }

func (b block) String() string {
	return fmt.Sprintf("%s version=%s sum=%s (devinify init rewrites this block: put your own text outside it) -->\n\n%s\n%s\n",
		document.BeginMarker, b.version, b.sum, b.body, document.EndMarker)
}

func readBlock(doc *document.Document) block {
	marker, body, _ := strings.Cut(doc.Slice(doc.Block), "-->")
	b := block{body: body[:strings.LastIndex(body, document.EndMarker)]}
	for word := range strings.FieldsSeq(marker) {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "version":
			b.version = value
		case "sum":
			b.sum = value
		}
	}
	return b
}

func (b block) edited() bool { return b.sum != sumOf(b.body) && words(b.body) != "" }

func (f *file) parse() *document.Document { return document.Parse([]byte(f.text)) }

// sound is parse for a file that is about to be written to.
func (f *file) sound() (*document.Document, error) {
	doc := f.parse()
	if doc.Flaw != nil {
		return nil, fmt.Errorf("%s, %w", f.name, doc.Flaw)
	}
	return doc, nil
}

// putBlock gives the file this block, and reports whether it had none before.
func (d *draft) putBlock(f *file, wanted block) (added bool, err error) {
	doc, err := f.sound()
	if err != nil {
		return false, err
	}
	if f.utf16 != nil {
		d.notef("%s is UTF-16, which most hosts cannot read: save it as UTF-8.", f.name)
	}
	if doc.Block.Empty() {
		return true, addBlock(f, doc, wanted)
	}
	switch old := readBlock(doc); {
	case semver.Compare("v"+old.version, "v"+wanted.version) > 0:
		d.notef("%s: left the instructions alone, because a newer devinify (%s) wrote them. This is %s.", f.name, old.version, wanted.version)
	case words(old.body) != words(wanted.body):
		d.rescue(f, old)
		text := inStyleOf(f.text, wanted.String())
		if !strings.HasSuffix(doc.Slice(doc.Block), "\n") {
			text = trimNewline(text)
		}
		f.set(doc.Replace(doc.Block, text).Text)
	}
	return false, nil
}

// addBlock puts the block last, or first where the file has sections, which
// people add to at the end, or an open code fence, which would swallow it.
func addBlock(f *file, doc *document.Document, b block) error {
	places := []string{appendPart(f.text, b.String()), prependPart(f.text, b.String())}
	if len(doc.Lessons)+len(doc.Plan) > 0 {
		places[0], places[1] = places[1], places[0]
	}
	for _, text := range places {
		if placed := document.Parse([]byte(text)); placed.Flaw == nil && !placed.Block.Empty() {
			f.set(text)
			return nil
		}
	}
	return fmt.Errorf("%s: a code fence or comment that never closes would hide the instructions: close it", f.name)
}

// removeBlock reports whether the file had a block.
func (d *draft) removeBlock(f *file) (removed bool, err error) {
	if !strings.Contains(f.text, "<!-- devinify:") {
		return false, nil
	}
	doc, err := f.sound()
	if err != nil || doc.Block.Empty() {
		return false, err
	}
	d.rescue(f, readBlock(doc))
	f.shrink(cutPart(f.text, doc.Block.Start, doc.Block.End))
	return true, nil
}

func (d *draft) rescue(f *file, old block) {
	if old.edited() {
		d.saved = append(d.saved, savedText{f.name, "the text that was edited between devinify's markers", old.body})
	}
}
