package scaffold

import (
	"fmt"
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
	plan    = sectionKind{"the plan", memory.Scratchpad, func(doc *document.Document) []document.Section { return doc.PlanSections() }}
)

// ensure adds an empty section to a file that has none.
func (k sectionKind) ensure(f *file) {
	doc, empty := f.parse(), templates.File(k.template)
	switch {
	case len(k.in(doc)) > 0, k.fillsWithoutHeading(f):
	case strings.EqualFold(path.Base(f.name), k.template) && words(f.text) != "" && doc.Block.Empty() && len(doc.Lessons)+len(doc.Plan) == 0:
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
	k.cut(f, func(text string) bool { return words(text) == words(templates.File(k.template)) })
}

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
func (d *draft) placeSection(k sectionKind, from, to string) error {
	home, err := d.open(to)
	if err != nil {
		return err
	}
	if _, err := home.sound(); err != nil {
		return err
	}
	d.noteIfUnreadable(from)
	if source, ok := d.existing(from); ok && source != home {
		if err := d.moveSection(k, source, home); err != nil {
			return err
		}
	}
	k.ensure(home)
	return nil
}

func (d *draft) moveSection(k sectionKind, source, home *file) error {
	if _, err := source.sound(); err != nil {
		return err
	}
	if k.fillsWithoutHeading(source) {
		return d.moveWholeFile(k, source, home)
	}
	doc := source.parse()
	if len(k.in(doc)) == 0 {
		return nil
	}
	d.notef("Moving %s from %s to %s.", k.what, source.name, home.name)
	k.dropEmpty(source)
	text := strings.Join(k.cut(source, func(string) bool { return true }), "\n")
	if text == "" {
		return nil
	}
	source.gave, home.took = true, true
	k.dropEmpty(home)
	target := home.parse()
	if k.fillsWithoutHeading(home) {
		target = home.parseByName()
	}
	// A run that was killed may have brought the section here, and not yet taken it from there.
	var arrived []string
	for _, section := range k.in(target) {
		arrived = append(arrived, target.Slice(section.Span))
	}
	if strings.HasSuffix(words(strings.Join(arrived, "\n")), words(text)) {
		return nil
	}
	if k.what == lessons.what && len(target.Lessons) > 0 {
		merged, err := target.AddLessons(doc.ReadLessons())
		if err != nil {
			return fmt.Errorf("%s: %w", home.name, err)
		}
		home.set(merged.Text)
		// Merging carries the lessons, but not the comments and subheadings around them.
		d.saved = append(d.saved, savedText{source.name, "the Lessons section as it stood", text})
		return nil
	}
	home.set(appendPart(home.text, text))
	if len(k.in(home.parse())) == 0 {
		return fmt.Errorf("%s: a code fence that never closes would hide %s: close it", home.name, k.what)
	}
	return nil
}

// moveWholeFile is moveSection for a source with no heading, whose own headings would end a section elsewhere.
func (d *draft) moveWholeFile(k sectionKind, source, home *file) error {
	moved := file{name: home.name, content: source.content}
	switch {
	case (words(home.text) == "" || home.text == source.text) && k.fillsWithoutHeading(&moved):
		d.notef("Moving %s from %s to %s.", k.what, source.name, home.name)
		home.set(source.text)
		source.shrink("")
		source.gave, home.took = true, true
		return nil
	case k.what == plan.what:
		return fmt.Errorf("%s has no Scratchpad heading, so its plan can move only to a new file of its own: name one, or add the heading", source.name)
	}
	k.ensure(home)
	merged, err := home.parseByName().AddLessons(source.parseByName().ReadLessons())
	if err != nil {
		return fmt.Errorf("%s: %w", home.name, err)
	}
	home.set(merged.Text)
	d.notef("Copying the lessons from %s, which is no longer read, to %s.", source.name, home.name)
	return nil
}

// memoryFiles opens, each once, the existing files whose sections count.
func (d *draft) memoryFiles(cfg config.ProjectConfig) []*file {
	var files []*file
	for _, name := range memory.Files(cfg) {
		if f, ok := d.existing(name); ok && !slices.Contains(files, f) {
			files = append(files, f)
		}
	}
	return files
}
