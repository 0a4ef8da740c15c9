package content

import (
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// markCopies finds the second copy of a block, which a page keeps for another size
// of screen or for a carousel's loop. A text may well say one thing in two places,
// so a copy must repeat its heading too, or several paragraphs, or follow its original.
func (page *features) markCopies() {
	if page.root.code > 0 || page.simple {
		return
	}
	type tally struct {
		lines         int
		isNew, echoes bool
	}
	tallies := make([]tally, len(page.boxes))
	seen := map[uint64]bool{}
	var previous uint64
	for i := range page.lines {
		if ln := &page.lines[i]; ln.keptOwn {
			tallies[ln.index] = tally{lines: 1, isNew: !seen[ln.hash], echoes: ln.hash == previous}
			seen[ln.hash], previous = true, ln.hash
		}
	}
	for i := len(page.boxes) - 1; i > 0; i-- {
		parent := &tallies[page.boxes[i].parent.index]
		parent.lines += tallies[i].lines
		parent.isNew = parent.isNew || tallies[i].isNew
		parent.echoes = parent.echoes || tallies[i].echoes
	}
	for i := 1; i < len(page.boxes); i++ {
		b, t := &page.boxes[i], tallies[i]
		if t.isNew && !b.is("table, dl") {
			continue
		}
		isBlockOfText := t.lines > 1 && (b.total.prose > 0 || b.headings > 0) && !b.is("ul, ol")
		b.isCopy = !t.isNew && b.kept >= dom.MinProse && (isBlockOfText || t.echoes)
		i = b.end - 1
	}
}
