package document

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// summary gives each lesson's text, after a "!" if it is the user's.
func summary(lessons []Lesson) []string {
	var texts []string
	for _, lesson := range lessons {
		lesson.Text = lesson.String()
		if lesson.User {
			lesson.Text = "!" + lesson.Text
		}
		texts = append(texts, lesson.Text)
	}
	return texts
}

var lessonFiles = []struct {
	name, text string
	want       []string
}{
	{"usual", "# Lessons\n\n## User Specified Lessons\n\n- a\n\n## Learned\n\n- b\n\n# Scratchpad\n- [ ] c\n", []string{"!a", "b"}},
	{"any level and case", "### LESSONS ###\n#### user specified lessons\n- a\n#### Cursor Learned\n- b\n### Other\n- c\n", []string{"!a", "b"}},
	{"one level for all", "## Lessons\n## User Specified Lessons\n- a\n## Windsurf learned\n- b\n## Other\n- c\n", []string{"!a", "b"}},
	{"no parent heading", "# Tools\n- x\n## User Specified Lessons\n- a\n## Browser\n- y\n", []string{"!a"}},
	{"decorated title", "## 3. 📝 **Lessons learned**:\n- a\n", []string{"a"}},
	{"no space after the hash", "#Lessons\n- a\n#tag\n", []string{"a\n#tag"}},
	{"underlined titles", "Lessons\n=======\n\nUser Specified Lessons\n---\n\n- a\n\nOther\n=====\n- b\n", []string{"!a"}},
	{"another title", "# Lessons from 2020\n- a\n# Learned\n- b\n", nil},
	{"topics", "# Lessons\n## User Specified Lessons\n### Git\n- a\n## Go\n- b\n", []string{"!Git: a", "Go: b"}},
	{"nested topics and labels", "# Lessons\n## Git\n### Never do these\n- a\n## Go\n**Avoid**\n- b\n\nPrefer:\n- c\n", []string{"Git > Never do these: a", "Go > Avoid: b", "Go > Prefer: c"}},
	{"tasks", "# Lessons\n- [ ] a\n- [x] b\n- [link](url)\n", []string{"[link](url)"}},
	{"a table", "# Lessons\n## Ports\n| a | b |\n|:--|--:|\n| 1 | 2 |\n", []string{"Ports:\n| a | b |\n|:--|--:|\n| 1 | 2 |"}},
	{"people's own headings", "# App\n## Gotchas\n- a\n## Style\n- x\n## Key learnings\n- b\n# Scratchpad\n## Gotchas\n- y\n", []string{"Gotchas: a", "Key learnings: b"}},
	{"bullets", "# Lessons\n* a\n+ b\n1. c\n22) d\n•e\n-\tf\n– g\n-\n", []string{"a", "b", "c", "d", "e", "f", "g"}},
	{"indented list", "# Lessons\n    - a\n    - b\n      - c\n", []string{"a", "b\n- c"}},
	{"wrapped", "# Lessons\n- a\n  b\nc\n-   d\n    e\n\n    f\n", []string{"a\nb\nc", "d\ne\n\nf"}},
	{"paragraphs", "# Lessons\nSo far:\n\n_(none yet)_\n\na\nb\n\n**c**\n", []string{"So far: a\nb", "So far: **c**"}},
	{"comments and rules", "# Lessons\n<!-- hint -->\n- a\n<!--\n- old\n-->\n- b\n\n---\n* * *\n", []string{"a", "b"}},
	{"code in a lesson", "# Lessons\n- a\n  ```sh\n  # Scratchpad\n\n  - x\n  ```\n- b\n", []string{"a\n```sh\n# Scratchpad\n\n- x\n```", "b"}},
	{"code left unindented", "# Lessons\n- a:\n\n```\n# x\n- y\n```\n- b\n", []string{"a:\n\n```\n# x\n- y\n```", "b"}},
	{"heading in a fence", "````md\n```\n# Lessons\n- a\n```\n````\n~~~\n# Lessons\n- b\n~~~\n", nil},
	{"fence never closed", "```\nx\n# Lessons\n- a\n", []string{"a"}},
	{"item's fence never closed", "# Lessons\n- a\n  ```\n  x\n\n- b\n", []string{"a\n```\nx", "b"}},
	{"front matter", "---\ntitle: x\n# Lessons\n---\n- a\n", nil},
	{"inside the plan", "# Scratchpad\n- [ ] x\n## Lessons\n- a\n## Status\n- y\n", []string{"a"}},
	{"the block", "# Lessons\n- a\n<!-- devinify:begin v1 -->\n# Lessons\n- x\n<!-- devinify:end -->\n- y\n", []string{"a"}},
	{"a heading on one side of a conflict", "# Lessons\n<<<<<<< HEAD\n# Deploy\n- x\n||||||| base\n- y\n=======\n- a\n>>>>>>> b\n", []string{"a"}},
	{"both sides of a conflict", "# Lessons\n<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> topic\n", []string{"a", "b"}},
}

