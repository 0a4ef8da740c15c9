package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/host"
	"github.com/devinify/devinify/internal/plain"
)

// RestoreLessons brings back the lessons that vanished and leaves all others as they are.
func (s *Store) RestoreLessons(ctx context.Context) (string, error) {
	return s.changeExisting(ctx, func(st *state) (string, error) {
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
		return report + st.instructionsNote(), st.writeLosses(nil)
	})
}

// instructionsNote names a host's rules file that lacks the instructions, since a rewrite takes those too.
func (st *state) instructionsNote() string {
	hosts, _ := host.Select(st.cfg.Hosts)
	for _, h := range hosts {
		if file := st.find(h.Rules); file != nil && file.Block.Empty() {
			return fmt.Sprintf("\n%s also lacks devinify's instructions: `devinify init` puts them back.", file.Name)
		}
	}
	return ""
}

// RestoreLesson brings back one lesson, from the archive or from any version in history.
func (s *Store) RestoreLesson(ctx context.Context, id string) (string, error) {
	return s.changeExisting(ctx, func(st *state) (string, error) {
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
	var report strings.Builder
	fmt.Fprintf(&report, "Restored %s to %s:", plain.Count(len(lessons), "lesson"), strings.Join(names, " and "))
	for _, lesson := range lessons[:min(len(lessons), shown)] {
		fmt.Fprintf(&report, "\n%s  %s", lesson.ID(), gist(lesson.Text))
	}
	if len(lessons) > shown {
		fmt.Fprintf(&report, "\nand %d more, which `devinify lesson list` shows", len(lessons)-shown)
	}
	return report.String(), nil
}
