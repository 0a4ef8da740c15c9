package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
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
	Started bool `json:"started"` // the start hook has run, and noted the next two
	Lessons int  `json:"lessons"` // their version then, which is what the host has loaded
	Changes int  `json:"changes"` // the count of changes to the plans then

	BriefDue   bool      `json:"brief_due,omitempty"`
	Transcript int64     `json:"transcript,omitempty"` // its size at the last brief
	Brief      string    `json:"brief,omitempty"`      // what the last brief was for
	Briefed    time.Time `json:"briefed,omitzero"`

	Given []string          `json:"given,omitempty"` // the IDs of the lessons that it has had since it was last compacted
	Told  planner.Reminders `json:"told,omitzero"`
}

// repeats reports whether this brief was given a moment ago, and notes it if not.
func (s *session) repeats(brief string) bool {
	if s.Brief == brief && time.Since(s.Briefed).Abs() < sameEvent {
		return true
	}
	s.Brief, s.Briefed = brief, time.Now()
	return false
}

func (c *call) sessions() config.Folder { return c.project.Local("sessions") }

func (c *call) sessionFile() string {
	sum := sha256.Sum256([]byte(cmp.Or(c.session(), c.host.Name) + c.AgentID))
	return hex.EncodeToString(sum[:12]) + ".json"
}

// readSession takes a missing or damaged file as a conversation that it knows nothing of.
func (c *call) readSession() session {
	var s session
	_ = json.Unmarshal(c.sessions().Read(c.sessionFile()), &s)
	return s
}

func (c *call) updateSession(ctx context.Context, update func(*session)) error {
	unlock, err := c.sessions().Lock(ctx, lockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	s := c.readSession()
	if !s.Started {
		pruneSessions(c.sessions().Path(""))
	}
	update(&s)
	return c.sessions().WriteJSON(c.sessionFile(), s)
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
