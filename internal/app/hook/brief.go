package hook

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/memory"
)

func (c *call) start(ctx context.Context) (reply, error) {
	view, inUse, err := c.read(ctx)
	if err != nil {
		return c.addContext(host.Start, "devinify could not read the plan and lessons: "+c.project.Redact(err.Error())), err
	}
	if !inUse {
		return reply{}, nil
	}
	var repeat bool
	var loadedAt int
	err = c.updateSession(ctx, func(s *session) {
		// With no ID, only the source tells one conversation from the next.
		if !s.Started || c.session() == "" && c.Source != "compact" {
			*s = session{Started: true, Lessons: view.Version(), Changes: view.Changes()}
		}
		repeat = c.session() != "" && s.repeats(fmt.Sprintln(c.occasion(), view.Changes(), view.Version()))
		loadedAt = s.Lessons
		s.Transcript = c.transcriptSize()
		s.BriefDue = !c.takesContext()
		if c.compacted() {
			s.Given = nil
		}
	})
	if repeat || !c.takesContext() {
		return reply{}, err
	}
	return c.addContext(host.Start, c.brief(ctx, view, loadedAt)), err
}

// Gemini CLI announces an automatic compaction before every request, whether or not one follows.
// A real one needs a long conversation, so there the brief is repeated each time this much has been said.
const transcriptBetweenBriefs = 256 << 10

// compact notes that the brief is due, for hosts whose own event cannot carry it.
func (c *call) compact(ctx context.Context) (reply, error) {
	if !isDir(c.project.StatePath()) {
		return reply{}, nil
	}
	if c.host.Hooks.Dialect == host.Gemini && c.Trigger == "auto" {
		growth := c.transcriptSize() - c.readSession().Transcript
		if growth >= 0 && growth <= transcriptBetweenBriefs {
			return reply{}, nil
		}
	}
	return reply{}, c.updateSession(ctx, func(s *session) { s.BriefDue, s.Given = true, nil })
}

// dueBrief returns the brief if the conversation still lacks it.
func (c *call) dueBrief(ctx context.Context) (string, error) {
	noted := c.readSession()
	if !noted.BriefDue {
		return "", nil
	}
	view, inUse, err := c.read(ctx)
	if !inUse {
		return "", err
	}
	due := false
	err = c.updateSession(ctx, func(s *session) {
		due = s.BriefDue
		s.BriefDue, s.Transcript = false, c.transcriptSize()
	})
	if !due {
		return "", err
	}
	return c.brief(ctx, view, noted.Lessons), err
}

const briefTitle = "This is your devinify brief, so you need not run `devinify brief` now.\n\n"

// brief includes the lessons that came after loadedAt, since a host may read its rules only once in a conversation.
func (c *call) brief(ctx context.Context, view memory.View, loadedAt int) string {
	opening := briefTitle
	if instructions := c.missingInstructions(); instructions != "" {
		opening = instructions + "\n\n" + opening
	}
	options := briefOptions(c.project, c.host, c.loaded())
	options.LoadedAt = loadedAt
	options.Budget = max(maxContext(c.host)-len(opening), memory.MinBudget)
	return opening + view.Brief(ctx, options)
}

// LeftOut counts the lessons that always apply, and that reach a host neither in its rules files nor in its brief.
func LeftOut(ctx context.Context, project *config.Project, h host.Host) (int, error) {
	view, err := memory.Open(project).Read(ctx)
	if err != nil {
		return 0, err
	}
	return view.LeftOut(ctx, briefOptions(project, h, h.Loaded(project.Root))), nil
}

func maxContext(h host.Host) int { return cmp.Or(h.Hooks.MaxContext, 8000) }

// briefOptions says how much of each rules file reaches the host's prompt before its limit cuts in.
func briefOptions(project *config.Project, h host.Host, files []string) memory.BriefOptions {
	loaded := map[string]int{}
	room := cmp.Or(h.Limit.Bytes, math.MaxInt)
	for _, name := range files {
		loaded[name] = room
		if info, err := os.Stat(filepath.Join(project.Root, name)); err == nil && h.Limit.Total {
			room -= int(info.Size())
		}
	}
	return memory.BriefOptions{Budget: maxContext(h) - len(briefTitle), Loaded: loaded}
}
