package scaffold

import (
	"slices"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/host"
	"github.com/devinify/devinify/templates"
)

const envExample = ".env.example"

// install edits the draft into the wanted state.
func (d *draft) install(w wanted) error {
	ignored := ""
	if w.LocalPlan {
		ignored = w.PlanFile
	}
	container := d.removeDevcontainer
	if w.Devcontainer {
		container = d.addDevcontainer
	}
	for _, step := range []func() error{
		func() error { return d.writeRules(w) },
		func() error { return d.placeSection(lessons, w.lessonsFrom, w.LessonsFile) },
		func() error { return d.placeSection(plan, w.planFrom, w.PlanFile) },
		func() error { return d.ignorePlan(ignored) },
		func() error { return d.register(w) },
		func() error { return d.addWhole(envExample, templates.File("env.example")) },
		container,
		func() error { return d.rememberChoices(w.ProjectConfig) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	d.notePythonTools(w)
	return nil
}

// uninstall edits the draft into a project without devinify.
func (d *draft) uninstall(stored config.ProjectConfig) error {
	for _, step := range []func() error{
		func() error { return d.writeRules(wanted{}) },
		func() error { return d.ignorePlan("") },
		func() error { return d.register(wanted{}) },
		d.removeDevcontainer,
		func() error { return d.rememberChoices(config.ProjectConfig{}) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	if len(stored.Hosts) == 0 {
		return nil
	}
	d.removeWhole(envExample, templates.File("env.example"))
	for kind, name := range map[*sectionKind]string{&lessons: stored.LessonsFile, &plan: stored.PlanFile} {
		if f, ok := d.existing(name); ok && !f.restored && f.parse().Flaw == nil {
			kind.dropEmpty(f)
		}
	}
	return nil
}

// register brings every host's hook and MCP files in line, those of hosts that are not chosen included.
func (d *draft) register(w wanted) error {
	for _, h := range host.All() {
		chosen := slices.Contains(w.Hosts, h.Name)
		if h.Hooks.File != "" {
			err := d.registerHooks(h, func(event host.Event) bool {
				return chosen && (event == host.Shell && w.GuardHook || event != host.Shell && !w.NoHooks)
			})
			if err != nil {
				return err
			}
		} else if chosen && w.GuardHook {
			d.notef("%s has no hook for shell commands, so the guard does not cover it.", h.Title)
		}
		if h.MCP.File != "" {
			// Hosts can share a file.
			needed := w.MCP && slices.ContainsFunc(w.hosts, func(other host.Host) bool { return other.MCP.File == h.MCP.File })
			if err := d.registerServer(h.MCPFile(d.root), h.MCP.Shape, needed); err != nil {
				return err
			}
		} else if chosen && w.MCP {
			d.notef("%s takes MCP servers only from your own settings: add the command `devinify mcp` there.", h.Title)
		}
	}
	return nil
}
