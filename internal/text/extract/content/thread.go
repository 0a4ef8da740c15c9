package content

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// post is one message in a thread.
type post struct {
	author, date  string
	text          *html.Node
	remarks       []*html.Node // short replies that hang under it
	before, after []*html.Node // the events on either side of it
}

// thread rebuilds a forum's page as its title and every post, or returns nil if no engine is known.
func (l *layout) thread(title string) *html.Node {
	for _, engine := range engines {
		if !l.names[engine.sign] {
			continue
		}
		if posts := engine.posts(l.root.Node, l.names["issue-state-label"] || l.names["gh-header-meta"]); l.isMadeOf(posts) {
			return writeThread(l.headline(title), posts)
		}
	}
	return nil
}

func (e engine) posts(root *html.Node, hasEvents bool) (posts []post) {
	isText, isAuthor, isDate := dom.Matcher(e.text), dom.Matcher(e.author), dom.Matcher(e.date)
	isRemark := dom.Matcher(remarks)
	isPost, isEvent := dom.Matcher(e.post), dom.Matcher("")
	if hasEvents {
		isEvent = dom.Matcher(events)
	}
	var happened []*html.Node
	for _, whole := range dom.Outermost(root, func(n *html.Node) bool { return isPost(n) || isEvent(n) }) {
		if !isPost(whole) {
			happened = append(happened, whole)
		} else if text := dom.Find(whole, isText); text != nil {
			posts = append(posts, post{
				author: labelOf(whole, text, isAuthor), date: labelOf(whole, text, isDate),
				text: text, remarks: dom.Outermost(whole, isRemark), before: happened,
			})
			happened = nil
		}
	}
	if len(posts) > 0 {
		posts[len(posts)-1].after = happened
	}
	return posts
}

// labelOf reads a post's author or date, and not one that its text quotes.
func labelOf(whole, text *html.Node, isLabel func(*html.Node) bool) string {
	for _, n := range dom.Outermost(whole, func(n *html.Node) bool { return n == text || isLabel(n) }) {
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
		case b.has(boilerplate) && b.total.text*2 < l.root.total.text && !b.has(comments):
			if dom.Find(b.Node, func(n *html.Node) bool { return isPost[n] }) == nil {
				i = b.end - 1
			}
		case b.DataAtom == atom.P:
			elsewhere += b.own.prose
			if inPosts == 0 {
				above = elsewhere
			}
		}
	}
	return len(posts) > 0 && above < 2*slightText && elsewhere < 2*(inPosts+slightText)
}

func writeThread(headline *box, posts []post) *html.Node {
	thread := dom.Element(atom.Div)
	if headline != nil {
		dom.Rename(headline.Node, atom.H1)
		thread = dom.Element(atom.Div, headline.Node)
	}
	isExtra, isPreview := dom.Matcher(postExtras), dom.Matcher(linkPreviews)
	said := map[string]bool{}
	for i, p := range posts {
		for _, preview := range dom.Outermost(p.text, isPreview) {
			shortenPreview(preview)
		}
		measure(p.text).root.sweep(func(b *box) bool { return isClutter(b) && !b.has(hidden) || len(b.Attr) > 0 && isExtra(b.Node) })
		shortenRepeatedQuotes(p.text, said)
		dom.Rename(p.text, atom.Div)
		if i > 0 {
			thread.AppendChild(dom.Element(atom.Hr))
		}
		thread.AppendChild(dom.Gather(p.before))
		byline := dom.Element(atom.P, dom.Element(atom.Strong, dom.TextNode(p.author)), dom.TextNode(" "+p.date))
		thread.AppendChild(dom.Element(atom.Div, byline, p.text))
		for _, remark := range p.remarks {
			thread.AppendChild(dom.Element(atom.Blockquote, remark))
		}
		thread.AppendChild(dom.Gather(p.after))
	}
	return thread
}

// shortenPreview turns the card that a forum made of a pasted URL back into a link.
func shortenPreview(card *html.Node) {
	link := dom.Find(cmp.Or(dom.Find(card, dom.IsHeading), card), dom.Is(atom.A))
	if link != nil && dom.Find(card, dom.Is(atom.Pre)) == nil {
		dom.Remove(link)
		card.FirstChild, card.LastChild = nil, nil
		card.AppendChild(link)
	}
}

// quoteOpening is how much of a repeated quote is kept, to show what is being answered.
const quoteOpening = 100

// shortenRepeatedQuotes cuts a long quote of what the thread has already said, and adds the post to what is said.
func shortenRepeatedQuotes(text *html.Node, said map[string]bool) {
	for _, quote := range dom.Outermost(text, dom.Is(atom.Blockquote)) {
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
