package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

// TestTranscriptsAreReal types each page's commands into a shell, and compares what they print. A line of "..." stands for any lines.
func TestTranscriptsAreReal(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bash")
	testkit.Need(t, "perl")
	testkit.Need(t, "npm")
	testkit.Need(t, "bwrap")
	for page, setUp := range map[string]string{"README.md": testkit.Read(t, "testdata/readme.sh"), "docs/tutorial.md": "true"} {
		user := testkit.NewUser(t, nil)
		user.OK("bash", "-c", setUp)
		text := strings.ReplaceAll(testkit.Read(t, filepath.Join(testkit.Root(t), page)), "\r\n", "\n")
		commands := 0
		for _, block := range regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(text, -1) {
			transcript := regexp.MustCompile(`\n# .*`).ReplaceAllString(block[1], "")
			for _, turn := range strings.Split(transcript, "\n$ ")[1:] {
				command, want, _ := strings.Cut(turn, "\n")
				pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), `\.\.\.`, ".*")
				got := strings.TrimSpace(user.Run("bash", "-c", "exec 2>&1; "+command).Stdout)
				if !regexp.MustCompile("(?s)^" + pattern + "$").MatchString(got) {
					t.Errorf("%s: $ %s\n%s", page, command, got)
				}
				commands++
			}
		}
		if commands == 0 {
			t.Errorf("%s has no transcript", page)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob(filepath.Join(testkit.Root(t), "docs", "*.md"))
	testkit.Must(t, err)
	prose := func(path string) string {
		content, _ := os.ReadFile(path)
		return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(string(content), "")
	}
	for _, page := range append(pages, filepath.Join(testkit.Root(t), "README.md"), filepath.Join(testkit.Root(t), "CHANGELOG.md")) {
		for _, link := range regexp.MustCompile(`\]\(([\w/.]+\.md)?(?:#([\w-]+))?\)`).FindAllStringSubmatch(prose(page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			heading := regexp.MustCompile(`(?mi)^#+ \W*` + strings.ReplaceAll(link[2], "-", `\W+`))
			if !heading.MatchString(prose(target)) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), link[0])
			}
		}
	}
}
