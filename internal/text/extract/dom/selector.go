package dom

import (
	"sync"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// Selector returns the test for a CSS selector. It is compiled at its first use, so that start-up costs nothing.
func Selector(css string) func(*html.Node) bool {
	compiled := sync.OnceValue(func() cascadia.Selector { return cascadia.MustCompile(css) })
	return func(n *html.Node) bool { return n != nil && compiled()(n) }
}
