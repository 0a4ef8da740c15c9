package pkgdocs

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
)

// projectWith returns a project that has the package zoo, made of files.
func projectWith(t *testing.T, files map[string]string) *config.Project {
	tree := map[string]string{"node_modules/zoo/package.json": `{"version":"1.0.0"}`}
	for name, content := range files {
		tree["node_modules/zoo/"+name] = content
	}
	return config.At(testkit.Tree(t, tree))
}

func ask(t *testing.T, project *config.Project, budget int, queries ...string) *Results {
	t.Helper()
	results, err := Search(t.Context(), project, project.Root, "zoo", queries, budget)
	testkit.Must(t, err)
	return results
}

// Whatever a file holds, the parsers end, lines are the file's own, and the budget holds with nothing cut off.
func TestPromisesHoldOnRandomFiles(t *testing.T) {
	parts := strings.Split("/** A giraffe. */|/**|*/|/// giraffe|//! # Giraffe|// giraffe|#[doc(|```|# Giraffe|====|\"\"\"|#: giraffe|"+
		"func (|func Giraffe(|const (|)|}|{|type Giraffe struct {|impl<|pub(|pub fn giraffe() {|export |export class Giraffe {|"+
		"giraffe<|def giraffe(|class Giraffe:|giraffe = 1|长颈鹿 giraffe|", "|")
	random := rand.New(rand.NewPCG(1, 9))
	for range 60 {
		files := map[string]string{}
		for _, name := range []string{"a.md", "b.d.ts", "c.js", "d.go", "e.py", "f.rs"} {
			for range 60 {
				files[name] += strings.Repeat("  ", random.IntN(3)) + parts[random.IntN(len(parts))] + "\n"
			}
		}
		budget := 600 + random.IntN(3000)
		results := ask(t, projectWith(t, files), budget, "giraffe", "giraffe neck")
		if text := results.Text(); utf8.RuneCountInString(text) > budget || strings.HasSuffix(text, "…\n") {
			t.Fatalf("for a budget of %d:\n%s", budget, text)
		}
		for _, p := range results.Answers[0].Passages {
			if p.Line < 1 || p.Line > 60 {
				t.Fatalf("got %+v", p)
			}
		}
	}
}

func TestAnOptionInALongCodeBlockIsFound(t *testing.T) {
	readme := "# Options\r\n\r\n```js\r\n"
	for i := range 500 {
		readme += fmt.Sprintf("// Sets thing%d.\r\noption%[1]d: true,\r\n\r\n", i)
	}
	results := ask(t, projectWith(t, map[string]string{"README.md": "\uFEFF" + readme + "```\r\n"}), 800, "thing300")
	if got := results.Answers[0].Passages[0]; !strings.Contains(got.Markdown, "option300: true") || got.Line < 870 || got.Line > 904 {
		t.Errorf("got %+v", got)
	}
}

func TestNoLinkIsFollowedAndNoKeyIsShown(t *testing.T) {
	const key = "sk-0123456789abcdef"
	t.Setenv("ZOO_API_KEY", key)
	project := projectWith(t, map[string]string{"README.md": "A giraffe \x1b[2J knows " + key})
	outside := testkit.Tree(t, map[string]string{"diary.md": "A giraffe's diary."})
	for name, target := range map[string]string{"docs": outside, "notes.md": filepath.Join(outside, "diary.md")} {
		if err := os.Symlink(target, filepath.Join(project.Root, "node_modules", "zoo", name)); err != nil {
			t.Skip("symlinks cannot be made here:", err)
		}
	}
	got := ask(t, project, 2000, "giraffe").Text()
	if !strings.Contains(got, "[ZOO_API_KEY]") || strings.Contains(got, "diary") || strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}

func TestADeclarationIsShownOnceWithItsSource(t *testing.T) {
	code := "function feed() {\n  throw new Error('hay barn stands empty');\n}"
	project := projectWith(t, map[string]string{"a.js": "/**\n * Gives out hay.\n */\n" + code + "\n\n/**\n * Gives water.\n */\nfunction water() {}\n"})
	got := ask(t, project, 2000, "hay barn stands empty").Answers[0].Passages
	if want := "````\n/**\n * Gives out hay.\n */\n" + code + "\n````"; len(got) != 1 || got[0].Markdown != want {
		t.Errorf("got %+v", got)
	}
}

func TestAWrongGuessAtANameStillGivesTheAnswer(t *testing.T) {
	readme := "# Rounding\n\nTakes a date back to midnight.\n\n# setClockZone\n\nCall setClockZone first.\n"
	for i := range 60 {
		readme += fmt.Sprintf("\n# Thing %d\n\nIt takes a date back to step %[1]d.\n", i)
	}
	got := ask(t, projectWith(t, map[string]string{"README.md": readme}), 8000, "midnight setClockZone").Text()
	if !strings.Contains(got, "back to midnight") {
		t.Errorf("got %s", got)
	}
}

func TestAClearAnswerComesWithLittleElse(t *testing.T) {
	readme := "# Rounding\n\nCall roundDay to round a date to midnight.\n"
	for i := range 60 {
		readme += fmt.Sprintf("\n# Thing %d\n\nIt takes a date, and may round it to step %[1]d.\n", i)
	}
	project := projectWith(t, map[string]string{"README.md": readme})
	if got := ask(t, project, 8000, "round a date to midnight").Answers[0].Passages; got[0].Title != "Rounding" || len(got) > 1 {
		t.Errorf("got %+v", got)
	}
	if got := ask(t, project, 8000, "round a date to noon").Answers[0].Passages; len(got) < 20 {
		t.Errorf("with no clear answer, got only %+v", got)
	}
}
