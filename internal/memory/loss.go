package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/safefile"
)

const (
	// A person deletes a committed lesson or two on purpose. So many at once is more likely a rewrite.
	manyLessons = 3
	// A loss that was reported and left for this long was meant, so a later restore leaves it out.
	lossMemory = 24 * time.Hour
	maxLosses  = 20
	// Telling a rewording from a loss compares pairs of lessons.
	maxRewordings = 50
)

// losses is the file of lessons that vanished other than by a command or through git.
type losses struct {
	Version int    `json:"version"`
	Losses  []loss `json:"losses"` // oldest first
}

type loss struct {
	Lessons  []lostLesson `json:"lessons"`
	Alarming bool         `json:"alarming"`
	Told     time.Time    `json:"told,omitzero"` // when a brief reported it
}

type lostLesson struct {
	Text string `json:"text"`
	User bool   `json:"user,omitempty"`
	File string `json:"file"`
}

func (l loss) untold() bool { return l.Alarming && l.Told.IsZero() }

func (st *state) lossesPath() string {
	return filepath.Join(st.project.Root, HistoryDir, "missing.json")
}

// readLosses takes a damaged file as empty. The lessons are still in history.
func (st *state) readLosses() []loss {
	var file losses
	if content, err := os.ReadFile(st.lossesPath()); err != nil || json.Unmarshal(content, &file) != nil {
		return nil
	}
	return file.Losses
}

func (st *state) writeLosses(all []loss) error {
	// Removing it first means that a link in its place is never written through.
	if info, err := os.Lstat(st.lossesPath()); err == nil && (len(all) == 0 || !info.Mode().IsRegular()) {
		if err := os.Remove(st.lossesPath()); err != nil {
			return err
		}
	}
	if len(all) == 0 {
		return nil
	}
	content, err := json.Marshal(losses{1, all[max(0, len(all)-maxLosses):]})
	if err != nil {
		return err
	}
	return safefile.Write(st.lossesPath(), content, 0o666)
}

// absentOf returns those of lessons that are in no file now, the archive included.
func (st *state) absentOf(lessons []Lesson) []Lesson {
	present := keysOf(st.copies())
	lessons = slices.DeleteFunc(distinct(lessons), func(l Lesson) bool { return present[l.key] })
	if len(lessons) == 0 {
		return nil
	}
	archived, _ := st.archived()
	present = keysOf(archived)
	return slices.DeleteFunc(lessons, func(l Lesson) bool { return present[l.key] })
}

// noteLoss compares the lessons last seen with those of now, and keeps what has been lost.
func (st *state) noteLoss(ctx context.Context, before []Lesson) error {
	earlier := st.stillMissing(st.readLosses())
	gone := withoutReworded(st.absentOf(before), before, st.copies())
	if len(gone) == 0 {
		return st.writeLosses(earlier)
	}
	fates := askGit(ctx, st, gone)
	if err := ctx.Err(); err != nil {
		return err
	}
	var lost loss
	for _, lesson := range gone {
		if fates[lesson.key] != movedByGit {
			lost.Lessons = append(lost.Lessons, lostLesson{lesson.Text, lesson.User, lesson.File})
			lost.Alarming = lost.Alarming || fates[lesson.key] == uncommitted
		}
	}
	if len(lost.Lessons) == 0 {
		return st.writeLosses(earlier)
	}
	wiped := len(lost.Lessons) > 1 && len(lost.Lessons) == len(distinct(before))
	lost.Alarming = lost.Alarming || wiped || len(lost.Lessons) >= manyLessons
	earlier = slices.DeleteFunc(earlier, func(l loss) bool { return !l.untold() && time.Since(l.Told) > lossMemory })
	return st.writeLosses(append(earlier, lost))
}

// withoutReworded drops each of gone that a new lesson has taken the place of.
func withoutReworded(gone, before, now []Lesson) []Lesson {
	old := keysOf(before)
	fresh := slices.DeleteFunc(now, func(l Lesson) bool { return old[l.key] })
	if min(len(gone), len(fresh)) > maxRewordings {
		return gone
	}
	return slices.DeleteFunc(gone, func(l Lesson) bool {
		successor, found := mostSimilar(l.key, fresh, rewording)
		if found {
			fresh = slices.DeleteFunc(fresh, successor.sameAs)
		}
		return found
	})
}

func (l loss) lessons() []Lesson {
	lessons := make([]Lesson, len(l.Lessons))
	for i, lost := range l.Lessons {
		lessons[i] = Lesson{Text: lost.Text, User: lost.User, File: lost.File, key: unwrap(lost.Text)}
	}
	return lessons
}

