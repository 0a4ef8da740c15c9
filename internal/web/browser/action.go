package browser

import (
	"cmp"
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/fetch"
)

// Action is one step on a lasting page. Verbs says which fields each verb reads.
type Action struct {
	Verb Verb
	Name string // the page's name; by default each conversation, or else each project, has one page

	URL     string // or for Mock a pattern
	Ref, To string // a REF from a snapshot, a Role, or a CSS selector
	Text    string // several options to select are one a line
	Files   []string

	WaitFor      string
	View         View
	Gone, Double bool
	Query        string
	MaxChars     int
	All          bool
	Method, Body string
	Status       int
	Clear        bool

	// A confirm or prompt dialog that the action raises is dismissed, unless
	// Accept is set or Answer holds the text to type into it.
	Accept bool
	Answer string

	// Variable stands for Text in a flow, which holds no password.
	Variable string
	Timeout  time.Duration
}

// Answer is what an action did, in words for whoever asked. A failure can have one too.
type Answer struct {
	Text string
	PNG  []byte // for Screenshot, and for a Run that failed
}

// Browse performs one action on the client's lasting page.
func (c Client) Browse(ctx context.Context, action Action) (Answer, error) {
	syntax, err := SyntaxOf(action.Verb)
	if err != nil {
		return Answer{}, err
	}
	if err := syntax.check(ctx, action); err != nil {
		return Answer{}, err
	}
	switch action.Verb {
	case Run:
		return c.run(ctx, action)
	case Save:
		return c.save(ctx, action)
	}
	reply, err := c.act(ctx, Request{Action: action})
	return reply.Answer, err
}

// Owner is whose pages and jobs the client's are. A project's owner is a prefix of those of its conversations.
func (c Client) Owner() string {
	if c.Conversation == "" {
		return c.Project.Root + "\n"
	}
	return c.Project.Root + "\n" + c.Conversation + "\n"
}

// act sends a checked action, and does the parts of it that need the caller's files and settings.
func (c Client) act(ctx context.Context, request Request) (reply Reply, err error) {
	action := request.Action
	request.Job = JobBrowse
	request.Visit = Visit{URL: action.URL, WaitFor: action.WaitFor, Timeout: action.timeout(), Reach: fetch.Anywhere}
	request.Session = cmp.Or(action.Name, c.Owner()) + strconv.FormatBool(c.AllowFiles)
	for _, path := range action.Files {
		file := File{Name: filepath.Base(path), Path: c.absolute(path)}
		if action.Verb == Upload {
			if file.Content, err = c.readAtMost(path, MaxTransferBytes); err != nil {
				return Reply{}, err
			}
		}
		request.Files = append(request.Files, file)
	}
	switch action.Verb {
	case Open:
		err = c.resolve(&request)
	case Download:
		err = c.CheckWrite(action.Files[0])
	}
	if err == nil {
		reply, err = c.send(ctx, request)
	}
	if err = cmp.Or(err, robotCheck(reply.Page)); err != nil {
		return Reply{Problems: reply.Problems}, err
	}
	switch action.Verb {
	case Read:
		reply.Answer.Text, err = markdown(reply.Page)
	case Requests, ShowRequest:
		reply.Answer.Text = c.Project.Redact(reply.Answer.Text)
	case Download:
		return c.saveDownload(action.Files[0], reply)
	}
	return reply, err
}

func (a Action) timeout() time.Duration {
	if syntax, _ := SyntaxOf(a.Verb); syntax.Slow {
		return cmp.Or(a.Timeout, slowActionTimeout)
	}
	return cmp.Or(a.Timeout, DefaultActionTimeout)
}

// StartsPage reports whether the action can be the first on a page. A mock may have to be in place before the page loads.
func (a Action) StartsPage() bool {
	return a.Verb == Open || a.Verb == Mock && a.URL != "" && !a.Clear
}

func (a Action) checkValues(ctx context.Context) error {
	answers := a.Status != 0 || a.Body != "" || a.Method != ""
	switch {
	case a.MaxChars < 0:
		return fault.Usage("%s cannot be negative", option.Spell(ctx, "max-chars"))
	case a.Query != "" && strings.TrimSpace(a.Query) == "":
		return fault.Usage("%s is blank", option.Spell(ctx, "query"))
	case a.Status != 0 && (a.Status < 200 || a.Status > 599):
		return fault.Usage("%s must be from 200 to 599", option.Spell(ctx, "status"))
	case answers && a.URL == "":
		return fault.Usage("mock needs a pattern for the URL or its path, such as /api/orders*")
	case a.Gone && a.Text == "" && a.View.Selector == "":
		return fault.Usage("%s needs the text or selector that is to go away", option.Spell(ctx, "gone"))
	}
	return a.View.Check()
}

// AsRef returns the REF in text, which may be typed as agents see it written, or "" if it is none.
func AsRef(text string) string {
	if match := refPattern().FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

var refPattern = plain.Pattern(`^[\[ ]*(?:ref=)?@?(e\d+)[\] ]*$`)
