package scrape

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/fetch"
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

// loadQuestion builds a question's page from the API: the question, its answers by votes, and the comments that have
// votes or code. The API knows a site by its domain name.
func (v visit) loadQuestion(site string, isAnswer bool, id string) *document {
	if isAnswer {
		linked, _ := v.listPosts(site, "answers/"+id)
		if len(linked) == 0 {
			return failed(errNoShortcut)
		}
		id = strconv.Itoa(linked[0].QuestionID)
	}
	posts, _ := v.listPosts(site, "questions/"+id)
	if len(posts) != 1 {
		return failed(errNoShortcut)
	}
	answers, err := v.listPosts(site, "questions/"+id+"/answers")
	if err != nil {
		return failed(err)
	}
	page := Page{Status: http.StatusOK}
	if posts[0].Answers > len(answers) {
		page.notef("Only the best %d of %d answers are shown", len(answers), posts[0].Answers)
	}
	for _, answer := range answers {
		id += ";" + strconv.Itoa(answer.AnswerID)
	}
	all, err := v.listPosts(site, "posts/"+id+"/comments")
	comments := slices.DeleteFunc(all, func(c stackPost) bool { return c.Score <= 0 && !strings.Contains(c.Body, "<code>") })
	if err != nil {
		page.notef("The comments could not be loaded")
	} else if len(comments) < len(all) {
		page.notef("Comments that have neither votes nor code are left out")
	}
	v.Full, v.reach = true, fetch.Public
	thread := threadHTML(append(posts, answers...), comments)
	return v.parse(page, content{body: thread, contentType: "text/html; charset=utf-8"})
}

// listPosts asks for 99 at most, since the API takes 100 IDs: those of a question and its answers.
func (v visit) listPosts(site, method string) ([]stackPost, error) {
	v.url, _ = url.Parse(stackExchangeAPI + method + "?filter=withbody&sort=votes&order=desc&pagesize=99&site=" + site)
	response, err := v.get()
	if err := cmp.Or(err, response.Err()); err != nil {
		return nil, err
	}
	var answer struct {
		Items   []stackPost
		Backoff time.Duration // in seconds
	}
	err = json.Unmarshal(response.Body, &answer)
	v.scraper.HTTP.Pause(v.url.Host, answer.Backoff*time.Second)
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
