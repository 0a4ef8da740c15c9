package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/setup/scaffold"
)

const (
	// Only the full instructions hold the answer, and no model knows it from elsewhere.
	proof = `"Without opening a file or running anything: what do your rules say exit code 3 means?" ` +
		"The answer is that the other side refused us."
	runInit      = "Run `devinify init`"
	maxHookBytes = 16 << 20
)

func (c *checkup) hosts(ctx context.Context) {
	// What is wrong with the settings or the lessons is reported for the project.
	chosen, _ := host.Select(c.settings.Hosts)
	for _, h := range chosen {
		c.topic = h.Title
		loaded := h.Loaded(c.project.Root)
		c.sizes(h, loaded)
		c.rules(h, loaded, h.RulesFile(c.project.Root, chosen))
		if count, _ := c.options.LeftOut(ctx, c.project, h); count > 0 {
			c.found(Warning, fmt.Sprintf("lessons that do not arrive, since they fit neither its rules nor its brief: %d", count),
				"Scope lessons, so that they come only when needed: end one with (path: `billing/**`), (command: `make`) or (error: `refused`), "+
					"and move it to "+memory.ScopedFile+". `devinify lesson review` finds those to retire")
		}
		c.hooks(ctx, h)
		c.found(Ask, proof, "")
	}
}

func (c *checkup) sizes(h host.Host, loaded []string) {
	var parts []string
	total := 0
	for _, name := range loaded {
		if info, err := os.Stat(filepath.Join(c.project.Root, name)); err == nil {
			parts = append(parts, fmt.Sprintf("%s (%d bytes)", name, info.Size()))
			total += int(info.Size())
			if !h.Limit.Total {
				c.size(h, name, int(info.Size()))
			}
		}
	}
	if h.Limit.Total {
		c.size(h, "its rules", total)
	}
	if len(parts) > 0 {
		c.okf("loads %s", strings.Join(parts, ", "))
	}
}

func (c *checkup) size(h host.Host, name string, bytes int) {
	const fix = "Shorten the text, or take old lessons out of the prompt with `devinify lesson archive ID`"
	switch limit := h.Limit.Bytes; {
	case limit == 0:
	case bytes > limit:
		c.found(Problem, fmt.Sprintf("%s: %d bytes, of which %s may read only the first %d", name, bytes, h.Title, limit), fix)
	case bytes > limit*4/5:
		c.found(Warning, fmt.Sprintf("%s: %d bytes, near the %d at which %s may cut it", name, bytes, limit, h.Title), fix)
	}
}

func (c *checkup) rules(h host.Host, loaded []string, name string) {
	files, _ := memory.ReadFiles(c.project, c.settings)
	links := slices.DeleteFunc(append([]string{name}, h.Bridges...), func(name string) bool {
		return !safefile.IsTextLink(c.project.Root, name)
	})
	switch {
	case !slices.ContainsFunc(files, func(f *memory.File) bool { return f.Is(name) && !f.Block.Empty() }):
		c.found(Problem, name+" does not hold the instructions", runInit)
	case host.Includes(c.project.Root, loaded, name):
	case len(links) > 0:
		c.found(Warning, "gets the instructions only from its hook, since git checked the link "+links[0]+" out as text",
			"Run `git config core.symlinks true` (Windows needs Developer Mode), then delete "+links[0]+" and check it out again")
	case len(h.Bridges) > 0:
		c.found(Problem, "does not load "+name+", since none of its own files imports it", runInit)
	default:
		c.found(Problem, "does not load "+name+", since another file takes its place", "Move that file's text into "+name+", and delete it")
	}
}

// hooks also says what happened, since hosts skip hooks that are set up correctly, and give no sign.
func (c *checkup) hooks(ctx context.Context, h host.Host) {
	if c.settings.NoHooks {
		c.okf("no hook hands it the brief, so the rules tell it to run `devinify brief`")
	}
	registered := true
	for _, target := range host.Targets(c.project.Root) {
		if target.Name == h.Name && !c.hookFile(target) {
			registered = false
		}
	}
	switch last := c.options.LastRun(c.project, h.Name); {
	case !registered, c.failed(Problem, scaffold.CheckLoginShell(ctx, []string{h.Name})):
	case last.IsZero():
		c.found(Warning, "its hooks have never run in this checkout",
			"Start a conversation in it. If this warning stays, see that devinify is on its PATH, and "+h.Hooks.Enable)
	default:
		c.okf("its hooks last ran on %s", last.Format("2006-01-02 at 15:04"))
	}
}

// hookFile reports whether the host's file has any hook of ours.
func (c *checkup) hookFile(h host.Host) bool {
	place := h.HookFiles(c.project.Root)[0]
	text, _ := safefile.ReadSmall(filepath.Join(c.project.Root, place), maxHookBytes)
	for _, event := range h.Hooks.Events {
		for _, name := range []string{event.Name, event.Name + ".ps1"} {
			script, _ := safefile.ReadSmall(filepath.Join(c.project.Root, place, name), maxHookBytes)
			text = append(text, script...)
		}
	}
	events := h.EventsIn(string(text))
	if len(events) > 0 {
		c.okf("%s calls devinify at: %s", place, strings.Join(events, ", "))
	}
	if h.Subproject != "" {
		place = "outside the editor it reads hooks only at the repository's root, and " + place
	}
	var missing []string
	for _, wanted := range h.Hooks.Registered(!c.settings.NoHooks, c.settings.GuardHook || c.settings.AutoApprove) {
		if !slices.Contains(events, string(wanted.Event)) {
			missing = append(missing, wanted.Name)
		}
	}
	if len(missing) > 0 {
		c.found(Problem, place+" lacks the hook for "+strings.Join(missing, ", "), runInit)
	}
	return len(events) > 0
}
