package content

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
	{"NodeBB", "page-topic", "[component=post]", "a[data-username]", ".timeago", ".content"},
	{"FluxBB", "postmsg", ".blockpost", ".postleft dt", "h2 a", ".postmsg"},
	{"SMF", "post_wrapper", ".post_wrapper", ".poster h4", ".postinfo .smalltext, .keyinfo .smalltext", ".post .inner"},
	{"MyBB", "post_body", ".post", ".largetext", ".post_date", ".post_body"},
	{"Vanilla", "ItemDiscussion", ".ItemDiscussion, .ItemComment", ".Username", "time", ".Message"},
	{"bbPress", "bbp-reply-content", ".bbp-body .hentry, .bbp-body .type-reply, .bbp-body .type-topic", ".bbp-author-name", ".bbp-reply-post-date", ".bbp-reply-content, .bbp-topic-content"},
	{"Flarum", "Post-body", "article", ".PostUser-name, .username", "time", ".Post-body"},
	{"Discuz", "t_f", "table.plhin", ".authi .xw1", "[id^=authorposton]", ".t_f"},
	{"Khoros", "lia-message-body-content", ".lia-quilt-forum-message", ".lia-user-name-link", ".local-date", ".lia-message-body-content"},
	{"Stack Exchange", "js-post-body", ".question, .answer", ".post-signature:last-child .user-details a", "", ".js-post-body"},
	{"Gitea, Forgejo", "comment-list", ".timeline-item.comment, .timeline-item .code-comment", ".author", "relative-time, time", ".render-content"},
	{"GitHub, pull requests", "js-discussion", ".timeline-comment, .review-comment", ".author", "relative-time", ".comment-body"},
	{"Arc", "commtext", ".fatitem, .comtr", ".hnuser", ".age", ".commtext, .toptext, .titleline"},
}

// Things in and under a post, in any engine.
const (
	postExtras = ".signature, .postsignature, .postedit, .bbCodeBlock-expandLink, .bbCodeBlock-shrinkLink, .quoteExpand, " +
		".ipsEdited, [data-excludequote], .lightbox-wrapper .meta, .quote-controls, .js-post-notice"
	linkPreviews = "aside.onebox, .bbCodeBlock--unfurl"
	// On code hosts: the state of an issue, a review's verdict, and the lines that a comment is about.
	events = ".issue-state-label, .pull-desc, .timeline-item.event > .comment-text-line, .conversation-holder .file-comment, .conversation-holder .code-diff pre, " +
		".gh-header-meta .State, .review-thread-component > summary a, .review-thread-component .blob-wrapper pre"
	remarks = ".comment:has(.comment-score span, code, a.owner) .comment-copy" // on Stack Exchange: voted for, with code, or by the asker
)
