// Package lessonreview is a person's regular look at a project's lessons: which are new, which
// name something that no longer exists, which say nearly the same, and which ever fire.
package lessonreview

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
)

// DefaultDays is how long a lesson counts as new.
const DefaultDays = 7

// Entry is what is known about one lesson.
type Entry struct {
	memory.LessonJSON
	Author  string   `json:"author,omitempty"` // empty until it is committed
	Date    string   `json:"date,omitempty"`
	New     bool     `json:"new"`
	Missing []string `json:"missing,omitempty"` // the files, scripts and globs that it names in vain
	Similar []string `json:"similar,omitempty"` // the IDs of its near-duplicates
	Fired   int      `json:"fired"`             // on this machine

	Lesson memory.Lesson `json:"-"`
}

// NeedsLook reports whether a person should decide about the lesson.
func (e Entry) NeedsLook() bool { return e.New || len(e.Missing) > 0 || len(e.Similar) > 0 }

func (e Entry) canFire() bool {
	return e.Scoped() || len(e.Never)+len(e.NeverEdit)+len(e.NeverWrite) > 0
}

// Summary says how many lessons need a look, and how often each of the others has fired.
func Summary(entries []Entry) string {
	due := 0
	var counts []string
	for _, entry := range entries {
		if entry.NeedsLook() {
			due++
		} else if entry.canFire() {
			counts = append(counts, fmt.Sprintf("%5d  %s  %s", entry.Fired, entry.ID, plain.Shorten(plain.OneLine(entry.Lesson.String()), 100)))
		}
	}
	summary := fmt.Sprintf("Of %s, %d needed a look.", plain.Count(len(entries), "lesson"), due)
	if len(counts) == 0 {
		return summary
	}
	slices.Sort(counts)
	return summary + " How often the others have fired on this machine:\n" + strings.Join(counts, "\n")
}

// String is the lesson, and below it what was found.
func (e Entry) String() string {
	lines := []string{e.Lesson.Listed()}
	switch {
	case e.New && e.Author == "":
		lines = append(lines, "New, and not committed yet.")
	case e.New:
		lines = append(lines, fmt.Sprintf("New: added by %s on %s.", e.Author, e.Date))
	}
	if len(e.Missing) > 0 {
		lines = append(lines, "No longer exists: "+strings.Join(e.Missing, ", "))
	}
	if len(e.Similar) > 0 {
		lines = append(lines, "Near-duplicate of "+strings.Join(e.Similar, ", ")+".")
	}
	if e.canFire() {
		lines = append(lines, fmt.Sprintf("Fired %s on this machine.", plain.Count(e.Fired, "time")))
	}
	return strings.Join(lines, "\n  > ")
}

// Lessons returns an entry for each lesson in use. One is new for so many days after its commit.
func Lessons(ctx context.Context, project *config.Project, days int) ([]Entry, error) {
	store := memory.Open(project)
	view, err := store.Read(ctx)
	if err != nil {
		return nil, err
	}
	tree := worktree.Of(project)
	known, err := takeInventory(ctx, tree)
	if err != nil {
		return nil, err
	}
	lessons, fired := view.Lessons(), store.Fired()
	blames := map[string]map[int]commit{}
	entries := make([]Entry, len(lessons))
	for i, lesson := range lessons {
		entries[i] = Entry{LessonJSON: lesson.JSON(), Lesson: lesson, Fired: fired[lesson.ID()]}
		// A personal lesson is in no commit, and may be about another project's files.
		if lesson.Personal() {
			continue
		}
		if blames[lesson.File] == nil {
			blames[lesson.File] = blame(ctx, project, lesson.File)
		}
		added, committed := blames[lesson.File][lesson.Line()]
		entries[i].New = !committed || time.Since(added.time) < time.Duration(days)*24*time.Hour
		if committed {
			entries[i].Author, entries[i].Date = added.author, added.time.Format(time.DateOnly)
		}
		entries[i].Missing = known.missing(lesson)
	}
	for _, pair := range memory.NearDuplicates(lessons) {
		for side, i := range pair {
			if id := entries[pair[1-side]].ID; !slices.Contains(entries[i].Similar, id) {
				entries[i].Similar = append(entries[i].Similar, id)
			}
		}
	}
	return entries, ctx.Err()
}

type commit struct {
	author string
	time   time.Time
}

// blame returns the commit of each line of a file that has one, by the line's number.
func blame(ctx context.Context, project *config.Project, name string) map[int]commit {
	path := protect.Real(filepath.Join(project.Root, name))
	output, _ := config.At(filepath.Dir(path)).Git(ctx, "blame", "--line-porcelain", "-w", "-M", "--", filepath.Base(path)).Output()
	commits := map[int]commit{}
	var current commit
	number, committed := 1, true
	for line := range strings.Lines(string(output)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch {
		case strings.HasPrefix(line, "\t"):
			if committed {
				commits[number] = current
			}
			number++
			committed = true
		case strings.Trim(key, "0") == "":
			committed = false
		case key == "author":
			current.author = value
		case key == "author-time":
			seconds, _ := strconv.ParseInt(value, 10, 64)
			current.time = time.Unix(seconds, 0)
		}
	}
	return commits
}
