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
	if got := linesOf(page.nodes); !slices.Equal(got, want) || len(page.refs) != 2 || page.byRef("e1").native != "f1e4" {
		t.Errorf("got %q with references %v", got, page.refs)
	}
}

func TestChanges(t *testing.T) {
	const a, b = "- checkbox \"A\" [ref=e1]\n", "- button \"B\" [ref=e2]\n"
	for after, want := range map[string]string{
		a + `- button "B" [active] [ref=e2]`:     "",
		a + "- button \"B\"\n- generic [ref=e3]": "",
		b + a:                                    "The same elements are now in another order.",
		b + `- checkbox "A" [checked] [ref=e1]`:  `~ checkbox "A" [checked] [ref=e1]`,
		a + `- button "C" [ref=e3]`:              "+ button \"C\" [ref=e3]\n- button \"B\" [ref=e2]",
	} {
		var page tree
		page.update(a+b, 1)
		before := page.nodes
		page.update(after, 1)
		if got := changes(before, page.nodes); got != want {
			t.Errorf("%q gave %q, want %q", after, got, want)
		}
	}
}

func TestADialogIsNeverCutOff(t *testing.T) {
	var page tree
	page.update(strings.Repeat("- text: Row\n", 100)+"- dialog:\n  - button \"Yes\"", 1)
	for _, answer := range []string{page.opening(), changes(nil, page.nodes)} {
		if !strings.Contains(answer, `button "Yes"`) || !strings.Contains(answer, "more lines") {
			t.Errorf("got:\n%s", answer)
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
		first := page.nodes
		if page.update(snapshot, 1) || !slices.Equal(linesOf(first), linesOf(page.nodes)) || changes(first, page.nodes) != "" {
			t.Errorf("the same page read twice gave %q, then %q", linesOf(first), linesOf(page.nodes))
		}
		page.update(snapshot, 2)
		for _, old := range first {
			if page.byRef(old.ref) != nil {
				t.Errorf("%s names an element of two documents", old.ref)
			}
		}
	})
}
