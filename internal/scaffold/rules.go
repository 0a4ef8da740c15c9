package scaffold

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/host"
	"github.com/devinify/devinify/templates"
)

// wantedBlock is the text that one file should hold between the markers.
type wantedBlock struct {
	name, body string
	full       bool // the instructions themselves, not a way to them
}

// wantedBlocks lists the full instructions first: where two names lead to one file, the first counts.
func (w wanted) wantedBlocks() []wantedBlock {
	settings := templates.Settings{LessonsFile: w.LessonsFile, PlanFile: w.PlanFile, Planner: w.Planner}
	var blocks []wantedBlock
	for _, h := range w.hosts {
		template := host.CursorRules
		if h.Rules == host.WindsurfRules {
			template = host.WindsurfRules
		}
		blocks = append(blocks, wantedBlock{h.Rules, settings.Render(template), true})
		settings.RulesFiles = append(settings.RulesFiles, h.Rules)
	}
	if len(blocks) > 0 {
		blocks = append(blocks, wantedBlock{name: host.Agents, body: settings.Render("pointer.md")})
	}
	for _, h := range w.hosts {
		if h.Importer != "" {
			blocks = append(blocks, wantedBlock{name: h.Importer, body: "@" + h.Rules + "\n"})
		}
	}
	return blocks
}

// writeRules gives each rules file its block, and takes the block out of those that no chosen host needs.
func (d *draft) writeRules(w wanted) error {
	var written []*file
	for _, b := range w.wantedBlocks() {
		f, err := d.open(b.name)
		if err != nil {
			return err
		}
		if slices.Contains(written, f) || importsByHand(f, b.body) {
			continue
		}
		written = append(written, f)
		added, err := d.putBlock(f, newBlock(w.version, b.body))
		if err != nil {
			return err
		}
		// Where lessons have a home of their own, an empty section elsewhere would only mislead.
		if added && b.full && w.LessonsFile == w.hosts[0].Rules {
			lessons.ensure(f)
		}
	}
	for _, h := range host.All() {
		for _, name := range []string{h.Rules, cmp.Or(h.Importer, h.Rules)} {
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

// importsByHand reports whether body is an import that the user's own text has already.
func importsByHand(f *file, body string) bool {
	imported, isImport := strings.CutPrefix(strings.TrimSpace(body), "@")
	if !isImport {
		return false
	}
	doc := f.parse()
	return slices.Contains(host.Imported(doc.Text[:doc.Block.Start]+doc.Text[doc.Block.End:]), path.Clean(imported))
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
