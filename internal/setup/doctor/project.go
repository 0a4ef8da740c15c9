package doctor

import (
	"context"
	"strings"

	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/safety/guard"
	"github.com/devinify/devinify/internal/setup/scaffold"
)

func (c *checkup) setUp(ctx context.Context) {
	c.topic = "Project"
	cfg, err := c.project.Config()
	if c.failed(Problem, err) {
		return
	}
	if len(cfg.Hosts) == 0 {
		c.found(Problem, c.project.Root+" is not set up", runInit+" there")
		return
	}
	files, unread := memory.ReadFiles(c.project, cfg)
	lessons := map[string]bool{}
	for _, file := range files {
		for _, lesson := range file.ReadLessons() {
			lessons[lesson.ID()] = true
		}
	}
	c.okf("%s: lessons in %s (%d in all files), the plan in %s",
		c.project.Root, memory.LessonsFile(cfg, files), len(lessons), memory.PlanFile(cfg, files))
	for _, err := range unread {
		c.failed(Warning, err)
	}
	_, err = guard.New(c.project)
	c.failed(Problem, err)
	if view, err := memory.Open(c.project).Read(ctx); err == nil {
		for _, clause := range view.BrokenClauses() {
			c.found(Problem, clause, "")
		}
	}

	stale, notes, err := scaffold.Pending(ctx, c.project, scaffold.Options{Version: c.options.Version, SkillTexts: c.options.SkillTexts})
	c.failed(Problem, err)
	if len(stale) > 0 {
		c.found(Warning, "missing, edited or out of date: "+strings.Join(stale, ", "),
			"Run `devinify init`; with --dry-run it shows the changes first")
	}
	for _, note := range notes {
		c.found(Warning, note, "")
	}
}
