package browser

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/fetch"
)

const maxFlowBytes = 1 << 20

// Replay marks a request as a step of a flow, in which an uncaught exception is a failure.
type Replay struct {
	Flow string // the file's absolute path
}

// save writes the actions since `open` to a flow file.
func (c Client) save(ctx context.Context, request Request) (Answer, error) {
	path := request.Action.Files[0]
	if err := c.checkFlowName(path); err != nil {
		return Answer{}, err
	}
	reply, err := c.act(ctx, request)
	if err != nil {
		return Answer{}, err
	}
	var lines []string
	for _, action := range reply.Steps {
		lines = append(lines, formatStep(relativeTo(filepath.Dir(c.absolute(path)), action)))
	}
	flow := c.Project.Redact(strings.Join(lines, "\n"))
	header := "# Replay with: web_scraper browse run " + filepath.Base(path) + "\n"
	if err := c.files().Write(path, []byte(header+flow+"\n")); err != nil {
		return Answer{}, err
	}
	text := fmt.Sprintf("Saved %s to %s:\n%s\n%s", plain.Count(len(lines), "step"), path, flow, reply.Answer.Text)
	if !slices.ContainsFunc(reply.Steps, isAssertion) {
		text = strings.TrimSpace(text) + "\nNothing in it checks the outcome: add a line such as `wait \"Order placed\"`."
	}
	return Answer{Text: strings.TrimSpace(text)}, nil
}

func isAssertion(action Action) bool {
	return action.Verb == Wait && action.Text+action.View.Selector != ""
}

// checkFlowName keeps a mistyped name from replacing another kind of file.
func (c Client) checkFlowName(path string) error {
	if err := c.CheckWrite(path); err != nil {
		return err
	}
	if filepath.Ext(path) == ".flow" {
		return nil
	}
	if _, err := c.readFlow(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.Usage("%s exists and is not a flow. Name a .flow file", path)
	}
	return nil
}

// relativeTo rewrites a recorded action's absolute paths to start at the flow's folder.
func relativeTo(dir string, action Action) Action {
	relative := func(path string) string {
		if short, err := filepath.Rel(dir, protect.Real(path)); err == nil {
			path = short
		}
		return filepath.ToSlash(path)
	}
	for i, path := range action.Files {
		action.Files[i] = relative(path)
	}
	if target, err := url.Parse(action.URL); err == nil && target.Scheme == "file" && target.RawQuery == "" {
		action.URL = strings.TrimSuffix(relative(fetch.PathOf(target))+"#"+target.Fragment, "#")
	}
	return action
}

func (c Client) readFlow(path string) ([]step, error) {
	content, err := c.readAtMost(path, maxFlowBytes+1)
	if err != nil {
		return nil, err
	}
	if len(content) > maxFlowBytes {
		return nil, fault.Usage("%s is too large to be a flow", path)
	}
	text, err := io.ReadAll(config.DecodeText(bytes.NewReader(content)))
	if err != nil {
		return nil, err
	}
	steps, err := parseFlow(path, string(text))
	if err != nil {
		return nil, fault.Usage("%s", err)
	}
	return steps, nil
}

// replay is one run of a flow, in a page of its own.
type replay struct {
	Client
	flow    string
	session string
	checked bool // the flow has a wait of its own
}

// run replays a flow. If a step fails, the answer has a picture of the page.
func (c Client) run(ctx context.Context, action Action) (Answer, error) {
	path := action.Files[0]
	if runOutside := relay(); runOutside != nil {
		return runOutside(ctx, c.absolute(path), action.Timeout)
	}
	steps, err := c.readFlow(path)
	if err != nil {
		return Answer{}, err
	}
	r := replay{Client: c, flow: c.absolute(path), session: "flow " + rand.Text()}
	r.checked = slices.ContainsFunc(steps, func(s step) bool { return isAssertion(s.Action) })
	if r.Files == nil {
		r.Files = localFiles{paths: protect.For(c.Project), inFlow: true}
	}
	defer func() { _, _ = r.send(context.WithoutCancel(ctx), Action{Verb: Close}) }()

	var problems []string
	for _, next := range steps {
		next.Timeout = cmp.Or(next.Timeout, action.Timeout)
		reply, err := r.perform(ctx, next.Action)
		if err != nil {
			picture, _ := r.send(ctx, Action{Verb: Screenshot, View: View{WindowOnly: true}})
			// Whatever kind of error a step has, the flow has failed.
			failure := fmt.Errorf("%s:%d: %s: %s", path, next.line, plain.Shorten(next.source, 200), err.Error())
			problems = append(problems, picture.Shot.Problems...)
			return Answer{Text: strings.Join(problems, "\n"), PNG: picture.Answer.PNG}, cmp.Or(ctx.Err(), failure)
		}
		problems = append(problems, reply.Shot.Problems...)
	}
	passed := fmt.Sprintf("%s passed: %s.", path, plain.Count(len(steps), "step"))
	return Answer{Text: strings.Join(slices.Insert(problems, 0, passed), "\n")}, nil
}

func (r replay) send(ctx context.Context, action Action) (Reply, error) {
	return r.act(ctx, Request{Session: r.session, Action: action, Replay: &Replay{Flow: r.flow}})
}

func (r replay) perform(ctx context.Context, action Action) (Reply, error) {
	action, err := r.complete(action)
	if err != nil {
		return Reply{}, err
	}
	reply, err := r.send(ctx, action)
	if err == nil && reply.Page.Status >= http.StatusBadRequest && !r.checked {
		return reply, (&fetch.Response{Status: reply.Page.Status}).Err()
	}
	return reply, err
}

// complete gives a step its variable's value, and paths that no longer depend on the flow's folder.
func (r replay) complete(action Action) (_ Action, err error) {
	for i, path := range action.Files {
		action.Files[i] = r.beside(path)
	}
	if action.Verb == Open {
		action.URL, err = r.pageOf(action.URL)
	}
	if action.Variable != "" {
		action.Text, err = r.Project.Get(action.Variable)
	}
	return action, err
}

func (r replay) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.flow), filepath.FromSlash(path))
}

// pageOf returns the URL that a step opens. A file must be one that the flow may read.
func (r replay) pageOf(typed string) (string, error) {
	if path, _, _ := strings.Cut(typed, "#"); !fetch.HasScheme(typed) && safefile.Exists(r.beside(path)) {
		typed = r.beside(typed)
	}
	target, err := r.locate(typed)
	if err != nil {
		return "", err
	}
	if target.Scheme == "file" {
		_, err = r.readAtMost(fetch.PathOf(target), 0)
	}
	return target.String(), err
}
