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

// Choices are what the user asked for this time. A zero field keeps the remembered choice.
type Choices struct {
	Hosts                 []string
	LessonsFile, PlanFile string

	LocalPlan, NoHooks, MCP, Guard, AutoApprove, Skills, Devcontainer, Planner *bool
}

// wanted is the state that a project should be in. The zero value is a project without devinify.
type wanted struct {
	config.ProjectConfig
	hosts   []host.Host
	shared  bool // the instructions are in AGENTS.md alone
	skills  []Skill
	version string
	stored  config.ProjectConfig // the choices of the last init

	lessonsFrom, planFrom string // where the sections are now
}

// decide lays the choices over the remembered ones, and fills in the defaults.
func (d *draft) decide(project *config.Project, opts Options) (wanted, error) {
	stored, err := project.Config()
	if err != nil {
		return wanted{}, err
	}
	w := wanted{ProjectConfig: stored, version: opts.Version, stored: stored}
	w.applySwitches(opts.Choices)
	if err := w.chooseHosts(project, opts.Hosts); err != nil {
		return w, err
	}
	w.shared = host.SharesRules(d.root, w.hosts)
	if w.Skills {
		w.skills = opts.SkillTexts()
	}

	search := stored
	search.PlanFile = cmp.Or(stored.PlanFile, d.sectionName(memory.Scratchpad))
	files, _ := memory.ReadFiles(project, search)
	w.lessonsFrom, w.LessonsFile = w.lessonsHome(files)
	planChoices := config.ProjectConfig{Hosts: w.Hosts, PlanFile: stored.PlanFile}
	if w.shared {
		planChoices.Hosts = nil // no host's own file is the plan's default then
	}
	w.planFrom = d.sectionName(memory.PlanFile(planChoices, files))
	w.LessonsFile, err = sectionFile(project, "--lessons-file", cmp.Or(opts.LessonsFile, w.LessonsFile))
	if err != nil {
		return w, err
	}
	w.PlanFile, err = sectionFile(project, "--plan-file", cmp.Or(opts.PlanFile, w.planFrom))
	if err != nil {
		return w, err
	}
	w.LessonsFile, w.PlanFile = d.sectionName(w.LessonsFile), d.sectionName(w.PlanFile)
	unchanged := stored.LocalPlan && w.PlanFile == stored.PlanFile && w.LessonsFile == stored.LessonsFile
	if w.LocalPlan && !unchanged {
		err = d.makePlanLocal(&w, opts.PlanFile != "", files)
	}
	return w, err
}

func (w *wanted) applySwitches(choices Choices) {
	for setting, chosen := range map[*bool]*bool{
		&w.LocalPlan: choices.LocalPlan, &w.NoHooks: choices.NoHooks, &w.MCP: choices.MCP, &w.Skills: choices.Skills,
		&w.GuardHook: choices.Guard, &w.AutoApprove: choices.AutoApprove, &w.Devcontainer: choices.Devcontainer, &w.Planner: choices.Planner,
	} {
		if chosen != nil {
			*setting = *chosen
		}
	}
	// Approving takes the guard, so turning that off ends both.
	if choices.Guard != nil && !*choices.Guard {
		w.AutoApprove = false
	}
}

// hookEvents are the hooks that a host should have.
func (w wanted) hookEvents(h host.Host) []host.HookEvent {
	if !slices.Contains(w.Hosts, h.Name) {
		return nil
	}
	return h.Hooks.Registered(!w.NoHooks, w.GuardHook || w.AutoApprove)
}

func (w wanted) usualLessonsFile() string {
	if w.shared {
		return host.Agents
	}
	return w.hosts[0].Rules
}

func (w *wanted) chooseHosts(project *config.Project, names []string) (err error) {
	switch {
	case len(names) > 0:
		w.hosts, err = host.Select(names)
		if err != nil {
			return fault.Usage("%w", err)
		}
	case len(w.Hosts) > 0:
		w.hosts, err = host.Select(w.Hosts)
		if err != nil {
			return fmt.Errorf("%s: %w", configFile, err)
		}
	default:
		w.hosts = host.Default(project.Root)
	}
	w.Hosts = nil
	for _, h := range w.hosts {
		w.Hosts = append(w.Hosts, h.Name)
	}
	return nil
}

// lessonsHome says where the lessons are, and where they belong if the user names no file.
func (w *wanted) lessonsHome(files []*memory.File) (from, to string) {
	usual := w.usualLessonsFile()
	from = w.stored.LessonsFile
	if from != "" {
		// When a host is dropped its rules file goes, and the lessons move on.
		before, _ := host.Select(w.stored.Hosts)
		owns := func(h host.Host) bool { return h.Rules == from && from != host.Agents }
		if slices.ContainsFunc(before, owns) && !slices.ContainsFunc(w.hosts, owns) {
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
func sectionFile(project *config.Project, flag, name string) (string, error) {
	clean := filepath.Clean(name)
	if relative, err := filepath.Rel(project.Root, clean); err == nil {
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
	return clean, nil
}

// markdownName keeps Markdown out of files that other programs parse or run.
func markdownName(name string) bool {
	name = strings.ToLower(path.Base(name))
	return strings.HasSuffix(name, "rules") || !strings.Contains(name, ".") && !strings.HasSuffix(name, "file") ||
		slices.Contains([]string{".md", ".mdc", ".mdx", ".markdown", ".txt"}, path.Ext(name))
}

// makePlanLocal finds the plan a file that git can ignore: one that is not tracked, and holds nothing to share.
func (d *draft) makePlanLocal(w *wanted, named bool, files []*memory.File) error {
	candidates := []string{w.PlanFile, d.sectionName(memory.Scratchpad), localScratchpad}
	if named {
		candidates = candidates[:1]
	}
	for _, name := range candidates {
		shared := name == w.LessonsFile || slices.Contains(host.RulesFiles(), name) ||
			slices.ContainsFunc(files, func(f *memory.File) bool { return f.Is(name) && len(f.Lessons) > 0 })
		if !shared && !d.tracked(name) {
			w.PlanFile = name
			return nil
		}
	}
	return fault.Usage("--local-plan cannot keep %s out of git, which tracks it or needs its rules or lessons: choose another --plan-file", w.PlanFile)
}
