package scrape

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
)

const stackExchangeAPI = "https://api.stackexchange.com/2.3/"

// stackPost is a question, an answer or a comment. The API's strings are safe as HTML.
type stackPost struct {
	QuestionID int    `json:"question_id"`
	AnswerID   int    `json:"answer_id"`
	PostID     int    `json:"post_id"` // of what a comment is on
	Title      string `json:"title"`
	Body       string `json:"body"`
	Score      int    `json:"score"`
	Accepted   bool   `json:"is_accepted"`
	Answers    int    `json:"answer_count"`
	Closed     string `json:"closed_reason"`
	Created    int64  `json:"creation_date"`
	Owner      struct {
		Name string `json:"display_name"`
	} `json:"owner"`
}

func (p stackPost) day() string { return time.Unix(p.Created, 0).UTC().Format(time.DateOnly) }

// loadQuestion builds a question's page from the API: the question, its answers by votes, and the comments that have votes.
func (v visit) loadQuestion(ctx context.Context, match []string) (*document, error) {
	doc := &document{url: v.url, status: http.StatusOK}
	list := func(method, ids string) ([]stackPost, error) { return v.listPosts(ctx, doc, match[1], method, ids) }
	id := match[3]
	if match[2] == "a" {
		linked, err := list("answers/{ids}", id)
		if err != nil || len(linked) == 0 {
			return nil, errors.Join(err, errors.New("no such answer"))
		}
		id = strconv.Itoa(linked[0].QuestionID)
	}
	posts, err := list("questions/{ids}", id)
	if err != nil || len(posts) != 1 {
		return nil, errors.Join(err, errors.New("no such question"))
	}
	answers, err := list("questions/{ids}/answers", id)
	if err != nil {
		return nil, err
	}
	if posts[0].Answers > len(answers) {
		doc.notes = append(doc.notes, fmt.Sprintf("Only the best %d of %d answers are shown", len(answers), posts[0].Answers))
	}
	const maxIDs = 100
	ids := []string{id}
	for _, answer := range answers[:min(len(answers), maxIDs-1)] {
		ids = append(ids, strconv.Itoa(answer.AnswerID))
	}
	comments, err := list("posts/{ids}/comments", strings.Join(ids, ";"))
	if err != nil {
		doc.notes = append(doc.notes, "The comments could not be loaded")
	}
	loaded := len(comments)
	comments = slices.DeleteFunc(comments, func(c stackPost) bool { return c.Score <= 0 && !strings.Contains(c.Body, "<code>") })
	if len(comments) < loaded {
		doc.notes = append(doc.notes, "Comments that have neither votes nor code are left out")
	}
	v.Full = true
	thread := threadHTML(append(posts, answers...), comments)
	return doc, v.parse(ctx, doc, content{body: thread, contentType: "text/html; charset=utf-8"})
}

// stackBackoffs holds the time until which the API has asked that a method not be used. It counts by IP address.
var stackBackoffs sync.Map

// listPosts asks a method of the API for a site, which it knows by its domain name.
func (v visit) listPosts(ctx context.Context, doc *document, site, method, ids string) ([]stackPost, error) {
	stored, _ := stackBackoffs.Load(method)
	if until, _ := stored.(time.Time); time.Now().Before(until) {
		v.scraper.notef("Waiting %s, as Stack Exchange asks", time.Until(until).Round(time.Second))
		if err := netx.Sleep(ctx, time.Until(until)); err != nil {
			return nil, err
		}
	}
	v.url, _ = url.Parse(stackExchangeAPI + strings.Replace(method, "{ids}", ids, 1) +
		"?filter=withbody&sort=votes&order=desc&pagesize=100&site=" + site)
	response, err := v.get(ctx)
	if err != nil {
		return nil, err
	}
	if err := response.Err(); err != nil {
		return nil, err
	}
	var answer struct {
		Items   []stackPost
		Backoff int // seconds
	}
	doc.reach = response.Reach
	err = json.Unmarshal(response.Body, &answer)
	if answer.Backoff > 0 {
		stackBackoffs.Store(method, time.Now().Add(time.Duration(answer.Backoff)*time.Second))
	}
	return answer.Items, err
}

func threadHTML(posts, comments []stackPost) []byte {
	question := posts[0]
	page := fmt.Appendf(nil, `<title>%s</title><meta name="date" content="%s">`, question.Title, question.day())
	for _, post := range posts {
		id := cmp.Or(post.AnswerID, post.QuestionID)
		heading, votes := "<h1>"+post.Title+"</h1>", plain.Count(post.Score, "vote")
		if post.Accepted {
			votes += ", accepted"
		}
		if post.Closed != "" {
			votes += ", closed: " + html.EscapeString(post.Closed)
		}
		if post.AnswerID != 0 {
			heading = "<h2>Answer by " + post.Owner.Name + "</h2>"
		}
		page = fmt.Appendf(page, `<div id="answer-%d"><div id="%[1]d">%s<p><b>%s</b> %s (%s)</p>%s`,
			id, heading, post.Owner.Name, post.day(), votes, post.Body)
		for _, comment := range comments {
			if comment.PostID == id {
				page = fmt.Appendf(page, "<blockquote>%s (%s)</blockquote>", comment.Body, comment.Owner.Name)
			}
		}
		page = append(page, "</div></div>"...)
	}
	return page
}
