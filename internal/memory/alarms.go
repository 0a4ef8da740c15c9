package memory

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
)

// currentBranch is what git's HEAD file says, which changes at a checkout and not at a commit.
func currentBranch(project *config.Project) string {
	root, inGit := project.GitRoot()
	if !inGit {
		return ""
	}
	head, _ := safefile.ReadSmall(filepath.Join(config.GitDir(root), "HEAD"), 4096)
	return plain.Digest(string(head))
}

const (
	alarmsFile = "alarms.json"
	// A loss that was left for this long was meant, so a restore no longer starts from it.
	alarmLife = 24 * time.Hour
)

type alarms struct {
	Version int     `json:"version"`
	Branch  string  `json:"branch"` // a digest of the one on which the files were last seen
	Alarms  []alarm `json:"alarms"` // oldest first
}

type alarm struct {
	Series  string    `json:"series"`
	Version int       `json:"version"` // the last one that had what is lost
	Warning string    `json:"warning"`
	Raised  time.Time `json:"raised"`
	Told    bool      `json:"told,omitempty"`
}

// readAlarms takes a damaged file as empty. What was lost is still in history.
func readAlarms(project *config.Project) *alarms {
	var all alarms
	if json.Unmarshal(project.Local("").Read(alarmsFile), &all) != nil {
		return &alarms{}
	}
	all.Alarms = slices.DeleteFunc(all.Alarms, func(a alarm) bool { return a.Told && time.Since(a.Raised) > alarmLife })
	return &all
}

func (a *alarms) write(project *config.Project) error {
	a.Version = 1
	a.Alarms = newest(a.Alarms, 20)
	return project.Local("").WriteJSON(alarmsFile, a)
}

// tellAlarms returns the warnings that no brief has given, of losses that have not been made good.
func (st *state) tellAlarms(ctx context.Context) []string {
	untold := func(a alarm) bool { return !a.Told }
	if !slices.ContainsFunc(readAlarms(st.project).Alarms, untold) {
		return nil
	}
	unlock, lockErr := st.project.Local("").Lock(ctx, readerTimeout)
	if lockErr == nil {
		defer unlock()
	}
	all := readAlarms(st.project)
	var warnings []string
	for i, a := range all.Alarms {
		if untold(a) && st.stillLost(a) {
			warnings = append(warnings, a.Warning)
		}
		all.Alarms[i].Told = true
	}
	// Where it cannot be written down that they were given, they are given again.
	if lockErr == nil {
		_ = all.write(st.project)
	}
	return slices.Compact(warnings)
}

func (st *state) stillLost(a alarm) bool {
	for _, about := range subjects {
		if about.series == a.Series {
			before := about.items(filesIn(openSeries(st.project, a.Series).read(a.Version)))
			_, isMost := mostOfAGroup(without(before, about.items(st.holding(about))), before)
			return isMost
		}
	}
	return false
}
