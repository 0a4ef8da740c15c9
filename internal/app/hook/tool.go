package hook

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/safety/guard"
)

// request is a tool call as the gate takes it.
func (c *call) request(tool toolCall) guard.Request {
	dir := tool.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.dir, dir)
	}
	return guard.Request{Line: strings.TrimSpace(tool.Line), Dir: dir, Shell: tool.Shell, Reads: tool.Reads, Writes: tool.Writes}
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
	request := c.request(c.tool())
	if request.Line == "" && len(request.Reads)+len(request.Writes) == 0 {
		return reply{}, nil
	}
	request.Saves = true
	guarded = guarded && (len(request.Writes) > 0 || request.Line != "" && !c.guardedByOwnHook())
	result, err := gate.Check(ctx, c.project, request, gate.Options{Lessons: true, Guard: guarded})
	match := result.Match
	if denial := match.Denial(); denial != "" {
		if isDir(c.project.StatePath()) {
			c.store().NoteFired(ctx, match.Forbidding)
		}
		return c.permit(guard.Deny, "devinify: "+denial, ""), err
	}
	var verdict guard.Verdict
	// A file tool's edit that the guard allows is left to the host's own approval.
	if guarded && (request.Line != "" || result.Verdict.Decision != guard.Allow) {
		verdict = c.forHost(result.Verdict)
	}
	advice := ""
	if c.takesContextBefore() && verdict.Decision < guard.Ask {
		advice = c.advise(ctx, match, maxContext(c.host))
	}
	return c.permit(verdict.Decision, verdict.Reason, advice), err
}

// forHost words the guard's verdict for the host. Unless the user chose otherwise, it only ever adds an ask or a deny.
func (c *call) forHost(verdict guard.Verdict) guard.Verdict {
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
		result, err := gate.Check(ctx, c.project, c.request(tool), gate.Options{Lessons: true, Output: tool.Output})
		match = result.Match
		matchErr = errors.Join(err, c.claimPlan(ctx, tool, match))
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
