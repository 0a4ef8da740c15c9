package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
)

// searchHistory gives look the versions of a series, newest first, until one has
// something to bring back. After a warning it goes on to the version before that loss.
func (st *state) searchHistory(name string, look func(version string, number int) (found bool)) error {
	s := openSeries(st.project, name)
	all := readAlarms(st.project)
	isOurs := func(a alarm) bool { return a.Series == name }
	oldest := s.last()
	if i := slices.IndexFunc(all.Alarms, isOurs); i >= 0 {
		oldest = all.Alarms[i].Version
	}
	found := false
	for _, number := range slices.Backward(s.numbers) {
		if found && number < oldest {
			break
		}
		found = look(s.read(number), number) || found
	}
	if !slices.ContainsFunc(all.Alarms, isOurs) {
		return nil
	}
	all.Alarms = slices.DeleteFunc(all.Alarms, isOurs)
	return all.write(st.project)
}

// RestoreLessons brings back the lessons that last vanished other than by a command,
// and leaves all others as they are. Each further call reaches further back.
func (s *Store) RestoreLessons(ctx context.Context) (string, error) {
	return s.changeExisting(ctx, func(st *state) (string, error) {
		if report, err := st.refill(ctx); report != "" || err != nil {
			return report, err
		}
		present := lessonItems(st.holding(subjects[0]))
		gone := readDepartures(st.project).latest()
		var missing []Lesson
		var source int
		err := st.searchHistory(lessonsSeries, func(version string, number int) bool {
			files := filesIn(version)
			wanted := map[string]bool{}
			for _, it := range without(lessonItems(files), present) {
				wanted[it.text] = !gone[it.key(lessonsSeries)].Meant
				present = append(present, it)
			}
			lessons := slices.DeleteFunc(lessonsOf(files), func(l Lesson) bool { return !wanted[l.Text] })
			if len(lessons) > 0 {
				missing, source = append(lessons, missing...), number
			}
			return len(lessons) > 0
		})
		if err != nil || len(missing) == 0 {
			return "No lesson is missing.", err
		}
		report, err := st.putBack(ctx, distinct(missing))
		return report + st.rewriteNote(source), err
	})
}

// refill gives the files that are suddenly empty all that they held.
func (st *state) refill(ctx context.Context) (string, error) {
	var reports []string
	for _, file := range st.files {
		earlier := st.emptied(file)
		if earlier == "" {
			continue
		}
		if err := st.save(ctx, file, file.Replace(document.Span{End: len(file.Text)}, earlier)); err != nil {
			return "", err
		}
		reports = append(reports, fmt.Sprintf("Restored all of %s, with %s.", file.Name, plain.Count(len(file.ReadLessons()), "lesson")))
	}
	return strings.Join(reports, "\n"), nil
}

// rewriteNote names a host's rules file that lacks the instructions, since a rewrite takes those too, and the user's own rules.
func (st *state) rewriteNote(version int) string {
	s := openSeries(st.project, lessonsSeries)
	for _, earlier := range filesIn(s.read(version)) {
		file := st.find(earlier.Name)
		if file != nil && file.Block.Empty() && !earlier.Block.Empty() && slices.Contains(host.RulesFiles(), file.Name) {
			return fmt.Sprintf("\n%s also lacks devinify's instructions: `devinify init` puts them back. The whole earlier file is in %s.",
				file.Name, s.nameOf(version))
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
				lesson, err = byID(id, lessonsOf(filesIn(history.read(number))))
			}
		}
		if err != nil {
			return "", errors.New("neither the archive nor local history has one lesson with that ID: `devinify lesson search WORDS` finds archived ones")
		}
		report, err := st.putBack(ctx, []Lesson{lesson})
		if err != nil {
			return "", err
		}
		_, err = st.cut(ctx, lesson, archived)
		return report, err
	})
}

// putBack returns each lesson to the file that it was in, if that still has a Lessons section, or else to where a new one would go.
func (st *state) putBack(ctx context.Context, lessons []Lesson) (string, error) {
	var names []string
	byFile := map[string][]Lesson{}
	for _, lesson := range lessons {
		name := st.homeOf(lesson)
		if file := st.find(lesson.File); file != nil && len(file.Lessons) > 0 {
			name = file.Name
		}
		if byFile[name] == nil {
			names = append(names, name)
		}
		byFile[name] = append(byFile[name], lesson)
	}
	for _, name := range names {
		if err := st.insert(ctx, name, byFile[name]...); err != nil {
			return "", err
		}
	}
	const shown = 10
	var report strings.Builder
	fmt.Fprintf(&report, "Restored %s to %s:", plain.Count(len(lessons), "lesson"), strings.Join(names, " and "))
	for _, lesson := range lessons[:min(len(lessons), shown)] {
		fmt.Fprintf(&report, "\n%s  %s", lesson.ID(), gist(lesson.String()))
	}
	if len(lessons) > shown {
		fmt.Fprintf(&report, "\nand %d more, which `devinify lesson list` shows", len(lessons)-shown)
	}
	return report.String(), nil
}
