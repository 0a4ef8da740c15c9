package scaffold

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/templates"
)

// sectionKind is Lessons or Scratchpad.
type sectionKind struct {
	what     string
	template string
	in       func(*memory.Document) []memory.Section
}

var (
	lessons = sectionKind{"the lessons", "lessons.md", func(doc *memory.Document) []memory.Section { return doc.Lessons }}
	plan    = sectionKind{"the plan", memory.Scratchpad, func(doc *memory.Document) []memory.Section { return doc.Plan }}
)

// ensure adds an empty section to a file that has none.
func (k sectionKind) ensure(f *file) {
	doc, empty := f.parse(), templates.File(k.template)
	switch {
	case len(k.in(doc)) > 0:
	case strings.EqualFold(path.Base(f.name), k.template) && words(f.text) != "" && doc.Block.Empty() && len(doc.Lessons)+len(doc.Plan) == 0:
		// What stands in a scratchpad.md or lessons.md with no heading is the section's text.
		heading, _, _ := strings.Cut(empty, "\n")
		f.set(prependPart(f.text, heading+"\n"))
	default:
		f.set(appendPart(f.text, empty))
	}
}

// dropEmpty takes out the sections that are still as ensure made them.
func (k sectionKind) dropEmpty(f *file) {
	doc := f.parse()
	for _, section := range slices.Backward(k.in(doc)) {
		if words(doc.Slice(section.Span)) == words(templates.File(k.template)) {
			f.shrink(cutSection(f.text, section))
		}
	}
}

func cutSection(text string, section memory.Section) string {
	// The blank lines that end a section belong to cutPart.
	content := strings.TrimRight(text[section.Start:section.End], " \t\r\n")
	return cutPart(text, section.Start, min(endOfLine(text, section.Start+len(content)), section.End))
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
	k.dropEmpty(source)
	doc := source.parse()
	var parts []string
	for _, section := range slices.Backward(k.in(doc)) {
		part := strings.ReplaceAll(strings.TrimRight(doc.Slice(section.Span), " \t\r\n"), "\r\n", "\n") + "\n"
		parts = slices.Insert(parts, 0, part)
		source.shrink(cutSection(source.text, section))
	}
	if len(parts) == 0 {
		return nil
	}
	text := strings.Join(parts, "\n")
	source.gave, home.took = true, true
	d.notef("Moved %s from %s to %s.", k.what, source.name, home.name)

	k.dropEmpty(home)
	if target := home.parse(); k.what == lessons.what && len(target.Lessons) > 0 {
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

const (
	gitignore        = ".gitignore"
	localPlanComment = "# devinify init --local-plan\n"
)

// ignorePlan keeps the named file out of git, or with no name takes our lines out of .gitignore.
func (d *draft) ignorePlan(name string) error {
	f, err := d.openIf(gitignore, name != "")
	if f == nil {
		return err
	}
	escaped := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`).Replace(name)
	lines := localPlanComment + "/" + escaped + "\n"
	if _, _, found := findLines(f.text, lines); found {
		return nil
	}
	if start, end, found := findLines(f.text, localPlanComment); found {
		if strings.HasPrefix(f.text[end:], "/") {
			end = endOfLine(f.text, end)
		}
		f.shrink(cutPart(f.text, start, end))
	}
	if name != "" {
		f.set(appendPart(f.text, lines))
	}
	return nil
}
