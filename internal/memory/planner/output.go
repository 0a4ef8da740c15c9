package planner

import (
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
)

const (
	shownLines = 40
	shownBytes = 4000
	// More is kept than is shown, so that a key is whole when it is redacted.
	keptBytes = 32 << 10
)

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*keptBytes {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-keptBytes:]...)
	}
	return len(p), nil
}

// show words the output as the end of a sentence.
func (t *tail) show(project *config.Project) string {
	whole := t.text(project)
	if whole == "" {
		return ", and printed nothing"
	}
	lines := strings.Split(whole[max(0, len(whole)-shownBytes):], "\n")
	end := strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
	if len(end) == len(whole) {
		return ". It printed:\n" + strings.ToValidUTF8(end, "")
	}
	return ". The end of its output (run it yourself for the rest):\n" + strings.ToValidUTF8(end, "")
}

// lastLine is enough to see that a pass ran no tests.
func (t *tail) lastLine(project *config.Project) string {
	whole := t.text(project)
	line := whole[strings.LastIndexAny(whole, "\r\n")+1:]
	return plain.Shorten(plain.OneLine(strings.ToValidUTF8(line, "")), 200)
}

func (t *tail) text(project *config.Project) string {
	return strings.TrimRight(project.Redact(string(t.kept)), " \t\r\n")
}
