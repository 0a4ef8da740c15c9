package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/memory/document"
)

// NewLesson is a lesson as a caller gives it.
type NewLesson struct {
	Text string // may have clauses of its own
	document.Clauses
	User     bool // the user stated it
	Personal bool // for all of the user's projects, and no commit
}

// AllClauses returns those in the text and those beside it.
func (l NewLesson) AllClauses() document.Clauses {
	_, typed, _ := document.SplitClauses(l.Text)
	return typed.With(l.Clauses)
}

// compose returns the text to store for a statement and clauses, and refuses a clause that would not work.
func (s *Store) compose(text string, given document.Clauses) (string, error) {
	text, err := s.accept("lesson", text)
	if err != nil {
		return "", err
	}
	text = document.AsItem(text)
	statement, clauses, _ := document.SplitClauses(text)
	if statement == "" {
		return "", fault.Usage("the lesson has no words: say what to do, and why")
	}
	given = given.With(document.Clauses{})
	for i, list := range given.Lists() {
		for j, value := range *list {
			(*list)[j], err = s.acceptCode(document.ClauseNames[i]+" clause", value)
			if err != nil {
				return "", err
			}
			if (*list)[j] == "" {
				return "", fault.Usage("the %s clause is empty", document.ClauseNames[i])
			}
		}
	}
	all := clauses.With(given)
	if all.After("") != clauses.After("") {
		text = all.After(statement)
	}
	if err := cmp.Or(clauseProblem(text), checkFromRoot(s.project.Root, all)); err != nil {
		return "", fault.Usage("%w", err)
	}
	if _, read, _ := document.SplitClauses(text); read.After("") != all.After("") {
		return "", fault.Usage("a backtick that is never closed would hide the lesson's clauses: close it")
	}
	return text, nil
}

// AddLesson records a lesson, unless it is a repeat. A repeat adds its clauses
// to the lesson that is there, and makes that the user's if it comes from the user.
func (s *Store) AddLesson(ctx context.Context, given NewLesson) (string, error) {
	text, err := s.compose(given.Text, given.Clauses)
	if err != nil {
		return "", err
	}
	added := Lesson{Lesson: document.Lesson{Text: text, User: given.User}}
	if !given.Personal {
		return s.change(ctx, func(st *state) (string, error) {
			ofProject := slices.DeleteFunc(st.copies(), Lesson.Personal)
			return st.add(ctx, added, st.homeOf(added), ofProject)
		})
	}
	return s.changeExisting(ctx, func(st *state) (string, error) {
		file, err := st.personalFile()
		if err != nil {
			return "", err
		}
		return st.add(ctx, added, file.Name, lessonsOf([]*File{file}))
	})
}

// homeOf is the file that a lesson belongs in.
func (st *state) homeOf(lesson Lesson) string {
	switch {
	case lesson.Personal():
		return lesson.File
	case lesson.Clauses().Scoped():
		return ScopedFile
	}
	return st.lessonsFile
}

func (st *state) add(ctx context.Context, added Lesson, home string, known []Lesson) (string, error) {
	if _, err := st.writable(home); err != nil {
		return "", err
	}
	statement := added.Statement()
	statements := make([]string, len(known))
	for i, lesson := range known {
		statements[i] = lesson.Statement()
		if !document.Repeats(statements[i], statement) {
			continue
		}
		if report, handled, err := st.repeat(ctx, lesson, added); handled {
			return report, err
		}
	}
	// The search runs while the write waits for the disk.
	nearest := make(chan int, 1)
	go func() { nearest <- mostSimilar(statement, statements) }()
	if err := st.insert(ctx, home, added); err != nil {
		return "", err
	}
	report := fmt.Sprintf("Added lesson %s to %s.", added.ID(), home) + st.retiredNote(added)
	if i := <-nearest; i >= 0 {
		similar := known[i]
		report += fmt.Sprintf("\nIt is similar to %s: %s\nIf it replaces that one, run `%s`.", similar.ID(), gist(similar.String()), similar.removal())
	}
	return report, nil
}

func (l Lesson) removal() string {
	if l.User {
		return "devinify lesson remove --user " + l.ID()
	}
	return "devinify lesson remove " + l.ID()
}

// repeat merges a lesson into a known one that says the same. It declines if the known one is not the caller's to change.
func (st *state) repeat(ctx context.Context, known, added Lesson) (report string, handled bool, err error) {
	report = fmt.Sprintf("Already recorded as %s in %s", known.ID(), known.File)
	if known.Heading != "" {
		report += fmt.Sprintf(", under %q", known.Heading)
	}
	merged := known
	merged.User = known.User || added.User
	clauses := known.Clauses().With(added.Clauses())
	gainsClauses := clauses.After("") != known.Clauses().After("")
	switch {
	case !gainsClauses && merged.User == known.User:
		return report + ".", true, nil
	case known.file.origin == outerProject, known.User && !added.User:
		return "", false, nil
	case !gainsClauses:
		return report + "; it is now one of the user's lessons.", true, st.replace(ctx, known, merged)
	}
	merged.Text = clauses.After(known.Statement())
	report = fmt.Sprintf("%s; with the new clauses it is %s: %s", report, merged.ID(), gist(merged.String()))
	return report, true, st.replace(ctx, known, merged)
}

// retiredNote says so if the same lesson was taken out before, which may have been for a reason.
func (st *state) retiredNote(added Lesson) string {
	const advice = ", so it may be wrong: tell the user that you have added it again."
	archived, _ := st.archived()
	for _, lesson := range archived {
		if document.Repeats(lesson.Statement(), added.Statement()) {
			return fmt.Sprintf("\nThe same lesson was removed before, and is archived as %s%s", lesson.ID(), advice)
		}
	}
	if gone, found := readDepartures(st.project).latest()[item{text: added.Text}.key(lessonsSeries)]; found {
		return "\nThe same lesson was removed before, on " + gone.Day + advice
	}
	return ""
}

func (st *state) insert(ctx context.Context, name string, lessons ...Lesson) error {
	entries := make([]document.Lesson, len(lessons))
	for i, lesson := range lessons {
		entries[i] = lesson.Lesson
	}
	return st.rewrite(ctx, name, func(d *document.Document) (*document.Document, error) { return d.AddLessons(entries) })
}
