package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

func (h *handler) start(ctx context.Context) (message, error) {
	view, inUse, err := h.read(ctx)
	if err != nil {
		return message{context: "devinify could not read the plan and lessons: " + h.project.Redact(err.Error())}, err
	}
	if !inUse {
		return message{}, nil
	}
	var repeat, begins bool
	var loadedAt int
	err = h.updateSession(ctx, func(s *session) {
		// With no ID, only the source tells one conversation from the next.
		begins = !s.Started || h.conversation() == "" && h.Source != "compact"
		if begins {
			*s = session{Started: true, Lessons: view.Version()}
		}
		repeat = h.conversation() != "" && s.repeats(fmt.Sprintln(h.occasion(), view.Changes(), view.Version()))
		loadedAt = s.Lessons
		s.Transcript = h.transcriptSize()
		s.BriefDue = !h.takesContext()
		if h.compacted() {
			s.Given = nil
		} else {
			s.Shell = shellMove{}
		}
	})
	if begins && h.AgentID == "" {
		err = errors.Join(err, h.store().Begin(ctx))
	}
	if repeat || !h.takesContext() {
		return message{}, err
	}
	return message{context: h.brief(ctx, view, loadedAt)}, err
}

// Gemini CLI announces an automatic compaction before every request, whether or not one follows.
// A real one needs a long conversation, so there the brief is repeated each time this much has been said.
const transcriptBetweenBriefs = 256 << 10

// compact notes that the brief is due, for hosts whose own event cannot carry it.
func (h *handler) compact(ctx context.Context) (message, error) {
	if h.host.Name == "gemini" && h.Trigger == "auto" {
		growth := h.transcriptSize() - h.readSession().Transcript
		if growth >= 0 && growth <= transcriptBetweenBriefs {
			return message{}, nil
		}
	}
	return message{}, h.updateSession(ctx, func(s *session) { s.BriefDue, s.Given = true, nil })
}

// dueBrief returns the brief if the conversation still lacks it.
func (h *handler) dueBrief(ctx context.Context) (string, error) {
	noted := h.readSession()
	if !noted.BriefDue {
		return "", nil
	}
	view, inUse, err := h.read(ctx)
	if !inUse {
		return "", err
	}
	due := false
	err = h.updateSession(ctx, func(s *session) {
		due = s.BriefDue
		s.BriefDue, s.Transcript = false, h.transcriptSize()
	})
	if !due {
		return "", err
	}
	return h.brief(ctx, view, noted.Lessons), err
}

const briefTitle = "This is your devinify brief, so you need not run `devinify brief` now.\n\n"

// brief includes the lessons that came after loadedAt, since a host may read its rules only once in a conversation.
func (h *handler) brief(ctx context.Context, view memory.View, loadedAt int) string {
	loaded := h.host.LoadedFrom(h.project.Root, h.startDir)
	opening := h.missingInstructions(loaded) + briefTitle
	options := briefOptions(h.project, h.host, loaded)
	options.LoadedAt = loadedAt
	options.Budget = max(h.host.Hooks.MaxContext-len(opening), memory.MinBudget)
	return opening + view.Brief(ctx, options)
}

// missingInstructions returns devinify's instructions if the host has not loaded them, as some do not from a subfolder.
func (h *handler) missingInstructions(loaded []string) string {
	cfg, _ := h.project.Config()
	hosts, _ := host.Select(cfg.Hosts)
	rules := h.host.RulesFile(h.project.Root, hosts)
	if host.Includes(h.project.Root, loaded, rules) {
		return ""
	}
	files, _ := memory.ReadFiles(h.project, cfg)
	for _, file := range files {
		if file.Is(rules) && !file.Block.Empty() {
			_, body, _ := strings.Cut(file.Slice(file.Block), "-->")
			body, _, _ = strings.Cut(body, document.EndMarker)
			return strings.TrimSpace(body) + "\n\n"
		}
	}
	return ""
}

// LeftOut counts the lessons that always apply, and that reach a host neither in its rules files nor in its brief.
func LeftOut(ctx context.Context, project *config.Project, h host.Host) (int, error) {
	view, err := memory.Open(project).Read(ctx)
	if err != nil {
		return 0, err
	}
	return view.LeftOut(ctx, briefOptions(project, h, h.Loaded(project.Root))), nil
}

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
	return memory.BriefOptions{Budget: h.Hooks.MaxContext - len(briefTitle), Loaded: loaded}
}
