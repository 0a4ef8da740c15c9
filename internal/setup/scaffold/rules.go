package scaffold

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/templates"
)

// Skill is an Agent Skill. Some hosts show a model only its name, so that says when to use it.
type Skill struct{ Name, Description, Body string }

func skillFile(folder, name string) string { return path.Join(folder, "devinify-"+name, "SKILL.md") }

const onlyFrontMatter = `^--- name: devinify-\S+ description: "[^"]*" ---$`

// wantedBlock is the text that one file should hold between the markers.
type wantedBlock struct {
	name, body  string
	full        bool   // the instructions themselves, not a way to them
	frontMatter string // what the file begins with if it is new
}

// writeBlocks gives each rules file and skill its block, and takes the block out of those that no chosen host needs.
func (d *draft) writeBlocks() {
	var written []*file
	for _, b := range append(d.rulesBlocks(), d.skillBlocks()...) {
		f := d.need(b.name)
		if slices.Contains(written, f) {
			continue
		}
		written = append(written, f)
		if !f.exists {
			f.set(b.frontMatter)
		}
		// Where lessons have a home of their own, an empty section elsewhere would only mislead.
		if added := d.putBlock(f, b.body); added && b.full && d.LessonsFile == d.usualLessonsFile() {
			lessons.ensure(f)
		}
	}
	for _, h := range host.All() {
		skills := d.glob(skillFile(d.throughTextLinks(h.Skills), "*"))
		for _, name := range slices.Concat([]string{h.Rules}, h.Bridges, skills) {
			f := d.existing(name)
			if slices.Contains(written, f) || !d.removeBlock(f) {
				continue
			}
			lessons.dropEmpty(f)
			plan.dropEmpty(f)
			if regexp.MustCompile(onlyFrontMatter).MatchString(words(f.text)) {
				f.shrink("")
			}
		}
	}
}

// rulesBlocks lists the full instructions first: where two names lead to one file, the first counts.
func (d *draft) rulesBlocks() (blocks []wantedBlock) {
	settings := templates.Settings{LessonsFile: d.LessonsFile, PlanFile: d.PlanFile, Planner: d.Planner}
	instructions := func(name, template string) wantedBlock {
		body := settings.Render(template)
		if d.Skills {
			body += "\n" + templates.File("skills.md")
		}
		return wantedBlock{name: name, body: body, full: true}
	}
	switch {
	case len(d.hosts) == 0:
		return nil
	case d.shared:
		return append([]wantedBlock{instructions(host.Agents, host.CursorRules)}, d.bridges()...)
	}
	for _, h := range d.hosts {
		blocks = append(blocks, instructions(h.Rules, h.Rules))
		settings.RulesFiles = append(settings.RulesFiles, h.Rules)
	}
	return append(blocks, wantedBlock{name: host.Agents, body: settings.Render("pointer.md")})
}

// bridges are the blocks that send hosts to AGENTS.md from their own files.
func (d *draft) bridges() (blocks []wantedBlock) {
	usersOwn := func(name string) bool {
		return name == d.LessonsFile || name == d.PlanFile || words(d.usersText(name)) != ""
	}
	// The user may have made the file a link to AGENTS.md, or an import of it.
	leadsToAgents := func(name string) bool {
		f, _ := d.open(name)
		return f == d.need(host.Agents) || slices.Contains(host.Imported(name, d.usersText(name)), host.Agents)
	}
	for _, h := range d.hosts {
		name := h.Bridge(d.root, d.hosts, usersOwn)
		if name == "" || h.Imports && slices.ContainsFunc(h.Bridges, leadsToAgents) {
			continue
		}
		body := templates.File("bridge.md")
		if h.Imports {
			body = "@" + strings.Repeat("../", strings.Count(name, "/")) + host.Agents + "\n\n" + body
		}
		blocks = append(blocks, wantedBlock{name: name, body: body})
	}
	return blocks
}

// usersText is what a file will hold outside our block, once sections have moved out of it.
func (d *draft) usersText(name string) string {
	rest := d.outsideBlock(name)
	if name == d.lessonsFrom && name != d.LessonsFile {
		lessons.cut(rest, anySection)
	}
	if name == d.planFrom && name != d.PlanFile {
		plan.cut(rest, anySection)
	}
	return rest.text
}

// outsideBlock returns a copy of a file without our block.
func (d *draft) outsideBlock(name string) *file {
	rest := *d.existing(name)
	doc := rest.parse()
	rest.text = doc.Text[:doc.Block.Start] + doc.Text[doc.Block.End:]
	return &rest
}

func (d *draft) skillBlocks() (blocks []wantedBlock) {
	for _, h := range d.hosts {
		for _, skill := range d.skills {
			frontMatter := fmt.Sprintf("---\nname: devinify-%s\ndescription: %q\n---\n", skill.Name, skill.Description)
			blocks = append(blocks, wantedBlock{name: skillFile(h.Skills, skill.Name), body: skill.Body, frontMatter: frontMatter})
		}
	}
	return blocks
}
