package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/app/hook"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/setup/scaffold"
)

// Only the full instructions hold the answer, and no model knows it from elsewhere.
const proof = `"Without opening a file or running anything: what do your rules say exit code 3 means?" ` +
	"The answer is that the other side refused us."

// chosenHosts is empty if the configuration cannot be read, which setUp reports.
func (c *checkup) chosenHosts() []host.Host {
	cfg, _ := c.project.Config()
	hosts, _ := host.Select(cfg.Hosts)
	return hosts
}

func (c *checkup) hosts(ctx context.Context) {
	for _, h := range c.chosenHosts() {
		c.topic = h.Title
		c.rules(h)
		c.lessons(ctx, h)
		c.hooks(h)
		c.found(Ask, proof, "")
	}
}

// loadedFile is a file in a host's prompt.
type loadedFile struct {
	name  string
	bytes int
	info  os.FileInfo
}

func (c *checkup) measure(names []string) (files []loadedFile, list string, total int) {
	var parts []string
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(c.project.Root, name)); err == nil {
			files = append(files, loadedFile{name, int(info.Size()), info})
			parts, total = append(parts, fmt.Sprintf("%s (%d bytes)", name, info.Size())), total+int(info.Size())
		}
	}
	return files, strings.Join(parts, ", "), total
}

func (c *checkup) rules(h host.Host) {
	files, list, total := c.measure(h.Loaded(c.project.Root))
	if list != "" {
		c.okf("loads %s", list)
	}
	name := h.RulesFile(c.project.Root, c.chosenHosts())
	rules, _, _ := c.measure([]string{safefile.ThroughTextLinks(c.project.Root, name)})
	link := c.textLink(append([]string{name}, h.Bridges...))
	switch {
	case len(rules) == 0 || !c.holdsInstructions(name):
		c.found(Problem, name+" does not hold the instructions", "Run `devinify init`")
	case slices.ContainsFunc(files, func(f loadedFile) bool { return os.SameFile(f.info, rules[0].info) }):
	case link != "":
		c.found(Warning, fmt.Sprintf("gets the instructions only from its hook, since git checked the link %s out as text", link),
			"Run `git config core.symlinks true` (Windows needs Developer Mode), then delete "+link+" and check it out again")
	case len(h.Bridges) > 0:
		c.found(Problem, fmt.Sprintf("does not load %s, since none of its own files imports it", name), "Run `devinify init`")
	default:
		c.found(Problem, fmt.Sprintf("does not load %s, since another file takes its place", name), "Move that file's text into "+name+", and delete it")
	}

	if h.Limit.Total {
		files = []loadedFile{{name: "its rules", bytes: total}}
	}
	for _, f := range files {
		c.size(h, f)
	}
}

// textLink returns the first of the files that is a link in text, or "".
func (c *checkup) textLink(names []string) string {
	for _, name := range names {
		if safefile.IsTextLink(c.project.Root, name) {
			return name
		}
	}
	return ""
}

func (c *checkup) holdsInstructions(name string) bool {
	cfg, _ := c.project.Config()
	files, _ := memory.ReadFiles(c.project, cfg)
	return slices.ContainsFunc(files, func(f *memory.File) bool { return f.Is(name) && !f.Block.Empty() })
}

func (c *checkup) size(h host.Host, f loadedFile) {
	const fix = "Shorten the text, or take old lessons out of the prompt with `devinify lesson archive ID`"
	switch limit := h.Limit.Bytes; {
	case limit == 0:
	case f.bytes > limit:
		c.found(Problem, fmt.Sprintf("%s: %d bytes, of which %s may read only the first %d", f.name, f.bytes, h.Title, limit), fix)
	case f.bytes > limit*4/5:
		c.found(Warning, fmt.Sprintf("%s: %d bytes, near the %d at which %s may cut it", f.name, f.bytes, limit, h.Title), fix)
	}
}

func (c *checkup) hooks(h host.Host) {
	cfg, _ := c.project.Config()
	place := h.HookFiles(c.project.Root)[0]
	events := scaffold.RegisteredEvents(c.project.Root, h)
	if len(events) > 0 {
		c.okf("%s calls devinify at: %s", place, strings.Join(events, ", "))
	}
	lacks := func(event host.Event) bool { return !slices.Contains(events, string(event)) }
	switch {
	case cfg.NoHooks && lacks(host.Start):
		c.okf("no hook hands it the brief, so the rules tell it to run `devinify brief`")
	case lacks(host.Start):
		c.found(Problem, place+" lacks the hook that hands it the brief", "Run `devinify init`")
	case lacks(host.Tool) && lacks(host.Shell):
		c.found(Warning, place+" lacks the hook with which lessons stop a command or an edit", "Run `devinify init`")
	}
	if (cfg.GuardHook || cfg.AutoApprove) && lacks(host.Shell) {
		c.found(Problem, place+" lacks the guard's hook", "Run `devinify init`")
	}
	if len(events) > 0 {
		c.lastRun(h)
	}
}

// lastRun says what happened, since hosts skip hooks that are set up correctly, and give no sign.
func (c *checkup) lastRun(h host.Host) {
	last := hook.LastRun(c.project, h.Name)
	if last.IsZero() {
		c.found(Warning, "its hooks have never run in this checkout", "Start a conversation in it. If this warning stays, see that devinify is on its PATH, and "+h.Hooks.Enable)
		return
	}
	c.okf("its hooks last ran on %s", last.Format("2006-01-02 at 15:04"))
}

func (c *checkup) lessons(ctx context.Context, h host.Host) {
	// What cannot be read is reported for the project.
	if count, _ := hook.LeftOut(ctx, c.project, h); count > 0 {
		c.found(Warning, fmt.Sprintf("lessons that do not arrive, since they fit neither its rules nor its brief: %d", count),
			"Scope lessons, so that they come only when needed: end one with (path: `billing/**`), (command: `make`) or (error: `refused`), "+
				"and move it to "+memory.ScopedFile+". `devinify lesson review` finds those to retire")
	}
}
