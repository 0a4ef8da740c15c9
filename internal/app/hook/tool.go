package hook

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/safety/guard"
)

// situation is a tool call as the lessons see it.
func (c *call) situation(tool toolCall) memory.Situation {
	dir := tool.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.dir, dir)
	}
	command := guard.Request{Line: strings.TrimSpace(tool.Line), Dir: dir, Shell: tool.Shell}
	return memory.Situation{Command: command, Reads: tool.Reads, Writes: tool.Writes, Output: tool.Output}
}

// match also asks the projects inside this one that the call reaches into, as in a monorepo that is open at its root.
func (c *call) match(situation memory.Situation) (memory.Match, error) {
	match, err := c.store().Match(situation)
	asked := []string{c.project.Root}
	for _, path := range slices.Concat([]string{"."}, situation.Reads, situation.Writes) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(situation.Command.Dir, path)
		}
		if path == c.project.Root || !safefile.Within(c.project.Root, path) {
			continue
		}
		inner, findErr := config.Find(path)
		if findErr != nil || slices.Contains(asked, inner.Root) || !isDir(inner.StatePath()) {
			continue
		}
		asked = append(asked, inner.Root)
		more, innerErr := memory.Open(inner).Match(situation)
		match = match.With(more)
		err = errors.Join(err, innerErr)
	}
	return match, err
}

// advise words the relevant lessons that the conversation has not been given, and notes them as given.
func (c *call) advise(ctx context.Context, match memory.Match, budget int) string {
	if len(match.Relevant) == 0 {
		return ""
	}
	advice, fresh := match.Advice(c.readSession().Given, budget)
	// Personal lessons apply in folders that are no project, where nothing may be written.
	if advice == "" || !isDir(c.project.StatePath()) {
		return advice
	}
	_ = c.updateSession(ctx, func(s *session) {
		advice, fresh = match.Advice(s.Given, budget)
		for _, lesson := range fresh {
			s.Given = append(s.Given, lesson.ID())
		}
	})
	c.store().NoteFired(ctx, fresh)
	return advice
}

func (c *call) beforeTool(ctx context.Context) (reply, error) { return c.before(ctx, false) }

func (c *call) beforeGuardedTool(ctx context.Context) (reply, error) { return c.before(ctx, true) }

// before denies every time that it is called, also twice for one call: were a
// repeat taken for the same event, trying again would get past it.
func (c *call) before(ctx context.Context, guarded bool) (reply, error) {
	situation := c.situation(c.tool())
	if situation.Command.Line == "" && len(situation.Reads)+len(situation.Writes) == 0 {
		return reply{}, nil
	}
	match, err := c.match(situation)
	if denial := match.Denial(); denial != "" {
		if isDir(c.project.StatePath()) {
			c.store().NoteFired(ctx, match.Forbidding)
		}
		return c.permit(guard.Deny, "devinify: "+denial, ""), err
	}
	var verdict guard.Verdict
	if guarded && situation.Command.Line != "" && !c.guardedByOwnHook() {
		verdict = c.judge(ctx, situation.Command)
	}
	advice := ""
	if c.takesContextBefore() && verdict.Decision < guard.Ask {
		advice = c.advise(ctx, match, maxContext(c.host))
	}
	return c.permit(verdict.Decision, verdict.Reason, advice), err
}

// judge returns the guard's verdict as the host is to get it. Unless the user chose otherwise, it only ever adds an ask or a deny.
func (c *call) judge(ctx context.Context, command guard.Request) guard.Verdict {
	var verdict guard.Verdict
	if g, err := guard.New(c.project); err != nil {
		// The rules may hold one that denies this command.
		verdict = guard.Verdict{Decision: guard.Ask, Reason: "its rules cannot be read: " + err.Error()}
	} else {
		verdict = g.CheckAndSave(ctx, command)
	}
	verdict.Reason = "devinify guard: " + strings.TrimSuffix(c.project.Redact(verdict.Reason), ".") + "."
	switch {
	case verdict.Decision == guard.Ask && !c.canAsk():
		verdict.Reason += " This needs the user's approval, which a hook cannot ask for here. Do not work around it: " +
			"ask the user to run the command, or to allow it under [guard] in .devinify/config.toml."
	case verdict.Decision == guard.Deny:
		verdict.Reason += " Do not work around it."
	case verdict.Decision == guard.Allow:
		if settings, _ := c.project.Config(); !settings.AutoApprove {
			return guard.Verdict{}
		}
	}
	return verdict
}

// guardedByOwnHook reports whether Cursor's own file has the guard too, which can ask where an imported hook cannot.
func (c *call) guardedByOwnHook() bool {
	if !c.imported || c.host.Hooks.Dialect != host.Cursor {
		return false
	}
	content, _ := os.ReadFile(filepath.Join(c.project.Root, c.host.Hooks.File))
	return strings.Contains(string(content), host.HookPrefix+string(host.Shell))
}

// prompt adds what the agent lacks to its next request: the brief after compaction, and the lessons that its last tool call brought up.
func (c *call) prompt(ctx context.Context) (reply, error) {
	if !c.takesContext() {
		return reply{}, nil
	}
	tool := c.tool()
	var match memory.Match
	var matchErr error
	if tool.Name != "" {
		match, matchErr = c.match(c.situation(tool))
		matchErr = errors.Join(matchErr, c.claimPlan(ctx, tool, match))
	}
	brief, err := c.dueBrief(ctx)
	const gap = "\n\n"
	advice := c.advise(ctx, match, maxContext(c.host)-len(brief)-len(gap))
	return c.addContext(host.Prompt, strings.TrimSpace(brief+gap+advice)), errors.Join(matchErr, err)
}

// claimPlan binds the conversation to a plan that its tool call has changed, which the call itself may not have been able to do.
func (c *call) claimPlan(ctx context.Context, tool toolCall, match memory.Match) error {
	name := strings.ToLower(tool.Name)
	throughMCP := strings.HasSuffix(name, "plan") && (strings.Contains(name, "devinify") || strings.HasPrefix(name, "mcp"))
	byCommand := strings.Contains(strings.ReplaceAll(tool.Line, ".exe", ""), "devinify plan ")
	if c.session() == "" || !throughMCP && !byCommand && !match.TouchesPlans {
		return nil
	}
	store := c.store()
	store.Proxy = throughMCP
	return store.Claim(ctx, c.readSession().Changes)
}
