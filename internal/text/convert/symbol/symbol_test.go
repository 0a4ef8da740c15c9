package symbol

import (
	"strings"
	"testing"
)

func TestEveryCodeIsDrawnOrNamed(t *testing.T) {
	if got, want := Read("Symbol", "!Zm~\u00a0\uf0c5\u00e5\u00e6 日"), "!Ζμ∼€⊕∑[Symbol 0xE6] 日"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, font := range []string{"Symbol", "Wingdings", "Wingdings 2", "Wingdings 3", "Webdings"} {
		for code := rune(0xf020); code <= 0xf0ff; code++ {
			if got := Read(font, string(code)); got == "" || strings.ContainsFunc(got, IsPrivate) {
				t.Errorf("%U in %s is %q", code, font, got)
			}
		}
	}
}