func TestLessonsReadAlikeHoweverTheFileIsSaved(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for _, file := range lessonFiles {
		for saved, content := range map[string]string{
			"LF":              file.text,
			"CRLF":            strings.ReplaceAll(file.text, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(file.text, "\n", "\r"),
			"BOM":             byteOrderMark + file.text,
			"no last newline": strings.TrimSuffix(file.text, "\n"),
			"trailing spaces": strings.ReplaceAll(file.text, "\n", " \n"),
			"UTF-16":          utf16(file.text),
		} {
			d := Parse([]byte(content))
			if got := summary(d.ReadLessons()); !slices.Equal(got, file.want) {
				t.Errorf("%s, %s: got %q, want %q", file.name, saved, got, file.want)
			}
			if string(d.Bytes()) != content {
				t.Errorf("%s, %s: the bytes changed", file.name, saved)
			}
		}
	}
}

func TestFlaws(t *testing.T) {
	const begin, end = BeginMarker + " -->\n", EndMarker + "\n"
	for text, want := range map[string]string{
		begin + end: "",
		"Title\n=======\n```\n<<<<<<< HEAD\n" + end + "```\n":        "",
		"- a\n  <<<<<<< HEAD\n  " + end:                              "",
		"x\n<<<<<<< HEAD\n=======\n>>>>>>> b\n":                      "line 2: git conflict",
		"- a\n  ```\n<<<<<<< HEAD\n  x\n=======\n>>>>>>> b\n  ```\n": "line 3: git conflict",
		"x\n" + begin:             "line 2: a devinify:begin marker with no",
		end:                       "line 1: a devinify:end marker with no",
		begin + end + begin + end: "line 3: a second",
		"\xff\xfea\x00b":          "line 1: the file is damaged UTF-16",
	} {
		flaw := Parse([]byte(text)).Flaw
		if (flaw == nil) != (want == "") || flaw != nil && !strings.HasPrefix(flaw.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, flaw, want)
		}
	}
}

