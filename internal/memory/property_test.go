package memory

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/testkit"
)

// The lines that a command may take away hold one of these words. Every other line must stay.
const lessonWord, planWord = "LESSON", "PLAN"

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
		"# Example\n```md\n# Lessons\n- no\n# Scratchpad\n- [ ] no\n" + EndMarker + "\n```\n",
		BeginMarker + " -->\n# Lessons\n- no\n" + EndMarker + "\n",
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
		d.pick("", " 中文", "\n# Scratchpad", "\n"+EndMarker, "\n\n- [ ] x\n---", "\n```\n# x\n\n\tcode\n```", "\r\n=======", "\n~~~\nopen"))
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
	switch choice := d.IntN(7); {
	case choice == 0 && len(listing.Lessons) > 0:
		lesson := listing.Lessons[d.IntN(len(listing.Lessons))]
		_, err = []func() (string, error){
			func() (string, error) { return store.RemoveLesson(ctx, lesson.ID(), true) },
			func() (string, error) { return store.ArchiveLesson(ctx, lesson.ID(), true) },
		}[d.IntN(2)]()
		return "remove", func(before, after string) bool {
			_, added := difference(before, after)
			rest := slices.DeleteFunc(listing.Lessons, lesson.sameAs)
			words := len(strings.Fields(before)) - len(strings.Fields(after))
			return added == "" && words == 1+len(strings.Fields(lesson.Text)) && slices.Equal(summary(parseText(after).ReadLessons()), summary(rest))
		}, err
	case choice == 1 && len(plan.Open()) > 0:
		_, err = store.Tick(ctx, plan.Open()[d.IntN(len(plan.Open()))])
		return "done", func(before, after string) bool {
			removed, added := difference(before, after)
			return removed == " " && added == "x"
		}, err
	case choice == 2:
		_, err = store.AddStep(ctx, d.text(planWord), d.pick("", "go test", "echo `x`"))
		return "step", onlyAdds, err
	case choice == 3:
		_, err = store.AddNote(ctx, d.text(planWord))
		return "note", onlyAdds, err
	case choice == 4:
		_, err = store.NewPlan(ctx, d.text(planWord))
		return "new", func(before, after string) bool {
			return strings.Count(after, planWord) == 1 && slices.Equal(summary(parseText(before).ReadLessons()), summary(parseText(after).ReadLessons()))
		}, err
	}
	text, user := d.text(lessonWord), d.IntN(2) == 0
	_, err = store.AddLesson(ctx, text, user)
	return "add", func(before, after string) bool {
		lessons := parseText(after).ReadLessons()
		return onlyAdds(before, after) && isSubsequence(summary(listing.Lessons), summary(lessons)) && slices.ContainsFunc(lessons, func(l Lesson) bool {
			return l.User == user && strings.TrimSuffix(l.Text, "\n~~~") == strings.ReplaceAll(text, "\r", "")
		})
	}, err
}

func TestAWipedPlanComesBackWhole(t *testing.T) {
	for seed := range uint64(40) {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		root := testkit.Tree(t, map[string]string{".cursorrules": d.file(), ".devinify/config.toml": `hosts = ["cursor"]`})
		store, path := Open(config.At(root)), filepath.Join(root, ".cursorrules")
		for range 8 {
			_, _, err := d.command(t, store)
			testkit.Must(t, err)
		}
		_, err := store.AddStep(t.Context(), "still to do", "true")
		testkit.Must(t, err)
		before := testkit.Read(t, path)
		testkit.Write(t, path, d.pick("", "# Scratchpad\n", "## Scratchpad\r\n[ ] something unrelated\r\n"))
		brief, err := store.Brief(t.Context(), BriefOptions{})
		testkit.Must(t, err)
		_, err = store.RestorePlan(t.Context())
		after := testkit.Read(t, path)
		if err != nil || !strings.Contains(brief, "plan restore") {
			t.Fatalf("seed %d: %v\n%s", seed, err, brief)
		}
		for _, p := range (&File{Document: parseText(before), Name: ".cursorrules"}).parts() {
			if !strings.Contains(wordsOf(after), p.key()) {
				t.Fatalf("seed %d: %q is not in %q", seed, p.Text, after)
			}
		}
	}
}

func TestAFileOfTooManyLinesIsNamedAndLeftAlone(t *testing.T) {
	for _, end := range []string{"\n", "\r"} {
		store := Open(config.At(testkit.Tree(t, map[string]string{".cursorrules": strings.Repeat(end, maxFileLines+1)})))
		brief, _ := store.Brief(t.Context(), BriefOptions{})
		if _, err := store.AddLesson(t.Context(), "a", false); !errors.Is(err, errTooLarge) || !strings.Contains(brief, ".cursorrules is too large") {
			t.Errorf("%v\n%s", err, brief)
		}
	}
}

func TestABriefKeepsToItsBudget(t *testing.T) {
	for seed := range uint64(40) {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		words := func(most int) string { return strings.Repeat(d.pick("word ", "字"), 1+d.IntN(most)) }
		text := "# Scratchpad\nGoal: " + words(200) + "\n"
		for i := range d.IntN(60) {
			text += fmt.Sprintf("- [%s] %d %s\n", d.pick(" ", "x"), i, words(40))
		}
		text += "# Lessons\n## User Specified Lessons\n- MINE\n## Learned\n"
		for i := range d.IntN(100) {
			text += fmt.Sprintf("- %d %s\n", i, words(300))
		}
		text += "- NEWEST\n"
		budget := MinBudget + d.IntN(9000)
		store := Open(config.At(testkit.Tree(t, map[string]string{".cursorrules": text})))
		whole, err := store.Brief(t.Context(), BriefOptions{})
		testkit.Must(t, err)
		brief, err := store.Brief(t.Context(), BriefOptions{Budget: budget})
		testkit.Must(t, err)
		saysCut := strings.Contains(brief, "did not fit") || strings.Contains(brief, "cut to fit")
		if len(brief) > budget || saysCut != (len(whole) > budget) || !strings.Contains(brief, "- MINE") || !strings.Contains(brief, "- NEWEST") {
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
