package extract

import "golang.org/x/net/html"

// mainContent cuts a cleaned page down to what a reader came for.
func mainContent(root *html.Node, head *head) *html.Node {
	page := measure(root)
	if thread := page.thread(head.title()); thread != nil {
		return thread
	}
	if document := page.document(); document != nil {
		return document
	}
	newOutlook(page, head).keepLikelyContent()
	return root
}
