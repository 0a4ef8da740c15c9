package scaffold

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/templates"
)

// wantedBlock is the text that one file should hold between the markers.
type wantedBlock struct {
	name, body string
	full       bool // the instructions themselves, not a way to them
}

// wantedBlocks lists the full instructions first: where two names lead to one file, the first counts.
func (d *draft) wantedBlocks(w wanted) []wantedBlock {
	if len(w.hosts) == 0 {
		return nil
	}
	settings := templates.Settings{LessonsFile: w.LessonsFile, PlanFile: w.PlanFile, Planner: w.Planner}
	instructions := func(name string) wantedBlock {
		template := host.CursorRules
		if name == host.WindsurfRules {
			template = host.WindsurfRules
		}
		body := settings.Render(template)
		if w.Skills {
			body += "\n" + templates.File("skills.md")
		}
		return wantedBlock{name, body, true}
	}
	var blocks []wantedBlock
	if !w.shared {
		for _, h := range w.hosts {
			blocks = append(blocks, instructions(h.Rules))
			settings.RulesFiles = append(settings.RulesFiles, h.Rules)
		}
		return append(blocks, wantedBlock{name: host.Agents, body: settings.Render("pointer.md")})
	}
	return append([]wantedBlock{instructions(host.Agents)}, d.bridges(w)...)
}

// bridges are the blocks that send hosts to AGENTS.md from their own files.
func (d *draft) bridges(w wanted) []wantedBlock {
	usersOwn := func(name string) bool {
		return name == w.LessonsFile || name == w.PlanFile || words(d.usersText(w, name)) != ""
	}
	// The user may have made the file a link to AGENTS.md, or an import of it.
	leadsToAgents := func(name string) bool {
		f, _ := d.open(name)
		agents, _ := d.open(host.Agents)
		return f == agents || slices.Contains(host.Imported(name, d.usersText(w, name)), host.Agents)
	}
	var blocks []wantedBlock
	for _, h := range w.hosts {
		name := h.Bridge(d.root, w.hosts, usersOwn)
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
func (d *draft) usersText(w wanted, name string) string {
	f, ok := d.existing(name)
	if !ok {
		return ""
	}
	rest, doc := *f, f.parse()
	rest.text = doc.Text[:doc.Block.Start] + doc.Text[doc.Block.End:]
	all := func(string) bool { return true }
	if name == w.lessonsFrom && name != w.LessonsFile {
		lessons.cut(&rest, all)
	}
	if name == w.planFrom && name != w.PlanFile {
		plan.cut(&rest, all)
	}
	return rest.text
}

// writeRules gives each rules file its block, and takes the block out of those that no chosen host needs.
func (d *draft) writeRules(w wanted) error {
	var written []*file
	for _, b := range d.wantedBlocks(w) {
		f, err := d.open(b.name)
		if err != nil {
			return err
		}
		if slices.Contains(written, f) {
			continue
		}
		written = append(written, f)
		added, err := d.putBlock(f, newBlock(w.version, b.body))
		if err != nil {
			return err
		}
		// Where lessons have a home of their own, an empty section elsewhere would only mislead.
		if added && b.full && w.LessonsFile == w.usualLessonsFile() {
			lessons.ensure(f)
		}
	}
	for _, h := range host.All() {
		for _, name := range append([]string{h.Rules}, h.Bridges...) {
			f, ok := d.existing(name)
			if !ok || slices.Contains(written, f) {
				continue
			}
			removed, err := d.removeBlock(f)
			if err != nil {
				return err
			}
			if removed {
				lessons.dropEmpty(f)
				plan.dropEmpty(f)
			}
		}
	}
	return nil
}

// The scripts of devin.cursorrules that our tools replace.
var pythonTools = []string{"web_scraper.py", "search_engine.py", "llm_api.py", "screenshot_utils", "plan_exec_llm.py", "from llm_api import", "from tools.llm_api import"}

func (d *draft) notePythonTools(w wanted) {
	const shown = 8
	for _, f := range d.memoryFiles(w.ProjectConfig) {
		var numbers []string
		for line := range f.parse().Lines() {
			if slices.ContainsFunc(pythonTools, func(tool string) bool { return strings.Contains(line.Text, tool) }) {
				numbers = append(numbers, strconv.Itoa(line.Number))
			}
		}
		if len(numbers) > shown {
			numbers = append(numbers[:shown], "...")
		}
		if len(numbers) > 0 {
			d.notef("%s still calls the old Python tools (line %s). Delete those instructions, which compete with the new ones.",
				f.name, strings.Join(numbers, ", "))
		}
	}
}

// Where people keep lessons in a file that holds nothing else.
var ownLessonFiles = []string{"LESSONS.md", "tasks/lessons.md", ".cursor/rules/lessons.mdc"}

// offerLessonFiles speaks only at the first init, since keeping such a file apart is a fair choice.
func (d *draft) offerLessonFiles(w wanted) {
	if len(w.stored.Hosts) > 0 {
		return
	}
	for _, usual := range ownLessonFiles {
		name := d.sectionName(usual)
		if name != w.LessonsFile && safefile.Taken(filepath.Join(d.root, name)) {
			d.notef("%s is not read. To keep the lessons there, run `devinify init --lessons-file %[1]s`.", name)
		}
	}
}