func TestANewLessonFollowsTheFileStyle(t *testing.T) {
	for _, c := range []struct {
		before, after string
		user          bool
	}{
		{"", "# Lessons\n\n## User Specified Lessons\n\n## Learned\n\n- N\n", false},
		{"text", "text\n\n# Lessons\n\n## User Specified Lessons\n\n- N\n\n## Learned", true},
		{"# Lessons\r\n* a", "# Lessons\r\n* a\r\n* N", false},
		{"# Lessons\n\n9. a\n\n10. b\n\n# Z\n", "# Lessons\n\n9. a\n\n10. b\n\n11. N\n\n# Z\n", false},
		{"### Lessons\n### Z\n", "### Lessons\n\n#### Learned\n\n- N\n\n### Z\n", false},
		{"# Lessons\n## Cursor learned\n- a\n", "# Lessons\n\n## User Specified Lessons\n\n- N\n\n## Cursor learned\n- a\n", true},
		{"## User Specified Lessons\n- a\n", "## User Specified Lessons\n- a\n\n## Learned\n\n- N\n", false},
		{"# Lessons\n## Never do these\n- a\n", "# Lessons\n## Never do these\n- a\n\n## Learned\n\n- N\n", false},
		{"# Lessons\n- a\n\nNever:\n- b\n", "# Lessons\n- a\n- N\n\nNever:\n- b\n", false},
		{"# Lessons\n## Learned\n**Never**\n- b\n", "# Lessons\n## Learned\n\n- N\n\n**Never**\n- b\n", false},
		{"## Gotchas\n- a\n", "## Gotchas\n- a\n\n# Lessons\n\n## User Specified Lessons\n\n## Learned\n\n- N\n", false},
		{"# Lessons\n## Learned\n<!-- hint -->\n### Go\n- a\n", "# Lessons\n## Learned\n<!-- hint -->\n\n- N\n\n### Go\n- a\n", false},
	} {
		d, err := Rules.ParseText(c.before).AddLessons([]Lesson{{Text: "N", User: c.user}})
		if err != nil {
			t.Errorf("%q: %v", c.before, err)
		} else if d.Text != c.after {
			t.Errorf("%q became\n%q, want\n%q", c.before, d.Text, c.after)
		}
	}
}

func TestEveryCopyOfALessonIsRemoved(t *testing.T) {
	for before, after := range map[string]string{
		"# Lessons\n- N\n- a\n- N\n- N":           "# Lessons\n- a",
		"# Lessons\n\n- N\n\n- a\n\n- N\n\n- N\n": "# Lessons\n\n- a\n",
	} {
		if d, err := Rules.ParseText(before).RemoveLessons(Lesson{Text: "N"}.ID()); err != nil || d.Text != after {
			t.Errorf("%q became %q, %v", before, d.Text, err)
		}
	}
}

func TestAnIDSurvivesWrapping(t *testing.T) {
	for _, pair := range [][2]string{{"use pnpm, never npm", "use  pnpm,\nnever\tnpm"}, {"提交前先运行 go test", "提交前\n先运行\ngo test"}} {
		if a, b := (Lesson{Text: pair[0]}).ID(), (Lesson{Text: pair[1]}).ID(); a != b {
			t.Errorf("%q: %s and %s", pair, a, b)
		}
	}
	// IDs end up in people's notes, so the way they are made must not change.
	if id := (Lesson{Text: "abc"}).ID(); id != "ba7816bf" {
		t.Errorf("got %s", id)
	}
}

func TestRepeats(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"Use pnpm.", "use PNPM"}:                          true,
		{"Über alles", "über alles"}:                       true,
		{"Don't re-run (Node20)", "don't Re-run (node20)"}: true,
		{"pass -v", "pass -V"}:                             false,
		{"call `new Foo x`", "call `new foo x`"}:           false,
		{"set Path_A", "set path_a"}:                       false,
		{"git add .", "git add"}:                           false,
		{"test ./...", "test ./.."}:                        false,
	} {
		if got := Repeats(pair[0], pair[1]); got != want {
			t.Errorf("%q: got %v", pair, got)
		}
	}
}

