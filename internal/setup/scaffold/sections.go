package scaffold

import (
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/templates"
)

// sectionKind is Lessons or Scratchpad.
type sectionKind struct {
	what     string
	template string
	in       func(*document.Document) []document.Section
}

var (
	lessons = sectionKind{"the lessons", "lessons.md", func(doc *document.Document) []document.Section { return doc.Lessons }}
	plan    = sectionKind{"the plan", memory.Scratchpad, (*document.Document).PlanSections}
)

// ensure adds an empty section to a file that has none.
func (k sectionKind) ensure(f *file) {
	doc, empty := f.parse(), templates.File(k.template)
	onlyNotes := words(f.text) != "" && doc.Block.Empty() && len(doc.Lessons)+len(doc.Plan) == 0
	switch {
	case len(k.in(doc)) > 0, k.fillsWithoutHeading(f):
	case onlyNotes && strings.EqualFold(path.Base(f.name), k.template):
		// Notes in a scratchpad.md with no heading and no steps are the section's text.
		heading, _, _ := strings.Cut(empty, "\n")
		f.set(prependPart(f.text, heading+"\n"))
	default:
		f.set(appendPart(f.text, empty))
	}
}

// fillsWithoutHeading reports whether the file is the section as a whole, as a LESSONS.md or a scratchpad with steps can be.
func (k sectionKind) fillsWithoutHeading(f *file) bool {
	return words(f.text) != "" && len(k.in(f.parse())) == 0 && len(k.in(f.parseByName())) > 0
}

// parseByName reads the file as the commands will, which is not by its headings alone.
func (f *file) parseByName() *document.Document { return memory.Parse(f.name, []byte(f.text)) }

// dropEmpty takes out the sections that are still as ensure made them.
func (k sectionKind) dropEmpty(f *file) {
	if f.parse().Flaw == nil {
		k.cut(f, func(text string) bool { return words(text) == words(templates.File(k.template)) })
	}
}

func anySection(string) bool { return true }

// cut takes the chosen sections out of a file, and returns their texts with LF line ends.
func (k sectionKind) cut(f *file, chosen func(text string) bool) []string {
	doc := f.parse()
	var texts []string
	for _, section := range slices.Backward(k.in(doc)) {
		text := strings.TrimRight(doc.Slice(section.Span), " \t\r\n")
		if !chosen(text) {
			continue
		}
		texts = append(texts, strings.ReplaceAll(text, "\r\n", "\n")+"\n")
		// The cut below this one may have taken this section's last line end, so that is looked for anew.
		f.shrink(cutPart(f.text, section.Start, min(endOfLine(f.text, section.Start+len(text)), section.End)))
	}
	slices.Reverse(texts)
	return texts
}

// placeSection makes the file named to the section's home, and moves there what the file named from holds.
func (d *draft) placeSection(k sectionKind, from, to string) {
	home, source := d.need(to), d.existing(from)
	d.parseForEdit(home)
	d.noteIfUnreadable(from)
	if source != home {
		d.moveSection(k, source, home)
	}
	k.ensure(home)
}

func (d *draft) moveSection(k sectionKind, source, home *file) {
	doc := d.parseForEdit(source)
	if k.fillsWithoutHeading(source) {
		d.moveWholeFile(k, source, home)
		return
	}
	if len(k.in(doc)) == 0 {
		return
	}
	d.noteMove(k, source, home)
	k.dropEmpty(source)
	text := strings.Join(k.cut(source, anySection), "\n")
	if text == "" {
		return
	}
	k.dropEmpty(home)
	target := home.parse()
	if k.fillsWithoutHeading(home) {
		target = home.parseByName()
	}
	var arrived []string
	for _, section := range k.in(target) {
		arrived = append(arrived, target.Slice(section.Span))
	}
	switch {
	case strings.HasSuffix(words(strings.Join(arrived, "\n")), words(text)):
		// A run that was killed has brought the section here, and not yet taken it from there.
	case k.what == lessons.what && len(target.Lessons) > 0:
		d.mergeLessons(home, target, doc)
		// Merging carries the lessons, but not the comments and subheadings around them.
		d.saved = append(d.saved, savedText{source.name, "the Lessons section as it stood", text})
	default:
		home.set(appendPart(home.text, text))
		if len(k.in(home.parse())) == 0 {
			d.failf("%s: a code fence that never closes would hide %s: close it", home.name, k.what)
		}
	}
}

// moveWholeFile is moveSection for a source with no heading, whose own headings would end a section elsewhere.
func (d *draft) moveWholeFile(k sectionKind, source, home *file) {
	moved := file{name: home.name, content: source.content}
	switch {
	case (words(home.text) == "" || home.text == source.text) && k.fillsWithoutHeading(&moved):
		d.noteMove(k, source, home)
		home.set(source.text)
		source.shrink("")
	case k.what == plan.what:
		d.failf("%s has no Scratchpad heading, so its plan can move only to a new file of its own: name one, or add the heading",
			source.name)
	default:
		k.ensure(home)
		d.mergeLessons(home, home.parseByName(), source.parseByName())
		d.notef("Copying the lessons from %s, which is no longer read, to %s.", source.name, home.name)
	}
}

func (d *draft) noteMove(k sectionKind, source, home *file) {
	d.notef("Moving %s from %s to %s.", k.what, source.name, home.name)
	source.turn = sourceTurn
}

func (d *draft) mergeLessons(home *file, target, source *document.Document) {
	merged, err := target.AddLessons(source.ReadLessons())
	if err != nil {
		d.failf("%s: %w", home.name, err)
		return
	}
	home.set(merged.Text)
}

// memoryFiles opens, each once, the existing files whose sections count.
func (d *draft) memoryFiles(cfg config.ProjectConfig) (files []*file) {
	for _, name := range memory.Files(cfg) {
		if f := d.existing(name); f.exists && !slices.Contains(files, f) {
			files = append(files, f)
		}
	}
	return files
}
