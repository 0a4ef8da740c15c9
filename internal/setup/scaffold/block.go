package scaffold

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
)

// The block is the part of a Markdown file that is devinify's. Its first line names the
// version that wrote it and a sum of its body, which reveals a user's edit in any clone.
const blockFormat = document.BeginMarker +
	" version=%s sum=%s (devinify init rewrites this block: put your own text outside it) -->\n\n%s\n" +
	document.EndMarker + "\n"

var blockParts = plain.Pattern(`(?s)devinify:begin(?: version=(\S+))?(?: sum=(\w+))?.*?-->(.*)<!--`)

// sumOf ignores spacing, so that a formatter's work does not count as an edit.
func sumOf(body string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(words(body)))) }

func readBlock(doc *document.Document) (version, sum, body string) {
	parts := append(blockParts().FindStringSubmatch(doc.Slice(doc.Block)), "", "", "", "")
	return parts[1], parts[2], parts[3]
}

func (f *file) parse() *document.Document { return document.Parse([]byte(f.text)) }

// parseForEdit fails the draft if the file has conflict markers, or broken markers of ours.
func (d *draft) parseForEdit(f *file) *document.Document {
	doc := f.parse()
	switch {
	case doc.Flaw == nil:
	case strings.Count(f.text, document.BeginMarker) > 1:
		d.failf("%s, %w\nA merge has left devinify's instructions there twice. Delete both copies, from the devinify:begin lines "+
			"to the last devinify:end and with any conflict markers among them. Then `devinify init` writes them anew", f.name, doc.Flaw)
	default:
		d.failf("%s, %w", f.name, doc.Flaw)
	}
	return doc
}

// putBlock gives the file a block with this body, and reports whether it had none before.
func (d *draft) putBlock(f *file, body string) (added bool) {
	doc := d.parseForEdit(f)
	if f.utf16 != nil {
		d.notef("%s is UTF-16, which most hosts cannot read: save it as UTF-8.", f.name)
	}
	block := fmt.Sprintf(blockFormat, d.version, sumOf(body), body)
	switch version, _, old := readBlock(doc); {
	case doc.Block.Empty():
		d.addBlock(f, doc, block)
		return true
	case semver.Compare("v"+version, "v"+d.version) > 0:
		d.notef("%s: left the instructions alone, because a newer devinify (%s) wrote them. This is %s.", f.name, version, d.version)
	case words(old) != words(body):
		d.saveIfEdited(f, doc)
		block = inStyleOf(f.text, block)
		if !strings.HasSuffix(doc.Slice(doc.Block), "\n") {
			block = trimNewline(block)
		}
		f.set(doc.Replace(doc.Block, block).Text)
	}
	return false
}

// addBlock puts the block last, or first where the file has sections, which
// people add to at the end, or an open code fence, which would swallow it.
func (d *draft) addBlock(f *file, doc *document.Document, block string) {
	places := []string{appendPart(f.text, block), prependPart(f.text, block)}
	if len(doc.Lessons)+len(doc.Plan) > 0 {
		slices.Reverse(places)
	}
	for _, text := range places {
		if placed := document.Parse([]byte(text)); placed.Flaw == nil && !placed.Block.Empty() {
			f.set(text)
			return
		}
	}
	d.failf("%s: a code fence or comment that never closes would hide the instructions: close it", f.name)
}

// removeBlock reports whether the file had a block.
func (d *draft) removeBlock(f *file) (removed bool) {
	if !strings.Contains(f.text, "<!-- devinify:") {
		return false
	}
	doc := d.parseForEdit(f)
	if !doc.Block.Empty() {
		d.saveIfEdited(f, doc)
		f.shrink(cutPart(f.text, doc.Block.Start, doc.Block.End))
	}
	return !doc.Block.Empty()
}

func (d *draft) saveIfEdited(f *file, doc *document.Document) {
	if _, sum, body := readBlock(doc); sum != sumOf(body) && words(body) != "" {
		d.saved = append(d.saved, savedText{f.name, "the text that was edited between devinify's markers", body})
	}
}