// stillMissing forgets the lessons that have come back, so that removing one later is final.
func (st *state) stillMissing(all []loss) []loss {
	for i := range all {
		missing := keysOf(st.absentOf(all[i].lessons()))
		all[i].Lessons = slices.DeleteFunc(all[i].Lessons, func(l lostLesson) bool { return !missing[unwrap(l.Text)] })
	}
	return slices.DeleteFunc(all, func(l loss) bool { return len(l.Lessons) == 0 })
}

// alarm returns the warning about lost lessons, if there are any that no brief has reported.
func (st *state) alarm(ctx context.Context) string {
	if !slices.ContainsFunc(st.readLosses(), loss.untold) {
		return ""
	}
	unlock, lockErr := lock(ctx, st.project, readerPatience)
	if lockErr == nil {
		defer unlock()
	}
	all := st.readLosses()
	var lost []Lesson
	for i := range all {
		if all[i].untold() {
			lost, all[i].Told = append(lost, all[i].lessons()...), time.Now()
		}
	}
	// Where this cannot be written down, it is said again.
	if lockErr == nil {
		_ = st.writeLosses(all)
	}
	if lost = st.absentOf(lost); len(lost) == 0 {
		return ""
	}
	return fmt.Sprintf("%s vanished from %s, such as %q. Unless that was meant, run `devinify lesson restore`: it brings back what is missing and keeps what is new.",
		count(len(lost), "lesson"), lost[0].File, gist(lost[0].Text))
}

// RestoreLessons brings back the lessons that vanished and leaves all others as they are.
func (s *Store) RestoreLessons(ctx context.Context) (string, error) {
	return s.change(ctx, func(st *state) (string, error) {
		all := st.stillMissing(st.readLosses())
		// A deletion that looked deliberate comes back only if nothing else is missing.
		if slices.ContainsFunc(all, func(l loss) bool { return l.Alarming }) {
			all = slices.DeleteFunc(all, func(l loss) bool { return !l.Alarming })
		}
		var missing []Lesson
		for _, l := range all {
			missing = append(missing, l.lessons()...)
		}
		if len(missing) == 0 {
			return "No lesson is missing.", nil
		}
		report, err := st.putBack(distinct(missing))
		if err != nil {
			return "", err
		}
		return report, st.writeLosses(nil)
	})
}

// RestoreLesson brings back one lesson, from the archive or from any version in history.
func (s *Store) RestoreLesson(ctx context.Context, id string) (string, error) {
	return s.change(ctx, func(st *state) (string, error) {
		if lesson, err := byID(id, st.copies()); err == nil {
			return fmt.Sprintf("Lesson %s is already in %s.", lesson.ID(), lesson.File), nil
		}
		archived, err := st.archived()
		if err != nil {
			return "", err
		}
		lesson, err := byID(id, archived)
		history := openSeries(s.project, lessonsSeries)
		for _, number := range slices.Backward(history.numbers) {
			if err != nil {
				lesson, err = byID(id, lessonsIn(history.read(number)))
			}
		}
		if err != nil {
			return "", errors.New("neither the archive nor local history has one lesson with that ID: `devinify lesson search WORDS` finds archived ones")
		}
		report, err := st.putBack([]Lesson{lesson})
		if err == nil {
			_, err = st.cut(lesson, archived)
		}
		return report, err
	})
}

// putBack returns each lesson to the file that it was in, if that still has a Lessons section, or else to the lessons file.
func (st *state) putBack(lessons []Lesson) (string, error) {
	var names []string
	byFile := map[string][]Lesson{}
	for _, lesson := range lessons {
		name := st.lessonsFile
		if file := st.find(lesson.File); file != nil && len(file.Lessons) > 0 {
			name = file.Name
		}
		if byFile[name] == nil {
			names = append(names, name)
		}
		byFile[name] = append(byFile[name], lesson)
	}
	for _, name := range names {
		if err := st.insert(name, byFile[name]...); err != nil {
			return "", err
		}
	}
	const shown = 10
	report := fmt.Sprintf("Restored %s to %s:", count(len(lessons), "lesson"), strings.Join(names, " and "))
	for _, lesson := range lessons[:min(len(lessons), shown)] {
		report += "\n" + lesson.ID() + "  " + gist(lesson.Text)
	}
	if len(lessons) > shown {
		report += fmt.Sprintf("\nand %d more, which `devinify lesson list` shows", len(lessons)-shown)
	}
	return report, nil
}
