package memory

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/plain"
)

// BriefOptions suit a brief to its reader. The zero value asks for everything.
type BriefOptions struct {
	// Budget is the most bytes that the brief may have, or 0 for no limit.
	// Below MinBudget it counts as MinBudget.
	Budget int

	// Loaded names the files that the reader has in its prompt already, each
	// with how many bytes of it arrive there. Their lessons are left out.
	Loaded map[string]int

	// LoadedAt is the View.Version at which the reader loaded them, or 0 for now.
	LoadedAt int
}

// MinBudget has room for a warning, and for saying how to get what was cut.
const MinBudget = 1000

// Brief is what an agent needs before it starts: any warning, the plan and the
// lessons. Over budget, it keeps the plan's open steps, then the user's
// lessons, then the newest, and says how to get the rest. A loss is
// reported by one brief only.
func (s *Store) Brief(ctx context.Context, options BriefOptions) (string, error) {
	view, err := s.Read(ctx)
	if err != nil {
		return "", err
	}
	return view.Brief(ctx, options), nil
}

// View is the lessons and the plan as read at one moment, for a caller with several questions.
type View struct{ st *state }

// Read returns a view of the files as they are now.
func (s *Store) Read(ctx context.Context) (View, error) {
	st, err := s.view(ctx)
	return View{st}, err
}

// InUse reports whether the project has been set up, by `devinify init` or by hand.
func (v View) InUse() bool {
	return len(v.st.cfg.Hosts) > 0 || slices.ContainsFunc(v.st.files, func(f *File) bool { return len(f.Lessons)+len(f.planSections()) > 0 })
}

// Plan returns the plan.
func (v View) Plan() Plan { return v.st.plan() }

// Version is a number that grows when the lessons change, or 0 where history cannot be kept.
func (v View) Version() int { return v.st.version }

// Brief is Store.Brief.
func (v View) Brief(ctx context.Context, options BriefOptions) string {
	st := v.st
	room := math.MaxInt / 4
	if options.Budget > 0 {
		room = max(options.Budget, MinBudget)
	}
	plan := st.plan()
	warnings := ""
	for _, warning := range append(st.alarms(ctx), plan.Warnings...) {
		if warning != "" {
			warnings += "Warning: " + warning + "\n\n"
		}
	}
	if len(warnings) > room/2 {
		warnings = clip(warnings, room/2) + "\n\n"
	}
	room -= len(warnings) + len("\n\n")

	lessons, loaded := st.unloaded(options)
	all := lessonsPart(lessons, loaded, 0)
	planPart := plan.within(room - min(len(all), room/2))
	if room -= len(planPart); len(all) > room {
		kept := fitting(lessons, room-len(lessonsPart([]Lesson{{User: true}, {}}, loaded, len(lessons))))
		all = lessonsPart(kept, loaded, len(lessons)-len(kept))
	}
	return warnings + planPart + "\n\n" + all
}

// unloaded returns the lessons that the reader lacks, and how many others there are.
func (st *state) unloaded(options BriefOptions) (lessons []Lesson, others int) {
	arrived := map[string]bool{}
	for name, size := range options.Loaded {
		if file := st.find(name); file != nil {
			for _, lesson := range file.entries {
				if file.lines[lesson.end-1].end <= size {
					arrived[lesson.key] = true
				}
			}
		}
	}
	if len(arrived) > 0 && options.LoadedAt != 0 && options.LoadedAt != st.version {
		then := keysOf(lessonsIn(openSeries(st.project, lessonsSeries).read(options.LoadedAt)))
		maps.DeleteFunc(arrived, func(key string, _ bool) bool { return !then[key] })
	}
	return slices.DeleteFunc(distinct(st.copies()), func(l Lesson) bool { return arrived[l.key] }), len(arrived)
}

// fitting picks the lessons that fit in room, the user's first and then the newest, and keeps their order.
func fitting(lessons []Lesson, room int) []Lesson {
	picked := make([]bool, len(lessons))
	for _, user := range []bool{true, false} {
		for i, lesson := range slices.Backward(lessons) {
			size := len(bulleted("- ", lesson.Text)) + 1
			switch {
			case lesson.User != user:
			case size <= room:
				picked[i], room = true, room-size
			case size < MinBudget/2 && !user:
				// An older lesson does not get in for being shorter. Only a very long one is stepped over.
				room = 0
			}
		}
	}
	var kept []Lesson
	for i, lesson := range lessons {
		if picked[i] {
			kept = append(kept, lesson)
		}
	}
	return kept
}

func lessonsPart(lessons []Lesson, loaded, leftOut int) string {
	var part strings.Builder
	for _, group := range []struct {
		user  bool
		title string
	}{{true, "Lessons from the user:\n"}, {false, "Lessons learned:\n"}} {
		for _, lesson := range lessons {
			if lesson.User == group.user {
				part.WriteString(group.title)
				part.WriteString(bulleted("- ", lesson.Text))
				part.WriteByte('\n')
				group.title = ""
			}
		}
		if group.title == "" {
			part.WriteByte('\n')
		}
	}
	if loaded > 0 {
		fmt.Fprintf(&part, "Your rules files hold %s, not repeated here.\n", plain.Count(loaded, "lesson"))
	}
	if leftOut > 0 {
		fmt.Fprintf(&part, "%s did not fit: `devinify lesson search WORDS` finds them, and `devinify brief` prints all.\n", plain.Count(leftOut, "more lesson"))
	}
	if part.Len() == 0 {
		return "There are no lessons yet. After a correction or a mended mistake, run `devinify lesson add TEXT`."
	}
	return strings.TrimRight(part.String(), "\n")
}

// within is String in at most room bytes. The goal and the open steps are the last to go.
func (p Plan) within(room int) string {
	if whole := p.String(); len(whole) <= room {
		return whole
	}
	const notice = "\n\nThe plan is cut to fit: `devinify plan` shows all of it."
	short := p.title() + "\n"
	if p.Goal != "" {
		short += "\n" + goalLabel + gist(p.Goal) + "\n"
	}
	for _, step := range p.Open() {
		if len(short) <= room {
			short += "\n" + step.String()
		}
	}
	if len(p.Open()) == 0 {
		short = p.String()
	}
	return clip(short, room-len(notice)) + notice
}

// clip cuts text to at most size bytes, at a line's end if one is near.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	text = text[:max(size, 0)]
	if end := strings.LastIndexByte(text, '\n'); end > size/2 {
		text = text[:end]
	}
	return strings.TrimRight(strings.ToValidUTF8(text, ""), "\n")
}
