package scaffold

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func FuzzBlockComesOutAsItWentIn(f *testing.F) {
	for _, seed := range []string{"x", "x\n", "x\r\n\r\n", "\ufeff# Lessons\n- a", "---\na: b\n---\n# Scratchpad\n", "```\nopen\n", "\n\n# Lessons\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, rules := &draft{}, &file{content: content{text, true}}
		// Where line ends are mixed or there is no text, only the receipt restores every byte.
		if words(strings.ReplaceAll(text, byteOrderMark, "")) == "" || strings.Count(text, "\r") != strings.Count(text, "\r\n") {
			t.Skip()
		}
		d.version = "1.0.0"
		if added := d.putBlock(rules, "# Instructions\n\n```sh\nrun\n```\n"); d.err != nil || !added {
			t.Skip()
		}
		if d.removeBlock(rules); d.err != nil || rules.text != text || len(d.saved) > 0 {
			t.Errorf("%q came back as %q (%v)", text, rules.text, d.err)
		}
	})
}

func FuzzSettingAKeyKeepsTOMLValid(f *testing.F) {
	for _, seed := range []string{"", "mcp = false # no", "a = [\n1, # one\n]\r\n[guard]\nmcp = 1\n", "'mcp' = '''\nx'''", "# only a comment"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var before, after map[string]any
		if toml.Unmarshal([]byte(text), &before) != nil {
			t.Skip()
		}
		switch before["mcp"].(type) {
		case map[string]any, []any:
			t.Skip() // config refuses these before any edit
		}
		delete(before, "mcp")
		edited := setTopLevel(text, setting{"mcp", "true"})
		if err := toml.Unmarshal([]byte(edited), &after); err != nil || after["mcp"] != true || len(after) != len(before)+1 {
			t.Errorf("%q became %q (%v)", text, edited, err)
		}
	})
}

func FuzzMovingKeepsEveryLesson(f *testing.F) {
	f.Add("# Lessons\n- a\n\n# Lessons\n- b", "Mine\n")
	f.Add("## Cursor learned\r\n- a\r\n\r\n# Lessons\r\n", "# Lessons\n- b\n")
	f.Add("# Scratchpad\n## Lessons\n- a\n## Steps\n", "```\n")
	f.Fuzz(func(t *testing.T, from, to string) {
		d, source, home := &draft{}, &file{content: content{from, true}}, &file{content: content{to, true}}
		before := append(source.parse().ReadLessons(), home.parse().ReadLessons()...)
		d.parseForEdit(home)
		if d.moveSection(lessons, source, home); d.err != nil {
			t.Skip()
		}
		kept := home.text
		for _, saved := range d.saved {
			kept += "\n" + saved.text
		}
		for _, lesson := range before {
			for word := range strings.FieldsSeq(lesson.Text) {
				if !strings.Contains(kept, word) && !strings.Contains(source.text, word) {
					t.Errorf("%q is in neither %q nor %q", lesson.Text, source.text, kept)
				}
			}
		}
	})
}
