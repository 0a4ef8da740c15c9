package warm

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// An answer shows at most this many lines of a new page, or of changes.
const (
	pageLines   = 60
	changeLines = 30
)

// tree is the last accessibility snapshot of a session.
//
// Playwright's own references start again in each tab, so a stale one could
// name another element. Ours are numbered once for the session.
type tree struct {
	document float64 // identifies the document, by when it began
	url      string
	lines    []string
	targets  map[string]target // by our REF
	refs     map[string]string // Playwright's reference -> our REF
	count    int
}

// target is an element that a REF names.
type target struct {
	native string // Playwright's reference
	line   int
}

// update takes in a snapshot from Playwright, and reports whether it is of another document.
func (t *tree) update(snapshot string, document float64) (replaced bool) {
	replaced = document != t.document
	if replaced {
		t.document, t.refs = document, map[string]string{}
	}
	t.lines, t.targets = nil, map[string]target{}
	for line := range strings.Lines(snapshot) {
		t.lines = append(t.lines, t.adopt(unquote(strings.TrimRight(line, "\n"))))
	}
	return replaced
}

// unquote drops the quotes that YAML puts around an element whose name holds a colon.
func unquote(line string) string {
	indent, quoted, found := strings.Cut(line, "- '")
	if !found || strings.TrimSpace(indent) != "" {
		return line
	}
	for i := 0; i < len(quoted); i++ {
		if strings.HasPrefix(quoted[i:], "''") {
			i++
		} else if quoted[i] == '\'' {
			return indent + "- " + strings.ReplaceAll(quoted[:i], "''", "'") + quoted[i+1:]
		}
	}
	return line
}

// adopt puts our REF in a line, and drops the hint that a control can be clicked.
func (t *tree) adopt(line string) string {
	at := referenceAt(line)
	if at < 0 {
		return line
	}
	head := line[:at]
	native, tail, _ := strings.Cut(line[at+len(" [ref="):], "]")
	ref := t.refs[native]
	if ref == "" {
		t.count++
		ref = "e" + strconv.Itoa(t.count)
		t.refs[native] = ref
	}
	t.targets[ref] = target{native, len(t.lines)}
	if role, _, _ := strings.Cut(strings.TrimLeft(head, " -"), " "); role == "link" || role == "button" {
		tail = strings.Replace(tail, " [cursor=pointer]", "", 1)
	}
	return head + " [ref=" + ref + "]" + tail
}

// referenceAt finds a line's reference, passing over look-alikes in the element's name and text.
func referenceAt(line string) int {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch {
		case line[i] == '\\' && quoted:
			i++
		case line[i] == '"':
			quoted = !quoted
		case quoted:
		case line[i] == ':':
			return -1
		case strings.HasPrefix(line[i:], " [ref=") && strings.Contains(line[i:], "]"):
			return i
		}
	}
	return -1
}

func (t *tree) opening() string {
	if len(t.lines) == 0 {
		return "The page shows nothing."
	}
	return abridge(t.lines, pageLines)
}

func abridge(lines []string, limit int) string {
	shown := make([]string, 0, limit+1)
	for _, line := range lines[:min(limit, len(lines))] {
		shown = append(shown, plain.Shorten(line, 200))
	}
	if more := len(lines) - limit; more > 0 {
		shown = append(shown, fmt.Sprintf("(%d more lines; `snapshot` shows the whole page)", more))
	}
	return strings.Join(shown, "\n")
}

// changes lists the lines that came and went between two snapshots. An element
// that is still there in another state is shown once, as it now is.
func changes(before, after []string) string {
	old, current := gists(before), gists(after)
	came, went := surplus(current, old), surplus(old, current)
	had, has := refsIn(went), refsIn(came)
	var lines []string
	for _, line := range came {
		if had[refIn(line)] {
			lines = append(lines, "~ "+line)
		} else {
			lines = append(lines, "+ "+line)
		}
	}
	for _, line := range went {
		if !has[refIn(line)] {
			lines = append(lines, "- "+line)
		}
	}
	switch {
	case len(lines) > 0:
		return abridge(lines, changeLines)
	case strings.Join(old, "\n") != strings.Join(current, "\n"):
		return "The same elements are now in another order."
	}
	return "Nothing changed on the page."
}

// gists strips lines of their depth and of the focus, which changes with every click.
func gists(lines []string) []string {
	stripped := make([]string, len(lines))
	for i, line := range lines {
		line = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(line), "- "), ":")
		stripped[i] = strings.Replace(line, " [active]", "", 1)
	}
	return stripped
}

// surplus returns the lines that are left, in order, once each of others has cancelled one.
func surplus(lines, others []string) []string {
	count := map[string]int{}
	for _, line := range others {
		count[line]++
	}
	var left []string
	for _, line := range lines {
		count[line]--
		if count[line] < 0 {
			left = append(left, line)
		}
	}
	return left
}

func refIn(line string) string {
	if at := referenceAt(line); at >= 0 {
		ref, _, _ := strings.Cut(line[at+len(" [ref="):], "]")
		return ref
	}
	return ""
}

func refsIn(lines []string) map[string]bool {
	refs := map[string]bool{}
	for _, line := range lines {
		if ref := refIn(line); ref != "" {
			refs[ref] = true
		}
	}
	return refs
}