func TestHandWrittenPlans(t *testing.T) {
	for text, want := range map[string][]string{
		"## SCRATCHPAD\n[X] a\n[ ] b\nprose\n[] c\n":                     {"1. [x] a", "2. [ ] b", "3. [ ] c"},
		"# Scratchpad\n1. [x] a\n   * [~] b\n   wrapped\n2. [✓] c\n":     {"1. [x] a", "2. [ ] b wrapped", "3. [x] c"},
		"# Scratchpad\n- [x](url)\n- [1] a\n```\n- [ ] b\n```\n":         nil,
		"# Multi-Agent Scratchpad\n(to be filled)\n# Task\n- [ ] a\n":    {"1. [ ] a"},
		"# Shop\n## Lessons\n- x\n## Project Status Board\n- [ ] a\n":    {"1. [ ] a"},
		"# Scratchpad\n- [ ] a (blocked: no key (yet)) (check: `b`)\n":   {"1. [ ] a (blocked: no key (yet)) (check: `b`)"},
		"# Scratchpad - new router\n[ ] a\n# Z\n[ ] b":                   {"1. [ ] a"},
		"# My task\n- [ ] a\n# Lessons\n- [ ] b\n":                       {"1. [ ] a"},
		"# Scratchpad\n- [ ] a\n## Lessons\n- [ ] x\n## Next\n- [ ] b\n": {"1. [ ] a", "2. [ ] b"},
		"# Scratchpad\n- [ ] a (check:\n  `go test\n  ./x`) soon\n":      {"1. [ ] a soon (check: `go test ./x`)"},
		"# Scratchpad\n- [ ] a\n  - Check: `` echo `x` ``\n  - more\n":   {"1. [ ] a (check: `` echo `x` ``)"},
		"# Scratchpad\n- [ ] type check: `tsc` (check: by eye)\n":        {"1. [ ] type check: `tsc` (check: by eye)"},
	} {
		var got []string
		for _, step := range slices.Concat(stepsOf(PlansOnly.ParseText(text).Plans())...) {
			got = append(got, step.String())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestClauses(t *testing.T) {
	for text, want := range map[string]string{
		"a (path: `x/**`)":                          "a (path: `x/**`)",
		"a (Never-Edit: `x`; check: `b`) c":         "a c (never edit: `x`; check: `b`)",
		"a (never: `x` or `y`,\n`z`) (errors: `e`)": "a (error: `e`; never: `x`, `y`, `z`)",
		"a (path:`x`, check: `` echo `y` ``).":      "a. (path: `x`; check: `` echo `y` ``)",
		"a (see: `x`) and `(never: y)` (b)":         "a (see: `x`) and `(never: y)` (b)",
		"a\n```\n(never: `x`)\n```":                 "a\n```\n(never: `x`)\n```",
		"a (never: npm install)":                    "broken",
		"a (never: `x`":                             "broken",
		"a (nevr: `x`)":                             "broken",
		"a (never run: `x`)":                        "broken",
		"a (path: `x`; when: `y`)":                  "broken",
	} {
		statement, clauses, err := SplitClauses(text)
		got := clauses.After(statement)
		if err != nil {
			got = "broken"
		}
		if got != want {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestWhatLooksLikeACheckIsReadOrReported(t *testing.T) {
	for step, line := range map[string]int{
		"a (check: `b`)":                           0,
		"Check: the logs are clean":                0,
		"a\n  - check: `b`":                        0,
		"a\n  check: `b`\n  and more":              0,
		"a (check:\n  `b`)":                        0,
		"Check the logs: `tail x` (check: `b`)":    0,
		"Document `(check: x)` (check: `b`)":       0,
		"a\n\nNotes:\n\n- Check: the proxy is off": 0,
		"a (check: `b`, `c`)":                      2,
		"a (check: `b`) (check: `c`)":              2,
		"a\n  - check: `b`\n  - check: `c`":        2,
		"a\n  - check: `b` and `c`":                2,
		"a (check: false)":                         2,
		"a (verify: `b`)":                          2,
		"a (check `b`)":                            2,
		"a (**Check:** `b`)":                       2,
		"a （check: `b`）":                           2,
		"a (check：`b`)":                            2,
		"a [check: `b`]":                           2,
		"a. Check: `b`":                            2,
		"a\n  check: false":                        2,
		"a\n  - **Check:** `b`":                    3,
		"a (check: `b`)\n  - check: false":         2,
		"a\n- check: `b`":                          3,
		"a\n  - detail\n  - check: `b`":            4,
		"a\n\n  Check:\n  ```\n  b\n  ```":         4,
	} {
		if got := PlansOnly.ParseText("# Scratchpad\n- [x] " + step + "\n").Plans()[0].Steps[0].Unread; got != line {
			t.Errorf("%q: got line %d, want %d", step, got, line)
		}
	}
}

func TestWhatLooksLikeAClauseIsReported(t *testing.T) {
	for text, reported := range map[string]bool{
		"Never: commit keys":                   false,
		"Error: `ENOENT` means that it is off": false,
		"Never `git push` (see: `docs`)":       false,
		"Write `[never: x]` for that":          false,
		"Use uv\n- never: `pip install`":       true,
		"Use uv\n- **Never:** pip install":     true,
		"Cents\n- path: `billing/**`":          true,
		"Use uv. Never: `pip install`":         true,
		"Use uv (never `pip install`)":         false,
		"Use uv（never：`pip`）":                  true,
		"Use uv （never: pip）":                  true,
		"Generated [never edit: `gen`]":        true,
	} {
		if got := CheckSpellings(text) != nil; got != reported {
			t.Errorf("%q: got %v", text, got)
		}
	}
	text := "# Rules\n- a (never: `b`)\n- Test (command: `c`)\n# Lessons\n- d (never: `e`)\n- [ ] f (check: `g`)\n"
	if got := Rules.ParseText(text).StrayClauses(); !slices.Equal(got, []int{2, 6}) {
		t.Errorf("got the lines %v", got)
	}
}

func TestAFileOfLessonsNeedsNoHeading(t *testing.T) {
	d := LessonsOnly.ParseText("---\nalwaysApply: true\n---\n# What we know\n- a\n## Never\n- b\n")
	d, err := d.AddLessons([]Lesson{{Text: "c"}, {Text: "d", User: true}})
	if err != nil {
		t.Fatal(err)
	}
	if got := summary(d.ReadLessons()); !slices.Equal(got, []string{"a", "Never: b", "!d", "c"}) {
		t.Errorf("got %q from %q", got, d.Text)
	}
}

// FuzzDocument checks that any file can be read and edited, and that a lesson either goes in whole or not at all.
func FuzzDocument(f *testing.F) {
	for _, file := range lessonFiles {
		f.Add(file.text, "# Scratchpad\n```\n- [ ] x")
	}
	f.Add("# Lessons\n```never closed", "a\n```\nb\n```")
	f.Add("Goal: a\n[ ] b\n## Plan: c\n- [x] d\n  - [ ] e\n### f\nNotes:\n## Plan: c", "a (path: `b`; never:")
	f.Fuzz(func(t *testing.T, content, text string) {
		d := PlansOnly.Parse([]byte(content))
		for _, plan := range append(d.Plans(), d.NoPlan()) {
			plan.Prose()
			_, _ = d.AddPlan(plan)
			_, _ = plan.Remove()
			_, _ = plan.AddNotes("x")
			_, _ = plan.InsertSteps(len(plan.Steps)/2, []Step{{Text: "x"}})
			for _, step := range plan.Steps {
				_, _ = plan.RemoveStep(step)
				step.Blocked = "x"
				_, _ = plan.SetSteps(step)
			}
		}
		LessonsOnly.ParseText(content)
		_, _, _ = SplitClauses(text)
		if d.Flaw == nil && string(d.Bytes()) != content {
			t.Fatal("the bytes changed")
		}
		text = strings.TrimSpace(text)
		isOdd := func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || r == '\uFEFF' || r == '\uFFFD' }
		if d.Flaw != nil || WordsOf(text) == "" || strings.ContainsFunc(text, isOdd) {
			return
		}
		lesson := Lesson{Text: AsItem(text)}
		if alone, err := Rules.ParseText("").AddLessons([]Lesson{lesson}); err != nil || alone.ReadLessons()[0].Text != lesson.Text {
			t.Fatalf("%q does not read back: %v", lesson.Text, err)
		}
		added, err := d.AddLessons([]Lesson{lesson})
		if err != nil {
			return
		}
		keys := keysOf(added.ReadLessons())
		for _, want := range append(d.ReadLessons(), lesson) {
			if !keys[want.Key()] {
				t.Fatalf("%q is not in %q", want.Key(), added.Text)
			}
		}
	})
}
