package structured

import (
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// Source is the text of a file, and the way to the files that it refers to.
type Source struct {
	URL  *url.URL
	Text string
	Open func(*url.URL) (Source, error) // decides which of them may be read
}

// Parse reads a source that is JSON or YAML.
func (s Source) Parse() (*Node, error) {
	if root, err := Parse(s.Text, JSON); err == nil {
		return root, nil
	}
	return Parse(s.Text, YAML)
}

// file is one of the files of a description. It is filled in when it joins one.
type file struct {
	Source
	root *Node
	err  error
}

// The limits on all the files of a description together.
const (
	maxFiles = 5000
	maxBytes = 64 << 20
)

// open returns the file that a reference in from names. Each is read once.
func (a *API) open(from *file, name string) *file {
	if name == "" {
		return from
	}
	to, err := from.URL.Parse(name)
	if err != nil {
		return &file{err: err}
	}
	if known := a.files[to.String()]; known != nil {
		return known
	}
	f := &file{}
	a.files[to.String()] = f
	if len(a.files) > maxFiles || a.size > maxBytes {
		f.err = fmt.Errorf("a description is limited to %d files and %d MiB", maxFiles, maxBytes>>20)
		return f
	}
	f.Source, f.err = from.Open(to)
	a.size += len(f.Text)
	if f.err == nil {
		f.root, f.err = f.Parse()
	}
	if f.err == nil {
		*f.root.file = *f
	}
	return f
}

// target is what the $ref in n names.
func (a *API) target(n *Node) (*Node, error) {
	name, pointer, _ := strings.Cut(n.text("$ref"), "#")
	f := a.open(n.file, name)
	if f.err != nil {
		return nil, f.err
	}
	if pointer != "" && pointer[0] != '/' {
		return nil, fmt.Errorf("#%s is not a JSON pointer", pointer)
	}
	return f.root.At(plain.Unescaped(pointer))
}

// inPlaceOf returns n as it stands in for a reference. Keys beside the $ref come first, and win.
func (n *Node) inPlaceOf(reference *Node) *Node {
	if n.kind != object || reference.count() == 1 {
		return n
	}
	merged := &Node{kind: object, file: n.file}
	merged.inherit(reference, func(key string) bool { return key != "$ref" })
	merged.inherit(n, func(string) bool { return true })
	return merged
}

// inherit adds those members of from that are wanted, and that n lacks.
func (n *Node) inherit(from *Node, wanted func(key string) bool) {
	own := maps.Collect(n.members())
	for key, m := range from.members() {
		if own[key] == nil && wanted(key) {
			n.add(key, m)
		}
	}
}

// resolve returns what n refers to, or else n. A reference that leads nowhere is left as it is.
func (a *API) resolve(n *Node) *Node {
	const maxHops = 10
	for hops := 0; hops < maxHops && n.text("$ref") != ""; hops++ {
		target, err := a.target(n)
		if err != nil {
			break
		}
		n = target.inPlaceOf(n)
	}
	return n
}
