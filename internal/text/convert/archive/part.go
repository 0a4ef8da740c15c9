package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"path"
)

// Part is an XML part, with its links to other parts and to URLs. That of a missing part has a nil Element.
type Part struct {
	*Element
	Links map[string]Link // by id, and the first of each kind also by that

	*Archive
}

// Link is what Office calls a relationship.
type Link struct {
	Kind   string // such as "styles" or "hyperlink"
	Target string
}

// Part parses a part that must be there.
func (a *Archive) Part(name string) Part { return a.withLinks(name, a.parse(name, a.Read(name))) }

// Optional parses a part that may be missing.
func (a *Archive) Optional(name string) Part {
	if !a.Has(name) {
		return Part{Archive: a}
	}
	return a.Part(name)
}

// Main is the name of an Office file's main part, or "".
func (a *Archive) Main() string { return a.withLinks("", nil).Links["officeDocument"].Target }

func (a *Archive) withLinks(name string, root *Element) Part {
	part := Part{Element: root, Links: map[string]Link{}, Archive: a}
	folder, file := path.Split(name)
	list := folder + "_rels/" + file + ".rels"
	if !a.Has(list) {
		return part
	}
	for e := range a.parse(list, a.Read(list)).All("Relationship") {
		link := Link{path.Base(e.Attr("Type")), e.Attr("Target")}
		if e.Attr("TargetMode") != "External" {
			link.Target = Resolve(name, link.Target)
		}
		part.Links[e.Attr("Id")] = link
		part.Links[link.Kind] = cmp.Or(part.Links[link.Kind], link)
	}
	return part
}

// Follow parses the part that the link with an id, or the first of a kind, leads to.
func (p Part) Follow(id string) Part { return p.Optional(p.Links[id].Target) }

// Skim parses a part without what lies inside the element named bulk, which it passes over far faster than a parser.
// Like Elements, it leaves it to the caller to Spend the part's size, so that a part may be read again.
func (a *Archive) Skim(name, bulk string) Part {
	var kept []byte
	a.stream(name, func(from io.Reader) error {
		reader, ending, inside := bufio.NewReaderSize(from, 64<<10), []byte(bulk+">"), false
		for len(kept) <= maxPartBytes {
			tag, err := reader.ReadSlice('>')
			isEdge := bytes.HasSuffix(tag, ending) && bytes.ContainsRune(tag, '<')
			if isEdge || !inside {
				kept = append(kept, tag...)
			}
			inside = inside != isEdge
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
				return err
			}
		}
		return ErrTooLarge
	})
	return a.withLinks(name, a.parse(name, kept))
}

// Elements yields the elements of one name from a part that may be too large to hold.
func (a *Archive) Elements(name, element string) iter.Seq[*Element] {
	return func(yield func(*Element) bool) {
		a.stream(name, func(from io.Reader) error {
			for decoder := newDecoder(from); a.Err == nil; {
				found, err := nextElement(decoder, element)
				if found == nil || !yield(found) {
					return err
				}
			}
			return nil
		})
	}
}

func (a *Archive) parse(name string, data []byte) *Element {
	root, err := nextElement(newDecoder(bytes.NewReader(data)), "")
	if root == nil {
		a.check(name, cmp.Or(err, io.ErrUnexpectedEOF))
	}
	return root
}
