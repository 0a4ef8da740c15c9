package memory

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/text/passage"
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

// Brief is what an agent needs before it starts: any warning, its plan, a line for each
// other plan, and the lessons that always apply. Over budget, it keeps the plan's open
// steps, then the user's lessons, then those closest to the plan, then the newest.
// A loss is reported by one brief only.
func (s *Store) Brief(ctx context.Context, options BriefOptions) (string, error) {
	view, err := s.Read(ctx)
	if err != nil {
		return "", err
	}
	return view.Brief(ctx, options), nil
}

// Brief is Store.Brief.
func (v View) Brief(ctx context.Context, options BriefOptions) string {
	text, _ := v.brief(ctx, options, v.st.tellAlarms(ctx))
	return text
}

// LeftOut counts the lessons that always apply, and that reach the reader neither in its files nor in its brief.
func (v View) LeftOut(ctx context.Context, options BriefOptions) int {
	_, leftOut := v.brief(ctx, options, nil)
	return leftOut
}

func (v View) brief(ctx context.Context, options BriefOptions, warnings []string) (text string, leftOut int) {
	st := v.st
	room := math.MaxInt / 4
	if options.Budget > 0 {
		room = max(options.Budget, MinBudget)
	}
	for _, file := range st.files {
		if st.emptied(file) != "" {
			warnings = append(warnings, emptiedWarning(file))
		}
	}
	plan, err := v.Plan()
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	for _, warning := range slices.Concat(warnings, plan.Warnings, brokenClauses(st.allFiles())) {
		text += "Warning: " + warning + "\n\n"
	}
	if len(text) > room/3 {
		text = clip(text, room/3) + "\n\n"
	}
	others := clip(st.otherPlans(ctx, plan), room/6)
	room -= len(text) + len(others) + len("\n\n")

	part := st.unloaded(options)
	planPart := plan.within(room - min(len(part.String()), room/2))
	room -= len(planPart)
	if len(part.String()) > room {
		part.fit(room, plan)
	}
	return text + planPart + others + "\n\n" + clip(part.String(), room), part.leftOut
}

func (st *state) otherPlans(ctx context.Context, own Plan) string {
	var lines strings.Builder
	for _, plan := range st.plans() {
		if plan.Name != own.Name {
			lines.WriteString("\n- " + summary(plan.Plan))
		}
	}
	if lines.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("\n\nOther plans, for %s NAME or `devinify plan resume NAME`:%s", option.Spell(ctx, "plan"), lines.String())
}

// lessonsPart is the end of a brief: the lessons that it gives, and a count of each kind that it does not.
type lessonsPart struct {
	lessons                 []Lesson
	loaded, scoped, leftOut int
}

// unloaded returns the lessons that always apply and that the reader lacks.
func (st *state) unloaded(options BriefOptions) lessonsPart {
	arrived := map[string]bool{}
	for name, size := range options.Loaded {
		file := st.find(name)
		if file == nil {
			continue
		}
		for _, lesson := range file.ReadLessons() {
			if _, end := file.Place(lesson); end <= size {
				arrived[lesson.Key()] = true
			}
		}
	}
	if len(arrived) > 0 && options.LoadedAt != 0 && options.LoadedAt != st.version {
		then := map[string]bool{}
		for _, lesson := range lessonsOf(filesIn(openSeries(st.project, lessonsSeries).read(options.LoadedAt))) {
			then[lesson.Key()] = true
		}
		maps.DeleteFunc(arrived, func(key string, _ bool) bool { return !then[key] })
	}
	var part lessonsPart
	for _, lesson := range distinct(st.copies()) {
		switch {
		case arrived[lesson.Key()]:
			part.loaded++
		case lesson.Clauses().Scoped():
			part.scoped++
		default:
			part.lessons = append(part.lessons, lesson)
		}
	}
	return part
}

func (l Lesson) fromUser() bool { return l.User || l.Personal() }

// fit leaves out the lessons that matter least until the part is within room. The rest keep their order.
func (p *lessonsPart) fit(room int, plan Plan) {
	frame := *p
	frame.lessons = []Lesson{{Lesson: document.Lesson{User: true}}, {}}
	frame.leftOut = len(p.lessons)
	room -= len(frame.String())

	picked := make([]bool, len(p.lessons))
	for _, i := range p.byImportance(plan) {
		size := len(document.Bulleted("- ", p.lessons[i].String())) + 1
		switch {
		case picked[i]:
		case size <= room:
			picked[i] = true
			room -= size
		case size < MinBudget/2 && !p.lessons[i].fromUser():
			// A lesser lesson does not get in for being shorter. Only a very long one is stepped over.
			room = 0
		}
	}
	all := p.lessons
	p.lessons = nil
	for i, lesson := range all {
		if picked[i] {
			p.lessons = append(p.lessons, lesson)
		}
	}
	p.leftOut = len(all) - len(p.lessons)
}

// byImportance lists the lessons' places: the user's, then those closest to the plan, then all, newest first.
func (p *lessonsPart) byImportance(plan Plan) []int {
	var users, closest, latest []int
	for i, lesson := range slices.Backward(p.lessons) {
		latest = append(latest, i)
		if lesson.fromUser() {
			users = append(users, i)
		}
	}
	task := []string{plan.Goal}
	for _, step := range plan.Open() {
		task = append(task, step.Text)
	}
	for _, match := range passage.Rank(clip(strings.Join(task, " "), 2000), keysOf(p.lessons)) {
		closest = append(closest, match.Index)
	}
	return slices.Concat(users, closest, latest)
}

func (p *lessonsPart) String() string {
	var users, learned strings.Builder
	for _, lesson := range p.lessons {
		list := &learned
		if lesson.fromUser() {
			list = &users
		}
		list.WriteString(document.Bulleted("- ", lesson.String()))
		list.WriteByte('\n')
	}
	text := ""
	if users.Len() > 0 {
		text += "Lessons from the user:\n" + users.String() + "\n"
	}
	if learned.Len() > 0 {
		text += "Lessons learned:\n" + learned.String() + "\n"
	}
	if p.loaded > 0 {
		text += fmt.Sprintf("Your rules files hold %s, not repeated here.\n", plain.Count(p.loaded, "lesson"))
	}
	if p.scoped > 0 {
		text += fmt.Sprintf("Kept for a matching file, command or error: %s. Without hooks, ask `devinify lesson match`.\n", plain.Count(p.scoped, "lesson"))
	}
	if p.leftOut > 0 {
		text += fmt.Sprintf("%s did not fit: `devinify lesson search WORDS` finds them, and `devinify brief` prints all.\n", plain.Count(p.leftOut, "more lesson"))
	}
	if text == "" {
		return "There are no lessons yet. After a correction, or a mistake that you fixed, run `devinify lesson add TEXT`."
	}
	return strings.TrimRight(text, "\n")
}

// within is String in at most room bytes. The goal and the open steps are the last to go.
func (p Plan) within(room int) string {
	if whole := p.String(); len(whole) <= room {
		return whole
	}
	const notice = "\n\nThe plan is cut to fit: `devinify plan` shows all of it."
	room -= len(notice)
	own := p.title() + "\n\n" + p.Body
	if len(own) <= room || len(p.Open()) == 0 {
		return clip(own, room) + notice
	}
	short := p.title() + "\n"
	if p.Goal != "" {
		short += "\n" + document.GoalLabel + gist(p.Goal) + "\n"
	}
	for _, step := range p.Open() {
		if len(short) <= room {
			short += "\n" + step.String()
		}
	}
	return clip(short, room) + notice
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
