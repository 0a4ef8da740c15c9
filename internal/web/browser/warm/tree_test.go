package warm

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyRealReferencesAreRenumbered(t *testing.T) {
	var page tree
	page.update(`- 'link "It''s \"this\": [ref=e9]" [ref=f1e4] [cursor=pointer]':
  - paragraph [ref=f1e5]: see [ref=e9]
  - text: also [ref=e9]`, 1)
	want := []string{
		`- link "It's \"this\": [ref=e9]" [ref=e1]:`,
		`  - paragraph [ref=e2]: see [ref=e9]`,
		`  - text: also [ref=e9]`,
	}
	if !slices.Equal(page.lines, want) || len(page.targets) != 2 || page.targets["e1"].native != "f1e4" {
		t.Errorf("got %q with targets %v", page.lines, page.targets)
	}
}

func TestChanges(t *testing.T) {
	before := []string{`- checkbox "A" [ref=e1]`, `- button "B" [ref=e2]`}
	for want, after := range map[string][]string{
		"Nothing changed on the page.":                     {before[0], `- button "B" [active] [ref=e2]`},
		"The same elements are now in another order.":      {before[1], before[0]},
		`~ checkbox "A" [checked] [ref=e1]`:                {`- checkbox "A" [checked] [ref=e1]`, before[1]},
		"+ button \"C\" [ref=e3]\n- button \"B\" [ref=e2]": {before[0], `- button "C" [ref=e3]`},
	} {
		if got := changes(before, after); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A page writes most of a snapshot, so any text must be safe to read.
func FuzzTree(f *testing.F) {
	f.Add(`- 'button "a: b" [pressed] [ref=e1] [cursor=pointer]': text`)
	f.Add("- ' [ref=]\n- \"\\")
	f.Fuzz(func(t *testing.T, snapshot string) {
		var page tree
		page.update(snapshot, 1)
		first := page.lines
		if page.update(snapshot, 1) || !slices.Equal(first, page.lines) || !strings.HasPrefix(changes(first, page.lines), "Nothing") {
			t.Errorf("the same page read twice gave %q, then %q", first, page.lines)
		}
		old := page.targets
		page.update(snapshot, 2)
		for ref := range page.targets {
			if _, reused := old[ref]; reused {
				t.Errorf("%s names an element of two documents", ref)
			}
		}
	})
}
