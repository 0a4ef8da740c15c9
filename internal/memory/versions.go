package memory

import (
	"context"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/config"
)

// tracked is a series with its newest version at hand.
type tracked struct {
	*series
	newest string
}

func track(project *config.Project, name string) *tracked {
	s := openSeries(project, name)
	return &tracked{s, s.latest()}
}

func (t *tracked) update(version string) error {
	if version == t.newest {
		return nil
	}
	_, err := t.add(version)
	if err == nil {
		t.newest = version
	}
	return err
}

// versions is the history of a project's sections.
type versions struct{ lessons, plan *tracked }

const lessonsSeries = "lessons"

func openVersions(project *config.Project) versions {
	return versions{track(project, lessonsSeries), track(project, "plan")}
}

func (st *state) lessonsVersion() string {
	var excerpts []excerpt
	for _, file := range st.files {
		for _, section := range file.Lessons {
			excerpts = append(excerpts, excerpt{file.Name, file.Slice(section.Span)})
		}
	}
	slices.SortStableFunc(excerpts, func(a, b excerpt) int { return strings.Compare(a.file, b.file) })
	return packVersion(excerpts)
}

func (st *state) planVersion() string {
	var excerpts []excerpt
	if file := st.find(st.planFile); file != nil {
		for _, section := range file.planSections() {
			excerpts = append(excerpts, excerpt{file.Name, file.Slice(section.Span)})
		}
	}
	return packVersion(excerpts)
}

// lessonsIn reads the lessons of a stored version.
func lessonsIn(version string) []Lesson {
	var lessons []Lesson
	for _, e := range unpackVersion(version) {
		d, from := parseText(e.text), len(lessons)
		lessons = d.appendLessons(lessons, 0, len(d.lines))
		for i := from; i < len(lessons); i++ {
			lessons[i].File = e.file
		}
	}
	return lessons
}

// planIn reads a stored version of the plan as a file that holds nothing else.
func planIn(version string) *File {
	file := &File{}
	var text strings.Builder
	for i, e := range unpackVersion(version) {
		// A plan need not have had a heading.
		if i == 0 && len(parseText(e.text).Plan) == 0 {
			text.WriteString(heading(1, planTitle) + "\n")
		}
		file.Name = e.file
		text.WriteString(e.text)
	}
	file.Document = parseText(text.String())
	return file
}

func (v versions) current(st *state) bool {
	return v.lessons.newest == st.lessonsVersion() && v.plan.newest == st.planVersion()
}

// record stores the sections where they differ from the newest versions.
func (v versions) record(st *state) error {
	if err := v.lessons.update(st.lessonsVersion()); err != nil {
		return err
	}
	return v.plan.update(st.planVersion())
}

// observe is record for changes that others made, in which something may have been lost.
func (v versions) observe(ctx context.Context, st *state) error {
	if v.lessons.newest != st.lessonsVersion() {
		if err := st.noteLoss(ctx, lessonsIn(v.lessons.newest)); err != nil {
			return err
		}
	}
	if v.plan.newest != st.planVersion() {
		if err := st.notePlanLoss(ctx, v.plan.newest); err != nil {
			return err
		}
	}
	return v.record(st)
}
