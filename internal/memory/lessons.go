package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/passage"
)

// ArchiveFile holds the lessons that have left the prompt. It is meant to be committed.
const ArchiveFile = config.StateDirName + "/archive.md"

// Listing is the answer to a question about lessons.
type Listing struct {
	Lessons  []Lesson
	Warnings []string // about files that may hold more
}

// String gives each lesson below its ID, with its later lines indented.
func (l Listing) String() string {
	var text strings.Builder
	for _, lesson := range l.Lessons {
		prefix := lesson.ID() + "  "
		if lesson.User {
			prefix += "[user] "
		}
		if lesson.Archived {
			prefix += "[archived] "
		}
		text.WriteString(prefix + strings.TrimPrefix(bulleted("    ", lesson.Text), "    ") + "\n")
	}
	return text.String()
}

// copies returns the lessons of all files, repeats included. Those of the
// lessons file come last, so that later always means newer.
func (st *state) copies() []Lesson {
	var others, newest []Lesson
	for _, file := range st.files {
		if file.Is(st.lessonsFile) {
			newest = file.lessons()
		} else {
			others = append(others, file.lessons()...)
		}
	}
	return append(others, newest...)
}

func (f *File) lessons() []Lesson {
	lessons := f.ReadLessons()
	for i := range lessons {
		lessons[i].File, lessons[i].Archived = f.Name, f.Name == ArchiveFile
	}
	return lessons
}

// distinct keeps the first copy of each lesson. It is the user's if any copy is.
func distinct(copies []Lesson) []Lesson {
	lessons, places := make([]Lesson, 0, len(copies)), make(map[string]int, len(copies))
	for _, lesson := range copies {
		if i, seen := places[lesson.key]; seen {
			lessons[i].User = lessons[i].User || lesson.User
			continue
		}
		places[lesson.key] = len(lessons)
		lessons = append(lessons, lesson)
	}
	return lessons
}

func (st *state) archived() ([]Lesson, error) {
	file, err := readFile(st.project, ArchiveFile)
	if err != nil {
		return nil, err
	}
	return file.lessons(), nil
}

// Lessons returns the lessons in use, and after them the archived ones if asked.
func (s *Store) Lessons(ctx context.Context, withArchived bool) (Listing, error) {
	st, err := s.view(ctx)
	if err != nil {
		return Listing{}, err
	}
	var archived []Lesson
	if withArchived {
		archived, err = st.archived()
	}
	return Listing{distinct(append(st.copies(), archived...)), st.warnings}, err
}

// SearchLessons returns the lessons that match any of the words, best first, archived ones included.
func (s *Store) SearchLessons(ctx context.Context, words string) (Listing, error) {
	if words = strings.TrimSpace(words); words == "" {
		return Listing{}, fault.Usage("give some words to search for")
	}
	listing, err := s.Lessons(ctx, true)
	all := listing.Lessons
	listing.Lessons = nil
	for _, match := range passage.Rank(words, keyList(all)) {
		listing.Lessons = append(listing.Lessons, all[match.Index])
	}
	// Ranking goes by whole words, so it cannot find "&&", half a word or an ID.
	ranked, lower := keysOf(listing.Lessons), strings.ToLower(words)
	for _, lesson := range all {
		if !ranked[lesson.key] && (strings.Contains(strings.ToLower(lesson.Text), lower) || lesson.ID() == lower) {
			listing.Lessons = append(listing.Lessons, lesson)
		}
	}
	return listing, err
}

func keyList(lessons []Lesson) []string {
	keys := make([]string, len(lessons))
	for i, lesson := range lessons {
		keys[i] = lesson.key
	}
	return keys
}

// Two lessons that share this much of their words probably say the same, or the opposite.
const nearRepeat = 0.6

// mostSimilar returns which of keys is nearly repeated by key, or -1.
func mostSimilar(key string, keys []string) int {
	const candidates = 12
	matches, best, bar := passage.Rank(key, keys), -1, nearRepeat
	for _, match := range matches[:min(len(matches), candidates)] {
		if score := passage.Similarity(key, keys[match.Index]); score > bar || score == bar && best < 0 {
			best, bar = match.Index, score
		}
	}
	return best
}

// AddLesson records a lesson, unless it is a repeat. A repeat that comes from the user becomes the user's.
func (s *Store) AddLesson(ctx context.Context, text string, user bool) (string, error) {
	text, err := s.accept("lesson", text)
	if err != nil {
		return "", err
	}
	added := Lesson{Text: asItem(text), User: user}
	added.key = unwrap(added.Text)
	return s.change(ctx, func(st *state) (string, error) {
		if _, err := st.writable(st.lessonsFile); err != nil {
			return "", err
		}
		known := st.copies()
		if i := slices.IndexFunc(known, func(l Lesson) bool { return repeats(l.key, added.key) }); i >= 0 {
			return st.repeated(known[i], user)
		}
		// The search runs while the write waits for the disk.
		nearest := make(chan int, 1)
		go func() { nearest <- mostSimilar(added.key, keyList(known)) }()
		if err := st.insert(st.lessonsFile, added); err != nil {
			return "", err
		}
		report := fmt.Sprintf("Added lesson %s to %s.", added.ID(), st.lessonsFile)
		if i := <-nearest; i >= 0 {
			similar := known[i]
			report += fmt.Sprintf("\nIt is similar to %s: %s\nIf it replaces that one, run `%s`.", similar.ID(), gist(similar.Text), similar.removal())
		}
		return report, nil
	})
}

