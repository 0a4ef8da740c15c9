package memory

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/text/passage"
)

// Lesson is a lesson and where it is kept.
type Lesson struct {
	document.Lesson
	File     string // from the project's root; absolute for a personal lesson
	Archived bool

	file *File
}

// Personal reports whether the lesson is the user's own for all their projects.
func (l Lesson) Personal() bool { return l.file != nil && l.file.origin == personal }

// Root is the folder that the lesson's paths start from, and that its checks run in.
func (l Lesson) Root() string { return l.file.root }

// Line is the number of the lesson's first line in its file.
func (l Lesson) Line() int {
	line, _ := l.file.Place(l.Lesson)
	return line
}

// Clauses returns those of the lesson's clauses that can be read.
func (l Lesson) Clauses() document.Clauses {
	_, clauses, _ := document.SplitClauses(l.Text)
	return clauses
}

// Statement is the lesson's text without its clauses.
func (l Lesson) Statement() string {
	statement, _, _ := document.SplitClauses(l.Text)
	return statement
}

// JudgesChanges reports whether the lesson has a clause that is about which files have changed, and how.
func (l Lesson) JudgesChanges() bool {
	clauses := l.Clauses()
	return len(clauses.Checks)+len(clauses.NeverEdit)+len(clauses.NeverWrite) > 0
}

// LessonJSON is a lesson as --json prints it.
type LessonJSON struct {
	ID       string `json:"id"`
	Text     string `json:"text"`
	User     bool   `json:"user"`
	File     string `json:"file"`
	Archived bool   `json:"archived"`
	Personal bool   `json:"personal,omitempty"`
	Heading  string `json:"heading,omitempty"`
	document.Clauses
}

// JSON returns the lesson in that form.
func (l Lesson) JSON() LessonJSON {
	return LessonJSON{l.ID(), l.Text, l.User, l.File, l.Archived, l.Personal(), l.Heading, l.Clauses()}
}

// Listed is the lesson after its ID, with its later lines indented.
func (l Lesson) Listed() string {
	prefix := l.ID() + "  "
	if l.User {
		prefix += "[user] "
	}
	if l.Personal() {
		prefix += "[personal] "
	}
	if l.Archived {
		prefix += "[archived] "
	}
	return prefix + strings.TrimPrefix(document.Bulleted("    ", l.String()), "    ")
}

// Listing is the answer to a question about lessons.
type Listing struct {
	Lessons  []Lesson
	Warnings []string // about files that may hold more, and clauses that cannot be read
}

func (l Listing) String() string {
	var text bytes.Buffer
	for _, lesson := range l.Lessons {
		fmt.Fprintln(&text, lesson.Listed())
	}
	return text.String()
}

func lessonsOf(files []*File) []Lesson {
	count := 0
	for _, file := range files {
		count += len(file.ReadLessons())
	}
	lessons := make([]Lesson, 0, count)
	for _, file := range files {
		for _, lesson := range file.ReadLessons() {
			lessons = append(lessons, Lesson{lesson, file.Name, file.Name == ArchiveFile, file})
		}
	}
	return lessons
}

func (st *state) allFiles() []*File { return slices.Concat(st.inherited, st.files) }

// copies returns the lessons of all files, repeats included. Those of the
// lessons file come last, so that later always means newer.
func (st *state) copies() []Lesson {
	files := st.allFiles()
	if i := slices.IndexFunc(files, func(f *File) bool { return f.Is(st.lessonsFile) }); i >= 0 {
		last := files[i]
		files = append(slices.Delete(files, i, i+1), last)
	}
	return lessonsOf(files)
}

// distinct keeps the first copy of each lesson. It is the user's if any copy is.
func distinct(copies []Lesson) []Lesson {
	lessons := make([]Lesson, 0, len(copies))
	places := make(map[string]int, len(copies))
	for _, lesson := range copies {
		key := lesson.Key()
		if i, seen := places[key]; seen {
			lessons[i].User = lessons[i].User || lesson.User
			continue
		}
		places[key] = len(lessons)
		lessons = append(lessons, lesson)
	}
	return lessons
}

func (st *state) archived() ([]Lesson, error) {
	file, err := readFile(st.project, ArchiveFile)
	if err != nil {
		return nil, err
	}
	return lessonsOf([]*File{file}), nil
}

// Lessons returns the lessons that are in use.
func (v View) Lessons() []Lesson { return distinct(v.st.copies()) }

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
	return Listing{distinct(append(st.copies(), archived...)), append(st.warnings, brokenClauses(st.allFiles())...)}, err
}

// SearchLessons returns the lessons that match any of the words, best first, archived ones included.
func (s *Store) SearchLessons(ctx context.Context, words string) (Listing, error) {
	words = strings.TrimSpace(words)
	if words == "" {
		return Listing{}, fault.Usage("give some words to search for")
	}
	listing, err := s.Lessons(ctx, true)
	all := listing.Lessons
	listing.Lessons = nil
	ranked := make([]bool, len(all))
	for _, match := range passage.Rank(words, keysOf(all)) {
		listing.Lessons = append(listing.Lessons, all[match.Index])
		ranked[match.Index] = true
	}
	// Ranking goes by whole words, so it cannot find "&&", half a word or an ID.
	lower := strings.ToLower(words)
	for i, lesson := range all {
		if !ranked[i] && (strings.Contains(strings.ToLower(lesson.Text), lower) || lesson.ID() == lower) {
			listing.Lessons = append(listing.Lessons, lesson)
		}
	}
	return listing, err
}

func keysOf(lessons []Lesson) []string {
	keys := make([]string, len(lessons))
	for i, lesson := range lessons {
		keys[i] = lesson.Key()
	}
	return keys
}

// NearDuplicates returns the places of pairs of lessons that say nearly the same, or the opposite.
// Each is compared with all before it, so only the newest thousand take part.
func NearDuplicates(lessons []Lesson) [][2]int {
	first := len(lessons) - len(newest(lessons, 1000))
	var pairs [][2]int
	var earlier []string
	for i, lesson := range lessons[first:] {
		if twin := mostSimilar(lesson.Statement(), earlier); twin >= 0 {
			pairs = append(pairs, [2]int{first + twin, first + i})
		}
		earlier = append(earlier, lesson.Statement())
	}
	return pairs
}

const shortestID = 4

// byID finds a lesson by its ID or the start of it. Of several copies it prefers one that can be changed.
func byID(id string, copies []Lesson) (Lesson, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	var found *Lesson
	for _, lesson := range copies {
		switch {
		case len(id) < shortestID || !strings.HasPrefix(lesson.ID(), id):
		case found == nil, found.file.origin != thisProject && found.ID() == lesson.ID():
			found = &lesson
		case found.ID() != lesson.ID():
			return Lesson{}, fmt.Errorf("the ID %s fits several lessons: give more of it", id)
		default:
			found.User = found.User || lesson.User
		}
	}
	if found == nil {
		return Lesson{}, fmt.Errorf("no lesson has the ID %q, and an ID changes with its text: `devinify lesson list` shows them", plain.Shorten(id, 40))
	}
	return *found, nil
}
