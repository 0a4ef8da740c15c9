package warm

import (
	"slices"
	"strconv"
	"strings"
)

// tree is the last accessibility snapshot of a session.
//
// Playwright's own references start again in each tab, so a stale one could
// name another element. Ours are numbered once for the session.
type tree struct {
	document float64 // identifies the document, by when it began
	url      string
	nodes    []*node           // in page order
	refs     map[string]string // Playwright's reference -> our REF
	count    int               // of REFs
	updates  int
}

// node is a line of a snapshot, which reads: - ROLE "NAME" [STATE]... [ref=REF] [HINT]: TEXT
type node struct {
	indent, head, hint, tail string // as printed: the head runs from the role to the REF, and the tail from the colon
	role, name, value        string // unquoted
	ref, native              string // ours and Playwright's; empty for text, and for what no pointer can reach
	parent                   *node
	at, end                  int // the tree's nodes[at:end] are this one and its descendants
}

// update takes in a snapshot from Playwright, and reports whether it is of another document.
func (t *tree) update(snapshot string, document float64) (replaced bool) {
	replaced = document != t.document
	if replaced {
		t.document, t.refs = document, map[string]string{}
	}
	t.nodes = nil
	t.updates++
	var last *node
	for line := range strings.Lines(snapshot) {
		n := parseNode(strings.TrimRight(line, "\n"))
		if n.native != "" && t.refs[n.native] == "" {
			t.count++
			t.refs[n.native] = "e" + strconv.Itoa(t.count)
		}
		n.ref, n.at, n.parent = t.refs[n.native], len(t.nodes), last
		for n.parent != nil && len(n.parent.indent) >= len(n.indent) {
			n.parent = n.parent.parent
		}
		for around := n; around != nil; around = around.parent {
			around.end = n.at + 1
		}
		t.nodes, last = append(t.nodes, n), n
	}
	return replaced
}

func parseNode(line string) *node {
	indent, rest, _ := strings.Cut(line, "- ")
	rest = unquoteYAML(rest)
	n := &node{indent: indent, role: rest[:strings.IndexAny(rest+" ", " :")]}
	named := len(n.role)
	if quoted, err := strconv.QuotedPrefix(strings.TrimPrefix(rest[named:], " ")); err == nil {
		n.name, _ = strconv.Unquote(quoted)
		named += 1 + len(quoted)
	}
	// The name and the text may hold what looks like a reference, so it is sought only between them.
	states, text, _ := strings.Cut(rest[named:], ":")
	n.tail, n.value = rest[named+len(states):], strings.TrimPrefix(text, " ")
	if value, err := strconv.Unquote(n.value); err == nil && n.value[0] == '"' {
		n.value = value
	}
	states, reference, _ := strings.Cut(states, " [ref=")
	n.head = rest[:named] + states
	n.native, n.hint, _ = strings.Cut(reference, "]")
	if n.role == "link" || n.role == "button" {
		n.hint = strings.Replace(n.hint, " [cursor=pointer]", "", 1)
	}
	return n
}

// unquoteYAML drops the quotes that YAML puts around an element whose name holds a colon.
func unquoteYAML(text string) string {
	quoted, found := strings.CutPrefix(text, "'")
	for i := 0; found && i < len(quoted); i++ {
		if strings.HasPrefix(quoted[i:], "''") {
			i++
		} else if quoted[i] == '\'' {
			return strings.ReplaceAll(quoted[:i], "''", "'") + quoted[i+1:]
		}
	}
	return text
}

// text is the node's line without its depth.
func (n *node) text() string {
	if n.ref == "" {
		return n.head + n.tail
	}
	return n.head + " [ref=" + n.ref + "]" + n.hint + n.tail
}

func linesOf(nodes []*node) []string {
	lines := make([]string, len(nodes))
	for i, n := range nodes {
		lines[i] = n.indent + "- " + n.text()
	}
	return lines
}

// selector finds the node's element, in Playwright's language.
func (n *node) selector() string { return "aria-ref=" + n.native }

// byRef returns nil for a REF that is not on the page.
func (t *tree) byRef(ref string) *node {
	if at := slices.IndexFunc(t.nodes, func(n *node) bool { return n.ref == ref }); at >= 0 && ref != "" {
		return t.nodes[at]
	}
	return nil
}

// isField reports whether a node's text is what was typed into it.
func (n *node) isField() bool {
	return slices.Contains([]string{"textbox", "searchbox", "combobox", "spinbutton", "slider"}, n.role)
}

// inDialog reports whether a node is, or is in, something that the user must deal with first.
func (n *node) inDialog() bool {
	return n != nil && (n.role == "dialog" || n.role == "alertdialog" || n.parent.inDialog())
}
