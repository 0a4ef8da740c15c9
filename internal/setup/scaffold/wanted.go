package scaffold

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/memory"
)

// Where a local plan goes if git already tracks scratchpad.md.
const localScratchpad = "scratchpad.local.md"

// wanted is the state that a project should be in. The zero value is a project without devinify.
type wanted struct {
	config.ProjectConfig
	hosts   []host.Host
	shared  bool // the instructions are in AGENTS.md alone
	skills  []Skill
	version string

	lessonsFrom, planFrom string // where the sections are now
}

// decide lays the choices over the remembered ones, and fills in the defaults.
func (d *draft) decide(opts Options) (err error) {
	d.wanted = wanted{ProjectConfig: d.stored, version: opts.Version}
	for key, on := range opts.Switches {
		*switches(&d.ProjectConfig)[key] = on
	}
	// Approving takes the guard, so turning that off ends both.
	if on, chosen := opts.Switches["guard_hook"]; chosen && !on {
		d.AutoApprove = false
	}
	if err := d.chooseHosts(opts.Hosts); err != nil {
		return err
	}
	d.shared = host.SharesRules(d.root, d.hosts)
	if d.Skills {
		d.skills = opts.SkillTexts()
	}

	search := d.stored
	search.PlanFile = cmp.Or(search.PlanFile, d.sectionName(memory.Scratchpad))
	files, _ := memory.ReadFiles(d.project, search)
	d.lessonsFrom, d.LessonsFile = d.lessonsHome(files)
	planChoices := config.ProjectConfig{Hosts: d.Hosts, PlanFile: d.stored.PlanFile}
	if d.shared {
		planChoices.Hosts = nil // no host's own file is the plan's default then
	}
	d.planFrom = d.sectionName(memory.PlanFile(planChoices, files))
	d.LessonsFile, err = d.sectionFile("--lessons-file", cmp.Or(opts.LessonsFile, d.LessonsFile))
	if err != nil {
		return err
	}
	d.PlanFile, err = d.sectionFile("--plan-file", cmp.Or(opts.PlanFile, d.planFrom))
	unchanged := d.stored.LocalPlan && d.PlanFile == d.stored.PlanFile && d.LessonsFile == d.stored.LessonsFile
	if err != nil || !d.LocalPlan || unchanged {
		return err
	}
	return d.makePlanLocal(opts.PlanFile != "", files)
}

func (w *wanted) guarded() bool { return w.GuardHook || w.AutoApprove }

// hookEvents are the hooks that a host should have.
func (w *wanted) hookEvents(h host.Host) []host.HookEvent {
	if !slices.Contains(w.Hosts, h.Name) {
		return nil
	}
	return h.Hooks.Registered(!w.NoHooks, w.guarded())
}

// hookEvent finds one of them by the host's name for it, in any case.
func (w *wanted) hookEvent(h host.Host, name string) (host.HookEvent, bool) {
	for _, event := range w.hookEvents(h) {
		if strings.EqualFold(event.Name, name) {
			return event, true
		}
	}
	return host.HookEvent{}, false
}

func (w *wanted) usualLessonsFile() string {
	if w.shared {
		return host.Agents
	}
	return w.hosts[0].Rules
}

func (d *draft) chooseHosts(names []string) (err error) {
	if len(names) > 0 {
		if d.hosts, err = host.Select(names); err != nil {
			return fault.Usage("%w", err)
		}
	} else if d.hosts, err = host.Select(d.Hosts); err != nil {
		return fmt.Errorf("%s: %w", configFile, err)
	}
	if len(d.hosts) == 0 {
		d.hosts = host.Default(d.root)
	}
	d.Hosts = nil
	for _, h := range d.hosts {
		d.Hosts = append(d.Hosts, h.Name)
	}
	return nil
}

// lessonsHome says where the lessons are, and where they belong if the user names no file.
func (d *draft) lessonsHome(files []*memory.File) (from, to string) {
	usual := d.usualLessonsFile()
	from = d.stored.LessonsFile
	if from != "" {
		// When a host is dropped its rules file goes, and the lessons move on.
		before, _ := host.Select(d.stored.Hosts)
		owns := func(h host.Host) bool { return h.Rules == from && from != host.Agents }
		if slices.ContainsFunc(before, owns) && !slices.ContainsFunc(d.hosts, owns) {
			return from, usual
		}
		return from, from
	}
	files = slices.DeleteFunc(slices.Clone(files), func(f *memory.File) bool { return len(f.Lessons) == 0 })
	if len(files) == 0 || slices.ContainsFunc(files, func(f *memory.File) bool { return f.Is(usual) }) {
		return usual, usual
	}
	return files[0].Name, files[0].Name
}

// sectionFile checks a name for the lessons or plan file, and returns it from the project's root.
func (d *draft) sectionFile(flag, name string) (string, error) {
	clean := filepath.Clean(name)
	if relative, err := filepath.Rel(d.project.Root, clean); err == nil {
		clean = relative
	}
	clean = filepath.ToSlash(clean)
	switch {
	case !filepath.IsLocal(clean) || clean == ".":
		return "", fault.Usage("%s %s: name a file inside the project", flag, name)
	case strings.ContainsFunc(clean, func(r rune) bool { return !unicode.IsPrint(r) || r == '`' || r == '\\' }):
		return "", fault.Usage("%s %q: the rules cannot quote this name", flag, name)
	case !markdownName(clean) || strings.HasPrefix(clean, config.HistoryDir+"/"):
		return "", fault.Usage("%s %s: name a rules file, or a text file such as notes.md", flag, name)
	}
	return d.sectionName(clean), nil
}

// markdownName keeps Markdown out of files that other programs parse or run.
func markdownName(name string) bool {
	name = strings.ToLower(path.Base(name))
	return strings.HasSuffix(name, "rules") || !strings.Contains(name, ".") && !strings.HasSuffix(name, "file") ||
		slices.Contains([]string{".md", ".mdc", ".mdx", ".markdown", ".txt"}, path.Ext(name))
}

// makePlanLocal finds the plan a file that git can ignore: one that is not tracked, and holds nothing to share.
func (d *draft) makePlanLocal(named bool, files []*memory.File) error {
	candidates := []string{d.PlanFile, d.sectionName(memory.Scratchpad), localScratchpad}
	if named {
		candidates = candidates[:1]
	}
	for _, name := range candidates {
		shared := name == d.LessonsFile || slices.Contains(host.RulesFiles(), name) ||
			slices.ContainsFunc(files, func(f *memory.File) bool { return f.Is(name) && len(f.Lessons) > 0 })
		if !shared && !d.tracked(name) {
			d.PlanFile = name
			return nil
		}
	}
	return fault.Usage("--local-plan cannot keep %s out of git, which tracks it or needs its rules or lessons: "+
		"choose another --plan-file", d.PlanFile)
}
