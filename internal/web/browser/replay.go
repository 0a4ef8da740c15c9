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
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/fetch"
)

const maxFlowBytes = 1 << 20

// ServerVariable holds the URL of a server that was started for this command. In a sandbox
// that server is on a loopback of its own, so a flow is then replayed inside and not over the relay.
const ServerVariable = "DEVINIFY_SERVER_URL"

// FlowRunner answers a relay. It does a Run action, or returns the value of an action's Variable.
type FlowRunner func(context.Context, Action) (string, error)

// relayRequest asks, from inside a sandbox, for a flow to be replayed or for one of a flow's variables.
type relayRequest struct {
	Flow     string // an absolute path
	Timeout  time.Duration
	Variable string
}

// save writes the actions since `open` to a flow file.
func (c Client) save(ctx context.Context, action Action) (Answer, error) {
	path := action.Files[0]
	if err := c.checkFlowName(path); err != nil {
		return Answer{}, err
	}
	reply, err := c.act(ctx, Request{Action: action})
	if err != nil {
		return Answer{}, err
	}
	var lines []string
	for _, recorded := range reply.Steps {
		lines = append(lines, formatStep(relativeTo(filepath.Dir(c.absolute(path)), recorded)))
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
	page    string // its name
	checked bool   // the flow has a wait of its own
}

// run replays a flow. If a step fails, the answer has a picture of the page.
func (c Client) run(ctx context.Context, action Action) (Answer, error) {
	path := action.Files[0]
	if hasRelay() && os.Getenv(ServerVariable) == "" {
		return askRelay(ctx, relayRequest{Flow: c.absolute(path), Timeout: action.Timeout})
	}
	steps, err := c.readFlow(path)
	if err != nil {
		return Answer{}, err
	}
	r := replay{Client: c, flow: c.absolute(path), page: rand.Text()}
	r.checked = slices.ContainsFunc(steps, func(s step) bool { return isAssertion(s.Action) })
	if r.Files == nil {
		r.Files = localFiles{paths: protect.For(c.Project), inFlow: true}
	}
	defer func() { _, _ = r.do(context.WithoutCancel(ctx), Action{Verb: Close}) }()

	var problems []string
	for _, next := range steps {
		next.Timeout = cmp.Or(next.Timeout, action.Timeout)
		reply, err := r.perform(ctx, next.Action)
		if err != nil {
			picture, _ := r.do(ctx, Action{Verb: Screenshot, View: View{WindowOnly: true}})
			// Whatever kind of error a step has, the flow has failed.
			failure := fmt.Errorf("%s:%d: %s: %s", path, next.line, plain.Shorten(next.source, 200), err.Error())
			problems = append(problems, picture.Problems...)
			return Answer{Text: strings.Join(problems, "\n"), PNG: picture.Answer.PNG}, cmp.Or(ctx.Err(), failure)
		}
		problems = append(problems, reply.Problems...)
	}
	passed := fmt.Sprintf("%s passed: %s.", path, plain.Count(len(steps), "step"))
	if !r.checked {
		passed += " It has no `wait`, so it asserted nothing about what the page shows."
	}
	return Answer{Text: strings.Join(slices.Insert(problems, 0, passed), "\n")}, nil
}

func (r replay) do(ctx context.Context, action Action) (Reply, error) {
	action.Name = r.page
	return r.act(ctx, Request{Action: action, Flow: r.flow})
}

func (r replay) perform(ctx context.Context, action Action) (Reply, error) {
	action, err := r.complete(ctx, action)
	if err != nil {
		return Reply{}, err
	}
	reply, err := r.do(ctx, action)
	if err == nil && reply.Page.Status >= http.StatusBadRequest && !r.checked {
		return reply, (&fetch.Response{Status: reply.Page.Status}).Err()
	}
	return reply, err
}

// complete gives a step its variable's value, and paths that no longer depend on the flow's folder.
func (r replay) complete(ctx context.Context, action Action) (_ Action, err error) {
	for i, path := range action.Files {
		action.Files[i] = r.beside(path)
	}
	if action.Verb == Open {
		action.URL, err = r.pageOf(action.URL)
	}
	if action.Variable != "" {
		action.Text, err = r.variable(ctx, action.Variable)
	}
	return action, err
}

func (r replay) variable(ctx context.Context, name string) (string, error) {
	if !hasRelay() {
		return r.Project.Get(name)
	}
	answer, err := askRelay(ctx, relayRequest{Variable: name})
	return answer.Text, err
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
