package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/memory/document"
)

// toChange is byID for a lesson that is to be changed, which for the user's needs the user's word.
func toChange(ctx context.Context, id string, user bool, copies []Lesson) (Lesson, error) {
	lesson, err := byID(id, copies)
	if err == nil && lesson.User && !user {
		err = fmt.Errorf("%s is one of the user's own lessons: pass %s, and only if the user asked for this", lesson.ID(), option.Spell(ctx, "user"))
	}
	return lesson, err
}

// holders returns the files that have the lesson and are of its origin, if all of them can be written to.
func (st *state) holders(lesson Lesson, copies []Lesson) ([]string, error) {
	var names []string
	id := lesson.ID()
	for _, other := range copies {
		if other.file.origin != lesson.file.origin || other.ID() != id || slices.Contains(names, other.File) {
			continue
		}
		if _, err := st.writable(other.File); err != nil {
			return nil, err
		}
		names = append(names, other.File)
	}
	return names, nil
}

// cut removes every one of copies that is the lesson, and returns the files that had it.
func (st *state) cut(ctx context.Context, lesson Lesson, copies []Lesson) ([]string, error) {
	return st.editCopies(ctx, lesson, copies, func(d *document.Document) (*document.Document, error) {
		return d.RemoveLessons(lesson.ID())
	})
}

func (st *state) editCopies(ctx context.Context, lesson Lesson, copies []Lesson, edit func(*document.Document) (*document.Document, error)) ([]string, error) {
	names, err := st.holders(lesson, copies)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := st.rewrite(ctx, name, edit); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// replace puts a changed lesson in place of an old one. It moves only if it must: to the user's heading, or out of the prompt.
func (st *state) replace(ctx context.Context, old, changed Lesson) error {
	copies := st.copies()
	home := st.homeOf(changed)
	if changed.Clauses().Scoped() != old.Clauses().Scoped() && home != old.File {
		if _, err := st.holders(old, copies); err != nil {
			return err
		}
		// The new one first: a kill in between leaves two copies, not none.
		if err := st.insert(ctx, home, changed); err != nil {
			return err
		}
		_, err := st.cut(ctx, old, copies)
		return err
	}
	_, err := st.editCopies(ctx, old, copies, func(d *document.Document) (*document.Document, error) {
		if changed.User == old.User {
			return d.RewordLessons(old.ID(), changed.Text)
		}
		d, err := d.RemoveLessons(old.ID())
		if err != nil {
			return nil, err
		}
		return d.AddLessons([]document.Lesson{changed.Lesson})
	})
	return err
}

// EditLesson rewords a lesson, unless the new text is empty. It keeps each kind of clause that the caller does not give anew.
func (s *Store) EditLesson(ctx context.Context, id string, given NewLesson) (string, error) {
	return s.changeExisting(ctx, func(st *state) (string, error) {
		old, err := toChange(ctx, id, given.User, st.copies())
		if err != nil {
			return "", err
		}
		statement, typed, err := document.SplitClauses(given.Text)
		if err == nil && strings.TrimSpace(statement) == "" {
			statement = old.Statement()
		}
		clauses, kept := typed.With(given.Clauses), old.Clauses()
		for i, list := range clauses.Lists() {
			if len(*list) == 0 {
				*list = *kept.Lists()[i]
			}
			// An empty value drops that kind of clause.
			*list = slices.DeleteFunc(*list, func(value string) bool { return value == "" })
		}
		changed := old
		changed.Text, err = s.compose(statement, clauses)
		if err != nil {
			return "", err
		}
		if err := st.replace(ctx, old, changed); err != nil {
			return "", err
		}
		return fmt.Sprintf("Lesson %s is now %s: %s", old.ID(), changed.ID(), gist(changed.String())), nil
	})
}

// RemoveLesson deletes a lesson, archived or not. One of the user's needs user to be set.
func (s *Store) RemoveLesson(ctx context.Context, id string, user bool) (string, error) {
	return s.changeExisting(ctx, func(st *state) (string, error) {
		archived, err := st.archived()
		if err != nil {
			return "", err
		}
		copies := append(st.copies(), archived...)
		lesson, err := toChange(ctx, id, user, copies)
		if err != nil {
			return "", err
		}
		names, err := st.cut(ctx, lesson, copies)
		if err != nil {
			return "", err
		}
		report := fmt.Sprintf("Removed lesson %s from %s: ", lesson.ID(), strings.Join(names, " and "))
		// History has no copy of a personal lesson.
		if lesson.Personal() {
			return report + lesson.String(), nil
		}
		return report + gist(lesson.String()), noteDepartures(st.project, lessonsSeries, []item{{text: lesson.Text}}, nil)
	})
}

// ArchiveLesson moves a lesson to ArchiveFile. One of the user's needs user to be set.
func (s *Store) ArchiveLesson(ctx context.Context, id string, user bool) (string, error) {
	return s.changeExisting(ctx, func(st *state) (string, error) {
		archived, err := st.archived()
		if err != nil {
			return "", err
		}
		copies := st.copies()
		lesson, err := toChange(ctx, id, user, slices.Concat(copies, archived))
		if err != nil {
			return "", err
		}
		if lesson.Archived {
			return fmt.Sprintf("Lesson %s is already in %s.", lesson.ID(), ArchiveFile), nil
		}
		if lesson.Personal() {
			return "", fmt.Errorf("%s is a personal lesson, and the archive is committed: run `%s`", lesson.ID(), lesson.removal())
		}
		if _, err := st.holders(lesson, copies); err != nil {
			return "", err
		}
		// The archive first: a kill in between leaves two copies, not none.
		if err := st.insert(ctx, ArchiveFile, lesson); err != nil {
			return "", err
		}
		if _, err := st.cut(ctx, lesson, copies); err != nil {
			return "", err
		}
		return fmt.Sprintf("Archived lesson %s in %s, where `devinify lesson search` still finds it.", lesson.ID(), ArchiveFile), nil
	})
}
