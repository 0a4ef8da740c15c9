package memory

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/memory/document"
)

// The lines that a command may take away hold one of these words. Every other line must stay.
const lessonWord, planWord = "LESSON", "PLAN"

const byteOrderMark = "\uFEFF"

// textsOf gives each lesson of a rules file, after a "!" if it is the user's.
func textsOf(rules string) []string {
	var texts []string
	for _, lesson := range document.Rules.ParseText(rules).ReadLessons() {
		texts = append(texts, map[bool]string{true: "!"}[lesson.User]+lesson.Text)
	}
	return texts
}

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// file returns a rules file with its parts in any order, saved in any way.
func (d dice) file() string {
	top, bullet := d.pick("#", "##", "###"), d.pick("- ", "* ", "+   ", "1. ", "  - ", "•\t")
	gap := d.pick("\n", "\n\n", "\n \n\n")
	list := func(word string, boxes ...string) string {
		text := ""
		for range d.IntN(4) {
			text += fmt.Sprintf("%s%s%s %d%s\n", bullet, d.pick(boxes...), word, d.Int(), d.pick("", "  ", "\n"+word+" wrapped", "\n        "+word+" 缩进"))
		}
		return text
	}
	parts := []string{
		top + d.pick(" Lessons", " LESSONS") + gap +
			d.pick("", top+"# User Specified Lessons"+gap+list(lessonWord, "")) +
			d.pick("", "<!-- hint -->\n", top+"# Cursor learned"+gap) + list(lessonWord, ""),
		top + " Scratchpad" + gap + d.pick("", "<!-- hint -->\n") + list(planWord, "[ ] ", "[X] ", ""),
		"# Mine\t \n- keep \xff this\n- [ ] and this\n",
		"# Example\n```md\n# Lessons\n- no\n# Scratchpad\n- [ ] no\n" + document.EndMarker + "\n```\n",
		document.BeginMarker + " -->\n# Lessons\n- no\n" + document.EndMarker + "\n",
	}
	d.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	text, ends := d.pick("", byteOrderMark), [][]string{{"\n"}, {"\r\n"}, {"\n", "\r\n"}}[d.IntN(3)]
	for line := range strings.Lines(strings.Join(parts[d.IntN(2):], d.pick("", "\n"))) {
		text += strings.TrimSuffix(line, "\n") + d.pick(ends...)
	}
	if d.IntN(3) == 0 {
		return strings.TrimRight(text, " \r\n")
	}
	return text
}

// text returns something awkward to store.
func (d dice) text(word string) string {
	return fmt.Sprintf("%s%s %d%s", d.pick("", "# ", "<!-- ", "[x] ", "<<<<<<< ", "1. "), word, d.Int(),
		d.pick("", " 中文", "\n# Scratchpad", "\n"+document.EndMarker, "\n\n- [ ] x\n---", "\n```\n# x\n\n\tcode\n```", "\r\n=======", "\n~~~\nopen"))
}

// difference returns what is left of two texts once the bytes that they start and end with alike are gone.
func difference(before, after string) (removed, added string) {
	start := 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	before, after = before[start:], after[start:]
	for before != "" && after != "" && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	return before, after
}

