package warm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// An answer shows at most this many lines of a new page, or of changes.
const (
	pageLines   = 60
	changeLines = 30
)

// opening is the start of the snapshot.
func (t *tree) opening() string {
	return cmp.Or(abridge(linesOf(dialogsFirst(t.nodes, pageLines)), pageLines), "The page shows nothing.")
}

// dialogsFirst keeps a dialog, which is usually last in the page, from being cut off at limit.
func dialogsFirst(nodes []*node, limit int) []*node {
	if len(nodes) <= limit {
		return nodes
	}
	return append(where(nodes, (*node).inDialog), slices.DeleteFunc(slices.Clone(nodes), (*node).inDialog)...)
}

func where(nodes []*node, chosen func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !chosen(n) })
}

func abridge(lines []string, limit int) string {
	var shown []string
	for _, line := range lines[:min(limit, len(lines))] {
		shown = append(shown, plain.Shorten(line, 200))
	}
	if more := len(lines) - limit; more > 0 {
		shown = append(shown, fmt.Sprintf("(%d more lines; `snapshot` shows the whole page)", more))
	}
	return strings.Join(shown, "\n")
}

// changes lists the lines that came and went between two snapshots, if any. An
// element that is still there in another state is shown once, as it now is.
func changes(before, after []*node, fades ...string) string {
	before, after = where(before, (*node).saysSomething), where(after, (*node).saysSomething)
	// An element has no REF while a menu keeps the pointer from it, and that is no change to the eye.
	unreachable := map[string]bool{}
	for _, n := range slices.Concat(before, after) {
		if n.ref == "" {
			unreachable[gist(n.text())] = true
		}
	}
	key := func(n *node) string {
		if bare := gist(n.head + n.tail); unreachable[bare] {
			return bare
		}
		return gist(n.text())
	}
	came, went := surplus(after, before, key), surplus(before, after, key)
	had, has := refsOf(went), refsOf(came)
	var lines []string
	for _, n := range dialogsFirst(came, changeLines) {
		sign := "+ "
		if had[n.ref] {
			sign = "~ "
		}
		lines = append(lines, sign+gist(n.text()))
	}
	for _, n := range went {
		if !has[n.ref] {
			lines = append(lines, "- "+gist(n.text()))
		}
	}
	lines = append(lines, fades...)
	if lines == nil && !slices.EqualFunc(before, after, func(a, b *node) bool { return key(a) == key(b) }) {
		return "The same elements are now in another order."
	}
	return abridge(lines, changeLines)
}

// saysSomething is false for a mere box around other elements, and for a widget's hidden parts.
func (n *node) saysSomething() bool {
	isHidden := n.ref == "" && strings.HasSuffix(n.head, "[aria-hidden]")
	return !isHidden && gist(n.head+n.hint+n.tail) != "generic"
}

// gist strips a line of the focus, which changes with every click.
func gist(line string) string {
	return strings.Replace(strings.TrimSuffix(line, ":"), " [active]", "", 1)
}

// surplus returns the nodes that are left, in order, once each of others has cancelled one with its key.
func surplus(nodes, others []*node, key func(*node) string) []*node {
	count := map[string]int{}
	for _, n := range others {
		count[key(n)]++
	}
	return where(nodes, func(n *node) bool {
		own := key(n)
		count[own]--
		return count[own] < 0
	})
}

func refsOf(nodes []*node) map[string]bool {
	refs := map[string]bool{}
	for _, n := range nodes {
		refs[n.ref] = n.ref != ""
	}
	return refs
}
