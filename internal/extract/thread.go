package extract

import (
	"cmp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// post is one message in a thread.
type post struct {
	author, date string
	text         *html.Node
	remarks      []*html.Node // short replies that hang under it
}

// thread rebuilds a forum's page as its title and every post, or returns nil if no engine is known.
func (l *layout) thread(title string) *html.Node {
	for _, engine := range engines {
		if !l.names[engine.sign] {
			continue
		}
		if posts := engine.posts(l.root.Node); l.isMadeOf(posts) {
			return writeThread(l.headline(title), posts)
		}
	}
	return nil
}

func (e engine) posts(root *html.Node) (posts []post) {
	isText, isAuthor, isDate := matcher(e.text), matcher(e.author), matcher(e.date)
	isRemark := matcher(remarks)
	for _, whole := range outermost(root, matcher(e.post)) {
		if text := find(whole, isText); text != nil {
			posts = append(posts, post{labelOf(whole, text, isAuthor), labelOf(whole, text, isDate), text, outermost(whole, isRemark)})
		}
	}
	return posts
}

// matcher compiles a selector from one of this package's tables. An empty one matches nothing.
func matcher(selector string) func(*html.Node) bool {
	return cascadia.MustCompile(cmp.Or(selector, ":not(*)"))
}

// labelOf reads a post's author or date, and not one that its text quotes.
func labelOf(whole, text *html.Node, isLabel func(*html.Node) bool) string {
	for _, n := range outermost(whole, func(n *html.Node) bool { return n == text || isLabel(n) }) {
		if n == text {
			continue
		}
		label := textOf(n)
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
func (l *layout) isMadeOf(posts []post) bool {
	isPost := make(map[*html.Node]bool, len(posts))
	for _, p := range posts {
		isPost[p.text] = true
	}
	var inPosts, above, elsewhere int
	for i := 0; i < len(l.boxes); i++ {
		switch b := &l.boxes[i]; {
		case isPost[b.Node]:
			inPosts += b.total.text
			i = b.end - 1
		case b.has(furniture) && b.total.text*2 < l.root.total.text && !b.has(comments):
			if find(b.Node, func(n *html.Node) bool { return isPost[n] }) == nil {
				i = b.end - 1
			}
		case b.DataAtom == atom.P:
			if elsewhere += b.own.prose; inPosts == 0 {
				above = elsewhere
			}
		}
	}
	return len(posts) > 0 && above < 2*slightText && elsewhere < 2*(inPosts+slightText)
}

func writeThread(headline *box, posts []post) *html.Node {
	thread := element(atom.Div)
	if headline != nil {
		rename(headline.Node, atom.H1)
		thread = element(atom.Div, headline.Node)
	}
	isExtra, isPreview := matcher(postExtras), matcher(linkPreviews)
	said := map[string]bool{}
	for i, p := range posts {
		for _, preview := range outermost(p.text, isPreview) {
			shortenPreview(preview)
		}
		measure(p.text).root.sweep(func(b *box) bool { return isClutter(b) && !b.has(hidden) || len(b.Attr) > 0 && isExtra(b.Node) })
		shortenRepeatedQuotes(p.text, said)
		rename(p.text, atom.Div)
		if i > 0 {
			thread.AppendChild(element(atom.Hr))
		}
		byline := element(atom.P, element(atom.Strong, textNode(p.author)), textNode(" "+p.date))
		thread.AppendChild(element(atom.Div, byline, p.text))
		for _, remark := range p.remarks {
			thread.AppendChild(element(atom.Blockquote, remark))
		}
	}
	return thread
}

// shortenPreview turns the card that a forum made of a pasted address back into a link.
func shortenPreview(card *html.Node) {
	link := find(cmp.Or(find(card, isHeading), card), is(atom.A))
	if link != nil && find(card, is(atom.Pre)) == nil {
		remove(link)
		card.FirstChild, card.LastChild = nil, nil
		card.AppendChild(link)
	}
}

// quoteOpening is how much of a repeated quote is kept, to show what is being answered.
const quoteOpening = 100

// shortenRepeatedQuotes cuts a long quote of what the thread has already said, and adds the post to what is said.
func shortenRepeatedQuotes(text *html.Node, said map[string]bool) {
	for _, quote := range outermost(text, is(atom.Blockquote)) {
		var repeated, fresh int
		isAnswered := false // with new words inside the quote
		for n := range quote.Descendants() {
			if n.Type == html.TextNode && said[oneLine(n.Data)] {
				repeated += length(n.Data)
			} else if n.Type == html.TextNode {
				fresh += length(n.Data)
				isAnswered = isAnswered || repeated > quoteOpening/2 && hasWord(n.Data) && !strings.HasSuffix(oneLine(n.Data), ":")
			}
		}
		if repeated > 3*quoteOpening && fresh < 50 && !isAnswered { // enough for "so-and-so said:"
			letters := []rune(textOf(quote))
			setText(quote, string(letters[:min(len(letters), quoteOpening)])+"…")
		}
	}
	for n := range text.Descendants() {
		if n.Type == html.TextNode {
			said[oneLine(n.Data)] = true
		}
	}
}