// isSubsequence reports whether whole is part with something put in.
func isSubsequence[T comparable](part, whole []T) bool {
	for _, item := range whole {
		if len(part) > 0 && part[0] == item {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func TestEveryByteOutsideTheTouchedLinesSurvives(t *testing.T) {
	for seed := range uint64(60) {
		d := dice{rand.New(rand.NewPCG(seed, 1))}
		original := d.file()
		root := testkit.Tree(t, map[string]string{".cursorrules": original, ".devinify/config.toml": `hosts = ["cursor"]`})
		store, path := Open(config.At(root)), filepath.Join(root, ".cursorrules")
		for range 15 {
			before := testkit.Read(t, path)
			name, holds, err := d.command(t, store)
			after := testkit.Read(t, path)
			if err != nil || !holds(before, after) {
				t.Fatalf("seed %d, %s: %v\nbefore %q\nafter  %q", seed, name, err, before, after)
			}
		}
		// The last line has no line end to keep.
		lasting := slices.DeleteFunc(strings.SplitAfter(strings.TrimPrefix(original, byteOrderMark), "\n"), func(line string) bool {
			return strings.Contains(line, lessonWord+" ") || strings.Contains(line, planWord) || strings.TrimSpace(line) == ""
		})
		final := testkit.Read(t, path)
		if !isSubsequence([]byte(strings.TrimRight(strings.Join(lasting, ""), "\r\n")), []byte(final)) ||
			strings.HasPrefix(final, byteOrderMark) != strings.HasPrefix(original, byteOrderMark) {
			t.Fatalf("seed %d:\nbefore %q\nafter  %q", seed, original, final)
		}
	}
}

// command runs one command, and returns what must be true of the file's change.
func (d dice) command(t *testing.T, store *Store) (name string, holds func(before, after string) bool, err error) {
	ctx := t.Context()
	listing, err := store.Lessons(ctx, false)
	testkit.Must(t, err)
	plan, err := store.Plan(ctx)
	testkit.Must(t, err)
	onlyAdds := func(before, after string) bool {
		removed, added := difference(before, after)
		return removed == "" && added != ""
	}
	// Whatever happens to one plan, the lessons and the other plans stay.
	keepsOthers := func(before, after string) bool {
		for _, other := range document.Rules.ParseText(before).Plans() {
			same := func(p document.Plan) bool { return p.Body == other.Body }
			if other.Name != plan.Name && !slices.ContainsFunc(document.Rules.ParseText(after).Plans(), same) {
				return false
			}
		}
		return slices.Equal(textsOf(before), textsOf(after))
	}
	number := 1 + d.IntN(max(1, len(plan.Steps)))
	switch choice := d.IntN(12); {
	case choice == 0 && len(listing.Lessons) > 0:
		lesson := listing.Lessons[d.IntN(len(listing.Lessons))]
		takeOut := []func(context.Context, string, bool) (string, error){store.RemoveLesson, store.ArchiveLesson}[d.IntN(2)]
		_, err = takeOut(ctx, lesson.ID(), true)
		return "remove", func(before, after string) bool {
			_, added := difference(before, after)
			words := len(strings.Fields(before)) - len(strings.Fields(after))
			return added == "" && words == 1+len(strings.Fields(lesson.Text)) && len(textsOf(after)) == len(textsOf(before))-1
		}, err
	case choice == 1 && len(plan.Ready()) > 0:
		_, err = store.Settle(ctx, []Outcome{{Plan: plan.Name, Step: plan.Ready()[d.IntN(len(plan.Ready()))], Ticks: true}}, Reason{})
		return "done", func(before, after string) bool {
			removed, added := difference(before, after)
			return removed == " " && added == "x"
		}, err
	case choice == 2:
		step := document.Step{Text: d.text(planWord), Check: d.pick("", "go test", "echo `x`")}
		_, err = store.AddSteps(ctx, d.IntN(len(plan.Steps)+2)-1, []document.Step{step})
		return "step", onlyAdds, err
	case choice == 3:
		_, err = store.AddNote(ctx, d.text(planWord))
		return "note", onlyAdds, err
	case choice == 4:
		_, err = store.StartPlan(ctx, NewPlan{Goal: d.text(planWord), Steps: []document.Step{{Text: d.text(planWord)}}})
		return "new", keepsOthers, err
	case choice == 5 && len(plan.Steps) > 0:
		_, err = store.RemoveStep(ctx, number)
		return "remove step", keepsOthers, err
	case choice == 6 && len(plan.Steps) > 0:
		_, err = store.BlockStep(ctx, number, d.text(planWord))
		return "block", keepsOthers, err
	case choice == 7 && plan.Name != "":
		_, err = store.RetirePlan(ctx, plan, false)
		if err == nil {
			_, err = store.ResumePlan(ctx, plan.Name)
		}
		resumed, _ := store.Plan(ctx)
		return "close and resume", func(before, after string) bool {
			return keepsOthers(before, after) && slices.Equal(itemsOf(resumed.Plan), itemsOf(plan.Plan))
		}, err
	case choice == 8 && len(listing.Lessons) > 0:
		_, err = store.EditLesson(ctx, listing.Lessons[d.IntN(len(listing.Lessons))].ID(), NewLesson{Text: d.text(lessonWord), User: true})
		return "edit", func(before, after string) bool { return len(textsOf(after)) == len(textsOf(before)) }, err
	}
	given := NewLesson{Text: d.text(lessonWord), User: d.IntN(2) == 0}
	_, err = store.AddLesson(ctx, given)
	return "add", func(before, after string) bool {
		isGiven := func(l document.Lesson) bool {
			return l.User == given.User && strings.TrimPrefix(strings.TrimSuffix(l.Text, "\n~~~"), `\`) == strings.ReplaceAll(given.Text, "\r", "")
		}
		return onlyAdds(before, after) && isSubsequence(textsOf(before), textsOf(after)) &&
			slices.ContainsFunc(document.Rules.ParseText(after).ReadLessons(), isGiven)
	}, err
}

func TestWipedPlansComeBackWholeAndApart(t *testing.T) {
	for seed := range uint64(40) {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		root := testkit.Tree(t, map[string]string{".cursorrules": d.file(), ".devinify/config.toml": `hosts = ["cursor"]`})
		store, path := Open(config.At(root)), filepath.Join(root, ".cursorrules")
		for range 8 {
			_, _, err := d.command(t, store)
			testkit.Must(t, err)
		}
		_, err := store.AddSteps(t.Context(), AtEnd, []document.Step{{Text: "still to do", Check: "true"}, {Text: "and this"}})
		testkit.Must(t, err)
		before := document.Parse([]byte(testkit.Read(t, path))).Plans()
		testkit.Write(t, path, d.pick("Mine\n", "# Scratchpad\n", "## Scratchpad\r\n[ ] something unrelated\r\n"))
		brief, err := store.Brief(t.Context(), BriefOptions{})
		testkit.Must(t, err)
		_, err = store.RestorePlan(t.Context())
		if err != nil || !strings.Contains(brief, "plan restore") {
			t.Fatalf("seed %d: %v\n%s", seed, err, brief)
		}
		after := document.Parse([]byte(testkit.Read(t, path))).Plans()
		for _, plan := range before {
			isBack := func(p document.Plan) bool {
				return len(without(itemsOf(plan), itemsOf(p))) == 0 && len(p.Steps) == len(plan.Steps)
			}
			if !slices.ContainsFunc(after, isBack) {
				t.Fatalf("seed %d: %q is not in %q", seed, plan.Body, testkit.Read(t, path))
			}
		}
	}
}

func TestThePlanIsWhereTheStepsAre(t *testing.T) {
	file := func(name, text string) *File { return &File{Name: name, Document: Parse(name, []byte(text))} }
	template := file(Scratchpad, "# Multi-Agent Scratchpad\n(Planner writes here)\n")
	for _, actual := range []*File{
		file(".cursorrules", "# Scratchpad\n[ ] a\n"),
		file(".cursor/scratchpad.md", "# Shop rewrite\n## Project Status Board\n- [ ] Checkout\n"),
		file(".cursor/scratchpad.md", "# Scratchpad\n# Shop rewrite\n- [ ] Checkout\n"),
	} {
		if got := PlanFile(config.ProjectConfig{}, []*File{template, actual}); got != actual.Name {
			t.Errorf("%q: got %s", actual.Text, got)
		}
	}
}

func TestAFileOfTooManyLinesIsNamedAndLeftAlone(t *testing.T) {
	for _, end := range []string{"\n", "\r"} {
		store := Open(config.At(testkit.Tree(t, map[string]string{".cursorrules": strings.Repeat(end, maxFileLines+1)})))
		brief, _ := store.Brief(t.Context(), BriefOptions{})
		if _, err := store.AddLesson(t.Context(), NewLesson{Text: "a"}); !errors.Is(err, errTooLarge) || !strings.Contains(brief, ".cursorrules is too large") {
			t.Errorf("%v\n%s", err, brief)
		}
	}
}

func TestABriefKeepsToItsBudget(t *testing.T) {
	for seed := range uint64(40) {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		words := func(most int) string { return strings.Repeat(d.pick("word ", "字"), 1+d.IntN(most)) }
		text := "# Scratchpad\nGoal: export " + words(200) + "\n"
		for i := range d.IntN(60) {
			text += fmt.Sprintf("- [%s] %d %s\n", d.pick(" ", "x"), i, words(40))
		}
		text += "# Lessons\n## User Specified Lessons\n- MINE\n## Learned\n- CLOSEST to the export\n"
		for i := range d.IntN(100) {
			text += fmt.Sprintf("- x%d %s\n", i, strings.Repeat("other ", 1+d.IntN(300)))
		}
		text += "- NEWEST\n"
		budget := MinBudget + d.IntN(9000)
		store := Open(config.At(testkit.Tree(t, map[string]string{".cursorrules": text})))
		whole, err := store.Brief(t.Context(), BriefOptions{})
		testkit.Must(t, err)
		brief, err := store.Brief(t.Context(), BriefOptions{Budget: budget})
		testkit.Must(t, err)
		saysCut := strings.Contains(brief, "did not fit") || strings.Contains(brief, "cut to fit")
		kept := strings.Contains(brief, "- MINE") && strings.Contains(brief, "- CLOSEST") && strings.Contains(brief, "- NEWEST")
		if len(brief) > budget || saysCut != (len(whole) > budget) || !kept {
			t.Fatalf("seed %d, budget %d, whole %d, got %d:\n%s", seed, budget, len(whole), len(brief), brief)
		}
	}
}

func TestHistoryIsBounded(t *testing.T) {
	versions := openSeries(config.At(t.TempDir()), "test")
	for _, c := range []struct{ size, added, kept int }{{10, maxVersions + 5, maxVersions}, {maxSeriesBytes / 4, 6, 4}, {maxSeriesBytes + 1, 3, 2}} {
		for range c.added {
			_, err := versions.add(strings.Repeat("x", c.size))
			testkit.Must(t, err)
		}
		if files, _ := filepath.Glob(versions.Path("*")); len(files) != c.kept || len(versions.latest()) != c.size {
			t.Errorf("%+v: %d files are left", c, len(files))
		}
	}
}
