package extract

import (
	"cmp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// engine says where a forum engine puts each post and, inside a post, its parts.
// It is tried only on a page that has its sign as a class or an id.
type engine struct{ name, sign, post, author, date, text string }

var engines = []engine{
	{"Discourse", "crawler-post", ".crawler-post", ".creator [itemprop=name], .creator a", "time", ".post"},
	{"Discourse, in a browser", "cooked", ".topic-post", ".username", ".relative-date", ".cooked"},
	{"XenForo 2", "bbWrapper", ".message, .js-post", ".username, .message-name", "time", ".bbWrapper"},
	{"XenForo 1", "messageText", "li.message", ".username", ".DateTime", ".messageText"},
	{"phpBB", "postbody", "div.post", ".author strong, .username, .username-coloured", "time, .author", ".content"},
	{"vBulletin 3", "bigusername", "[id^=post]:has([id^=post_message_]):not(#posts):not(#postlist)", ".bigusername", ".thead", "[id^=post_message_]"},
	{"vBulletin 4", "postcontent", ".postcontainer, .postbit, .postbitlegacy", ".username", ".date", ".postcontent"},
	{"vBulletin 5", "js-post__content-text", ".js-post", ".author", "time", ".js-post__content-text"},
	{"Invision", "ipsComment", "article.ipsComment", ".cAuthorPane_author, .ipsComment_author a", "time", "[data-role=commentContent]"},
	{"Invision 5", "ipsEntry", "article.ipsEntry", ".ipsEntry__username", "time", "[data-role=commentContent]"},
	{"NodeBB", "timeago", "[component=post]", "a[data-username]", ".timeago", "[component='post/content']"},
	{"FluxBB", "postmsg", ".blockpost", ".postleft dt", "h2 a", ".postmsg"},
	{"SMF", "post_wrapper", ".post_wrapper", ".poster h4", ".postinfo .smalltext, .keyinfo .smalltext", ".post .inner"},
	{"MyBB", "post_body", ".post", ".largetext", ".post_date", ".post_body"},
	{"Vanilla", "ItemDiscussion", ".ItemDiscussion, .ItemComment", ".Username", "time", ".Message"},
	{"bbPress", "bbp-reply-content", ".bbp-body .hentry, .bbp-body .type-reply, .bbp-body .type-topic", ".bbp-author-name", ".bbp-reply-post-date", ".bbp-reply-content, .bbp-topic-content"},
	{"Flarum", "Post-body", "article", ".PostUser-name, .username", "time", ".Post-body"},
	{"Discuz", "t_f", "table.plhin", ".authi .xw1", "[id^=authorposton]", ".t_f"},
	{"Khoros", "lia-message-body-content", ".lia-quilt-forum-message", ".lia-user-name-link", ".local-date", ".lia-message-body-content"},
	{"Stack Exchange", "js-post-body", ".question, .answer", ".post-signature:last-child .user-details a", "", ".js-post-body"},
	{"Arc", "commtext", ".fatitem, .comtr", ".hnuser", ".age", ".commtext, .toptext, .titleline"},
}

// thread rebuilds a forum's page as its title and every post, or returns nil if no engine is known.
func (l *layout) thread(title string) *html.Node {
	for _, engine := range engines {
		if !l.names[engine.sign] {
			continue
		}
		if posts := engine.posts(l.root.Node); len(posts) > 0 {
			if headline := l.headline(title); headline != nil {
				posts = append([]*html.Node{headline.Node}, posts...)
			}
			return element(atom.Div, posts...)
		}
	}
	return nil
}

func (e engine) posts(root *html.Node) (posts []*html.Node) {
	isText := cascadia.MustCompile(e.text)
	author, date := textAt(e.author), textAt(e.date)
	for _, post := range query(root, e.post) {
		text := find(post, isText)
		if text == nil {
			continue
		}
		remove(text) // so that a name or date quoted in it is not taken for the post's
		measure(text).root.sweep(func(b *box) bool {
			return isClutter(b) || hasClass(b.Node, "signature", "postsignature", "bbCodeBlock-expandLink")
		})
		byline := element(atom.P, element(atom.Strong, textNode(author(post))), textNode(" "+date(post)))
		if len(posts) > 0 {
			posts = append(posts, element(atom.Hr))
		}
		rename(text, atom.Div)
		posts = append(posts, byline, text)
	}
	return posts
}

// textAt makes a function that reads the first short text that selector matches.
func textAt(selector string) func(*html.Node) string {
	matches := cascadia.MustCompile(cmp.Or(selector, ":not(*)"))
	return func(post *html.Node) string {
		for _, n := range outermost(post, matches) {
			text := textOf(n)
			if _, after, ok := strings.Cut(text, "» "); ok {
				text = after
			}
			if text != "" && len(text) < 60 {
				return text
			}
		}
		return ""
	}
}
