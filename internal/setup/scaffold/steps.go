package scaffold

import (
	"slices"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/templates"
)

const (
	envExample = ".env.example"

	stateIgnore     = config.StateDirName + "/" + gitignore
	stateIgnoreText = "# Earlier lessons and plans, local to this checkout.\n/history/\n"
)

// install edits the draft into the wanted state.
func (d *draft) install(w wanted) error {
	container := d.removeDevcontainer
	if w.Devcontainer {
		container = d.addDevcontainer
	}
	for _, step := range []func() error{
		func() error { return d.writeRules(w) },
		func() error { return d.placeSection(lessons, w.lessonsFrom, w.LessonsFile) },
		func() error { return d.placeSection(plan, w.planFrom, w.PlanFile) },
		func() error { return d.writeHooks(w) },
		func() error { return d.writeSkills(w) },
		func() error { return d.writeGitFiles(w) },
		func() error { return d.writeServers(w) },
		func() error { return d.addWhole(envExample, templates.File("env.example")) },
		container,
		func() error { return d.addWhole(stateIgnore, stateIgnoreText) },
		func() error { return d.rememberChoices(w.ProjectConfig) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	d.notePythonTools(w)
	d.offerLessonFiles(w)
	return nil
}

// uninstall edits the draft into a project without devinify.
func (d *draft) uninstall(stored config.ProjectConfig, record *receipt) error {
	for _, step := range []func() error{
		func() error { return d.writeRules(wanted{}) },
		func() error { return d.writeHooks(wanted{}) },
		func() error { return d.writeSkills(wanted{}) },
		func() error { return d.clearGitFiles(record) },
		func() error { return d.writeServers(wanted{stored: stored}) },
		d.removeDevcontainer,
		func() error { return d.rememberChoices(config.ProjectConfig{}) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	d.removeWhole(stateIgnore, stateIgnoreText)
	if len(stored.Hosts) == 0 {
		return nil
	}
	d.removeWhole(envExample, templates.File("env.example"))
	if f, ok := d.existing(stored.LessonsFile); ok && f.parse().Flaw == nil {
		lessons.dropEmpty(f)
	}
	if f, ok := d.existing(stored.PlanFile); ok && f.parse().Flaw == nil {
		plan.dropEmpty(f)
	}
	return nil
}

// writeHooks brings every host's hook file in line, those of hosts that are not chosen included.
func (d *draft) writeHooks(w wanted) error {
	for _, h := range host.All() {
		register := d.registerHooks
		switch h.Hooks.Layout {
		case host.Plugin:
			register = d.writePlugin
		case host.Scripts:
			register = d.writeScripts
		}
		for _, name := range h.HookFiles(d.root) {
			if err := register(name, h, w.hookEvents(h)); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeServers takes a server out only where init was asked for one, since people also register it by hand.
func (d *draft) writeServers(w wanted) error {
	for _, h := range host.All() {
		needed := usesMCPFile(w.ProjectConfig, h.MCP.File)
		switch {
		case h.MCP.File == "":
			if w.MCP && slices.Contains(w.Hosts, h.Name) {
				d.notef("%s takes MCP servers only from your own settings: add the command `devinify mcp` there.", h.Title)
			}
		case needed || usesMCPFile(w.stored, h.MCP.File):
			if err := d.registerServer(h.MCPFile(d.root), h.MCP.Shape, needed); err != nil {
				return err
			}
		}
	}
	return nil
}

// usesMCPFile goes by file, because hosts can share one.
func usesMCPFile(choices config.ProjectConfig, name string) bool {
	hosts, _ := host.Select(choices.Hosts)
	return choices.MCP && slices.ContainsFunc(hosts, func(h host.Host) bool { return h.MCP.File == name })
}
