package content

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// thread rebuilds a forum's page as its title and every post, or returns nil if no engine is known.
func (m *measuredPage) thread(title string) *html.Node {
	for _, engine := range engines {
		if !m.names[engine.sign] {
			continue
		}
		parts := engine.post
		if m.names["issue-state-label"] || m.names["gh-header-meta"] {
			parts += ", " + events
		}
		if found := dom.Outermost(m.root.Node, parts); m.isMadeOf(found, engine) {
			return engine.write(m.headline(title), found)
		}
	}
	return nil
}

// labelOf reads a post's author or date, and not one that its text quotes.
func labelOf(whole, text *html.Node, css string) string {
	for _, n := range dom.Outermost(whole, func(n *html.Node) bool { return n == text || dom.Is(n, css) }) {
		if n == text {
			continue
		}
		label := dom.TextOf(n)
		if _, date, ok := strings.Cut(label, "» "); ok {
			label = date
		}
		if label != "" && len(label) < 60 {
			return label
		}
	}
	return ""
}

// isMadeOf reports whether posts are the page, and not a forum's comments under an article, or a chance likeness.
func (m *measuredPage) isMadeOf(posts []*html.Node, e engine) bool {
	isPost := map[*html.Node]bool{}
	for _, post := range posts {
		if text := dom.Find(post, e.text); text != nil {
			isPost[text] = true
		}
	}
	var inPosts, above, elsewhere int
	for i := 0; i < len(m.boxes); i++ {
		switch b := &m.boxes[i]; {
		case isPost[b.Node]:
			inPosts += b.total.text
			i = b.end - 1
		case b.DataAtom == atom.P:
			elsewhere += b.own.prose
			if inPosts == 0 {
				above = elsewhere
			}
		}
	}
	return len(isPost) > 0 && above < 2*slightText && elsewhere < 2*(inPosts+slightText)
}

// write lays out posts, with a rule after each but the last, and the events between them.
func (e engine) write(headline *box, parts []*html.Node) *html.Node {
	var thread []*html.Node
	if headline != nil {
		dom.Rename(headline.Node, atom.H1)
		thread = append(thread, headline.Node)
	}
	said, postEnd := map[string]bool{}, 0
	for _, part := range parts {
		if !dom.Is(part, e.post) {
			thread = append(thread, part)
			continue
		}
		text := dom.Find(part, e.text)
		if text == nil {
			continue
		}
		if postEnd > 0 {
			thread = slices.Insert(thread, postEnd, dom.Element(atom.Hr))
		}
		byline := dom.Label(labelOf(part, text, e.author))
		byline.AppendChild(dom.TextNode(" " + labelOf(part, text, e.date)))
		for _, preview := range dom.Outermost(text, linkPreviews) {
			shortenPreview(preview)
		}
		measure(text).root.sweep(func(b *box) bool { return isClutter(b) && !b.has(hidden) || b.is(postExtras) })
		shortenRepeatedQuotes(text, said)
		dom.Rename(text, atom.Div)
		thread = append(thread, byline, text)
		for _, remark := range dom.Outermost(part, remarks) {
			thread = append(thread, dom.Element(atom.Blockquote, remark))
		}
		postEnd = len(thread)
	}
	return dom.Gather(thread)
}

// shortenPreview turns the card that a forum made of a pasted URL back into a link.
func shortenPreview(card *html.Node) {
	link := dom.Find(cmp.Or(dom.Find(card, dom.IsHeading), card), "a")
	if link != nil && !dom.Has(card, "pre") {
		dom.Remove(link)
		dom.Empty(card)
		card.AppendChild(link)
	}
}

// quoteOpening is how much of a repeated quote is kept, to show what is being answered.
const quoteOpening = 100

// shortenRepeatedQuotes cuts a long quote of what the thread has already said, and adds the post to what is said.
func shortenRepeatedQuotes(text *html.Node, said map[string]bool) {
	for _, quote := range dom.Outermost(text, "blockquote") {
		var repeated, fresh int
		isAnswered := false // with new words inside the quote
		for n := range quote.Descendants() {
			if n.Type == html.TextNode && said[dom.OneLine(n.Data)] {
				repeated += dom.Length(n.Data)
			} else if n.Type == html.TextNode {
				fresh += dom.Length(n.Data)
				isAnswered = isAnswered || repeated > quoteOpening/2 && dom.HasWord(n.Data) && !strings.HasSuffix(dom.OneLine(n.Data), ":")
			}
		}
		if repeated > 3*quoteOpening && fresh < 50 && !isAnswered { // enough for "so-and-so said:"
			letters := []rune(dom.TextOf(quote))
			dom.SetText(quote, string(letters[:min(len(letters), quoteOpening)])+"…")
		}
	}
	for n := range text.Descendants() {
		if n.Type == html.TextNode {
			said[dom.OneLine(n.Data)] = true
		}
	}
}
