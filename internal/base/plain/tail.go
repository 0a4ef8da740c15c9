package plain

import "strings"

// Much more is kept than is shown, so that a key is whole when it is redacted.
const tailBytes = 32 << 10

// Tail keeps the end of what is written to it.
type Tail struct{ kept []byte }

func (t *Tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - tailBytes; extra > tailBytes {
		t.kept = append(t.kept[:0], t.kept[extra:]...)
	}
	return len(p), nil
}

func (t *Tail) String() string { return string(t.kept) }

// LastLines returns the end of a text: at most count lines, of 100 bytes on average.
func LastLines(text string, count int) string {
	text = strings.TrimRight(text, " \t\r\n")
	lines := strings.Split(text[max(0, len(text)-100*count):], "\n")
	return strings.ToValidUTF8(strings.Join(lines[max(0, len(lines)-count):], "\n"), "")
}
