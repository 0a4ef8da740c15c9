package dom

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// Test picks elements. It is a CSS selector from the program's own source, or a function where CSS cannot say it.
type Test interface {
	string | func(*html.Node) bool
}

// selectors holds each selector from its first use on, so that start-up costs nothing.
var selectors sync.Map

// Matcher returns a test as a function, which saves a look-up for each element of a walk.
// An empty selector matches nothing.
func Matcher[T Test](test T) func(*html.Node) bool {
	css, isSelector := any(test).(string)
	if !isSelector {
		return any(test).(func(*html.Node) bool)
	}
	selector, known := selectors.Load(css)
	if !known {
		selector = compile(css)
		selectors.Store(css, selector)
	}
	return selector.(func(*html.Node) bool)
}

// compile tests all of a selector's plain classes in one pass, which cascadia would do one by one.
func compile(css string) func(*html.Node) bool {
	group, err := cascadia.ParseGroup(cmp.Or(css, ":not(*)"))
	if err != nil {
		panic(err)
	}
	var classes []string
	group = slices.DeleteFunc(group, func(selector cascadia.Sel) bool {
		class, isClass := strings.CutPrefix(strings.ReplaceAll(selector.String(), `\-`, "-"), ".")
		if isClass && !strings.ContainsAny(class, ` .:#[\`) {
			classes = append(classes, class)
			return true
		}
		return false
	})
	if len(classes) == 0 {
		return group.Match
	}
	return func(n *html.Node) bool {
		names, start := Attr(n, "class"), 0
		for end := range len(names) + 1 {
			if end == len(names) || names[end] <= ' ' {
				if slices.Contains(classes, names[start:end]) {
					return true
				}
				start = end + 1
			}
		}
		return group.Match(n)
	}
}

// Is reports whether n, which may be nil, matches a selector.
func Is(n *html.Node, css string) bool { return n != nil && Matcher(css)(n) }

// Has reports whether an element below n matches.
func Has[T Test](n *html.Node, test T) bool { return Find(n, test) != nil }

// Holds reports whether n or an element below it matches.
func Holds[T Test](n *html.Node, test T) bool { return FindFrom(n, test) != nil }

// IsWithin reports whether n or one of its ancestors matches.
func IsWithin[T Test](n *html.Node, test T) bool { return Closest(n, test) != nil }

// Find returns the first element below n that matches, or nil.
func Find[T Test](n *html.Node, test T) *html.Node { return find(n, Matcher(test)) }

func find(n *html.Node, match func(*html.Node) bool) *html.Node {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type == html.ElementNode && match(c) {
			return c
		}
		if found := find(c, match); found != nil {
			return found
		}
	}
	return nil
}

// FindFrom is Find, but n itself may be the match.
func FindFrom[T Test](n *html.Node, test T) *html.Node {
	if n.Type == html.ElementNode && Matcher(test)(n) {
		return n
	}
	return Find(n, test)
}

// Outermost returns the matches below n that are not inside another match.
func Outermost[T Test](n *html.Node, test T) (found []*html.Node) {
	match := Matcher(test)
	Walk(n, func(c *html.Node) bool {
		if !match(c) {
			return true
		}
		found = append(found, c)
		return false
	})
	return found
}

// Closest returns n or its nearest ancestor that matches, or nil.
func Closest[T Test](n *html.Node, test T) *html.Node {
	match := Matcher(test)
	for n != nil && !match(n) {
		n = n.Parent
	}
	return n
}

// Children returns n's child elements.
func Children(n *html.Node) []*html.Node { return Outermost(n, "*") }

// Walk visits the elements below n in page order, entering those for which visit is true.
func Walk(n *html.Node, visit func(*html.Node) bool) {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type == html.ElementNode && visit(c) {
			Walk(c, visit)
		}
	}
}

// NextElement is the sibling element after n, or nil.
func NextElement(n *html.Node) *html.Node {
	for n = n.NextSibling; n != nil && n.Type != html.ElementNode; {
		n = n.NextSibling
	}
	return n
}

// PreviousElement is the sibling element before n, or nil.
func PreviousElement(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}
