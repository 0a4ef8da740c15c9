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
		if words(text) == "" || strings.Count(text, "\r") != strings.Count(text, "\r\n") {
			t.Skip()
		}
		if added, err := d.putBlock(rules, newBlock("1.0.0", "# Instructions\n\n```sh\nrun\n```\n")); err != nil || !added {
			t.Skip()
		}
		if _, err := d.removeBlock(rules); err != nil || rules.text != text || len(d.saved) > 0 {
			t.Errorf("%q came back as %q (%v)", text, rules.text, err)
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
