package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/memory/planner"
)

const (
	maxSessions = 200
	lockTimeout = 2 * time.Second
	// The hooks of one event run side by side, or one straight after the other.
	sameEvent = 5 * time.Second
)

// session is what the hooks remember of one conversation, or of one subagent in it.
// Losing it costs at most one brief, lesson or reminder.
type session struct {
	Started bool `json:"started"` // the start hook has run, and noted the next
	Lessons int  `json:"lessons"` // their version then, which is what the host has loaded

	BriefDue   bool      `json:"brief_due,omitempty"`
	Transcript int64     `json:"transcript,omitempty"` // its size at the last brief
	Brief      string    `json:"brief,omitempty"`      // what the last brief was for
	Briefed    time.Time `json:"briefed,omitzero"`

	Given []string          `json:"given,omitempty"` // the IDs of the lessons that it has had since it was last compacted
	Told  planner.Reminders `json:"told,omitzero"`

	Shell   shellMove `json:"shell,omitzero"`
	Waiting []string  `json:"waiting,omitempty"` // the IDs of Windsurf's calls that are waiting for a subagent
}

// repeats reports whether this brief was given a moment ago, and notes it if not.
func (s *session) repeats(brief string) bool {
	if s.Brief == brief && time.Since(s.Briefed).Abs() < sameEvent {
		return true
	}
	s.Brief, s.Briefed = brief, time.Now()
	return false
}

func (h *handler) sessions() config.Folder { return h.project.Local("sessions") }

func (h *handler) sessionFile() string {
	return fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(cmp.Or(h.conversation(), h.host.Name)+h.AgentID)))
}

// readSession takes a missing or damaged file as a conversation that it knows nothing of.
func (h *handler) readSession() session {
	var s session
	_ = json.Unmarshal(h.sessions().Read(h.sessionFile()), &s)
	return s
}

// updateSession does nothing in a folder that is not set up.
func (h *handler) updateSession(ctx context.Context, update func(*session)) error {
	if !isSetUp(h.project) {
		return nil
	}
	unlock, err := h.sessions().Lock(ctx, lockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	s := h.readSession()
	if !s.Started {
		pruneSessions(h.sessions().Path(""))
	}
	update(&s)
	return h.sessions().WriteJSON(h.sessionFile(), s)
}

// followSubagents gives a subagent of Windsurf's an ID. Its events look like the parent's,
// but those that come while the parent waits for it can only be its own.
func (h *handler) followSubagents(ctx context.Context) {
	waiting := h.readSession().Waiting
	waits := h.ToolName == "run_subagent" || h.ToolName == "read_subagent"
	switch {
	case waits && h.isBeforeTool():
		_ = h.updateSession(ctx, func(s *session) { s.Waiting = append(s.Waiting, h.CallID) })
	case len(waiting) == 0:
	case waits:
		_ = h.updateSession(ctx, func(s *session) {
			s.Waiting = slices.DeleteFunc(s.Waiting, func(id string) bool { return id == h.CallID })
		})
	case h.event == host.Prompt && h.ToolName == "":
		// The user has spoken, so the wait was cut short.
		_ = h.updateSession(ctx, func(s *session) { s.Waiting = nil })
	default:
		h.AgentID = "subagent " + waiting[len(waiting)-1]
	}
}

// pruneSessions drops the older half once there are too many, so that most calls need not look at any.
func pruneSessions(dir string) {
	entries, _ := os.ReadDir(dir)
	if len(entries) <= maxSessions {
		return
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(info.Name(), ".json") {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files[:len(files)/2] {
		_ = os.Remove(filepath.Join(dir, file.Name()))
	}
}