func (l Lesson) removal() string {
	if l.User {
		return "devinify lesson remove --user " + l.ID()
	}
	return "devinify lesson remove " + l.ID()
}

func (st *state) repeated(known Lesson, user bool) (string, error) {
	if !user || known.User {
		return fmt.Sprintf("Already recorded as %s in %s.", known.ID(), known.File), nil
	}
	known.User = true
	err := st.rewrite(known.File, func(d *Document) (*Document, error) {
		d, err := d.removeLessons(known.sameAs)
		if err != nil {
			return nil, err
		}
		return d.insertLessons([]Lesson{known})
	})
	return fmt.Sprintf("Already recorded as %s in %s; it is now one of the user's lessons.", known.ID(), known.File), err
}

func (l Lesson) sameAs(other Lesson) bool { return l.key == other.key }

func (st *state) insert(name string, lessons ...Lesson) error {
	return st.rewrite(name, func(d *Document) (*Document, error) { return d.insertLessons(lessons) })
}

// cut removes every one of copies that is the lesson, and returns the files that had it.
func (st *state) cut(lesson Lesson, copies []Lesson) ([]string, error) {
	names, err := st.holders(lesson, copies)
	for _, name := range names {
		if err == nil {
			err = st.rewrite(name, func(d *Document) (*Document, error) { return d.removeLessons(lesson.sameAs) })
		}
	}
	return names, err
}

// holders returns the files that have the lesson, if all of them can be written to.
func (st *state) holders(lesson Lesson, copies []Lesson) ([]string, error) {
	var names []string
	for _, other := range copies {
		if lesson.sameAs(other) && !slices.Contains(names, other.File) {
			if _, err := st.writable(other.File); err != nil {
				return nil, err
			}
			names = append(names, other.File)
		}
	}
	return names, nil
}

const shortestID = 4

// byID finds a lesson by its ID or the start of it.
func byID(id string, copies []Lesson) (Lesson, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	matches := slices.DeleteFunc(distinct(copies), func(l Lesson) bool {
		return len(id) < shortestID || !strings.HasPrefix(l.ID(), id)
	})
	switch len(matches) {
	case 0:
		return Lesson{}, fmt.Errorf("no lesson has the ID %q, and an ID changes with its text: `devinify lesson list` shows them", gist(id))
	case 1:
		return matches[0], nil
	}
	return Lesson{}, fmt.Errorf("the ID %s fits %d lessons: give more of it, or edit %s by hand", id, len(matches), matches[0].File)
}

// toTakeOut is byID for a lesson that is to leave the prompt, which for the user's needs the user's word.
func toTakeOut(id string, user bool, copies []Lesson) (Lesson, error) {
	lesson, err := byID(id, copies)
	if err == nil && lesson.User && !user {
		err = fmt.Errorf("%s is one of the user's own lessons: pass --user, and only if the user asked for this", lesson.ID())
	}
	return lesson, err
}

// RemoveLesson deletes a lesson, archived or not. One of the user's needs user to be set.
func (s *Store) RemoveLesson(ctx context.Context, id string, user bool) (string, error) {
	return s.changeExisting(ctx, func(st *state) (string, error) {
		archived, err := st.archived()
		if err != nil {
			return "", err
		}
		copies := append(st.copies(), archived...)
		lesson, err := toTakeOut(id, user, copies)
		if err != nil {
			return "", err
		}
		names, err := st.cut(lesson, copies)
		return fmt.Sprintf("Removed lesson %s from %s: %s", lesson.ID(), strings.Join(names, " and "), gist(lesson.Text)), err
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
		lesson, err := toTakeOut(id, user, append(slices.Clip(copies), archived...))
		if err != nil {
			return "", err
		}
		if lesson.Archived {
			return fmt.Sprintf("Lesson %s is already in %s.", lesson.ID(), ArchiveFile), nil
		}
		if _, err := st.holders(lesson, copies); err != nil {
			return "", err
		}
		// The archive first: a kill in between leaves two copies, not none.
		if err := st.rewrite(ArchiveFile, func(d *Document) (*Document, error) { return d.AddLessons([]Lesson{lesson}) }); err != nil {
			return "", err
		}
		_, err = st.cut(lesson, copies)
		return fmt.Sprintf("Archived lesson %s in %s, where `devinify lesson search` still finds it.", lesson.ID(), ArchiveFile), err
	})
}
