package plain_test

import (
	"testing"

	"github.com/devinify/devinify/internal/base/plain"
)

func TestTextIsFitToBeShown(t *testing.T) {
	for _, c := range [][2]string{
		{plain.Printable("a\x1b[2J\u009b\tb\r\nc\rd\xff"), "a[2J\tb\r\nc\nd\uFFFD"},
		{plain.OneLine(" a\n\x00b\t"), "a b"},
		{plain.Shorten("日本語の文", 3), "日本…"},
		{plain.Shorten("日本語", 3), "日本語"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
