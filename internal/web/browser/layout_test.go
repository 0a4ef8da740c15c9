package browser_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/devinify/devinify/internal/base/testkit"
)

// Each file of layout.txt is a page's body. Its name is what must be reported there, or begins with "healthy".
func TestLayoutProblems(t *testing.T) {
	t.Parallel()
	skipUnderRace(t)
	content, err := os.ReadFile(filepath.Join("testdata", "layout.txt"))
	testkit.Must(t, err)
	archive := txtar.Parse(content)
	for pages := range slices.Chunk(archive.Files, 15) {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			checkLayouts(t, string(archive.Comment), pages)
		})
	}
}

func checkLayouts(t *testing.T, head string, pages []txtar.File) {
	a := agent{t, newUser(t)}
	for _, page := range pages {
		testkit.Write(t, a.user.Path("page.html"), head+string(page.Data))
		a.do("open", "page.html", "--width", "800", "--height", "500")
		var problems []string
		for line := range strings.Lines(a.do("screenshot", "--viewport", "--output", "page.png")) {
			if strings.Contains(line, "layout") {
				problems = append(problems, line)
			}
		}
		kind, element, _ := strings.Cut(page.Name, ": ")
		got := strings.Join(problems, "")
		right := strings.Contains(got, kind) && strings.Contains(got, element)
		if kind == "healthy" {
			right = got == ""
		}
		if !right {
			t.Errorf("%s\ngot: %s", page.Name, got)
		}
		contains(t, a.do("eval", "`at ${scrollX} ${scrollY}`"), "at 0 0")
	}
}
