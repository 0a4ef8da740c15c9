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

// ScreenshotsVariable names a folder in which a run leaves a picture of the window at its end: login.flow.png for login.flow.
const ScreenshotsVariable = "DEVINIFY_SCREENSHOTS"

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
	if err := c.CheckWrite(path); err != nil {
		return Answer{}, err
	}
	// A mistyped name must not replace another kind of file.
	if _, err := c.readFlow(path); err != nil && !errors.Is(err, fs.ErrNotExist) && filepath.Ext(path) != ".flow" {
		return Answer{}, fault.Usage("%s exists and is not a flow. Name a .flow file", path)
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
	if !slices.ContainsFunc(reply.Steps, Action.asserts) {
		text = strings.TrimSpace(text) + "\nNothing in it checks the outcome: add a line such as `wait \"Order placed\"`."
	}
	return Answer{Text: strings.TrimSpace(text)}, nil
}

// asserts reports whether the action checks what the page shows.
func (a Action) asserts() bool { return a.Verb == Wait && a.Text+a.View.Selector != "" }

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
	content, err := c.readAtMost(path, maxFlowBytes)
	if err == nil {
		content, err = io.ReadAll(config.DecodeText(bytes.NewReader(content)))
	}
	if err != nil {
		return nil, err
	}
	return parseFlow(path, string(content))
}

// run replays a flow in a page of its own. If a step fails, the answer has a picture of the page.
func (c Client) run(ctx context.Context, action Action) (Answer, error) {
	path := action.Files[0]
	flow := c.absolute(path)
	if hasRelay() && os.Getenv(ServerVariable) == "" {
		return askRelay(ctx, relayRequest{Flow: flow, Timeout: action.Timeout})
	}
	steps, err := c.readFlow(path)
	if err != nil {
		return Answer{}, err
	}
	if c.Files == nil {
		c.Files = localFiles{paths: protect.For(c.Project), inFlow: true}
	}
	page := rand.Text()
	do := func(ctx context.Context, action Action) (Reply, error) {
		action.Name = page
		return c.act(ctx, Request{Action: action, Flow: flow})
	}
	defer func() { _, _ = do(context.WithoutCancel(ctx), Action{Verb: Close}) }()

	asserts := slices.ContainsFunc(steps, step.asserts)
	var problems []string
	for _, next := range steps {
		next.Timeout = cmp.Or(next.Timeout, action.Timeout)
		var reply Reply
		if err = c.complete(ctx, &next.Action, filepath.Dir(flow)); err == nil {
			reply, err = do(ctx, next.Action)
		}
		if err == nil && !asserts {
			err = reply.Page.statusError()
		}
		problems = append(problems, reply.Problems...)
		if err != nil {
			// Whatever kind of error a step has, the flow has failed.
			err = cmp.Or(ctx.Err(), fmt.Errorf("%s:%d: %s: %s", path, next.line, plain.Shorten(next.source, 200), err.Error()))
			break
		}
	}
	var end Reply
	folder := os.Getenv(ScreenshotsVariable)
	if err != nil || folder != "" {
		end, _ = do(ctx, Action{Verb: Screenshot, View: View{WindowOnly: true}})
	}
	if folder != "" && end.Answer.PNG != nil {
		err = errors.Join(err, safefile.Write(filepath.Join(folder, filepath.Base(path)+".png"), end.Answer.PNG, 0o666))
	}
	if err != nil {
		return Answer{strings.Join(problems, "\n"), end.Answer.PNG}, err
	}
	passed := fmt.Sprintf("%s passed: %s.", path, plain.Count(len(steps), "step"))
	if !asserts {
		passed += " It has no `wait`, so it asserted nothing about what the page shows."
	}
	return Answer{Text: strings.Join(slices.Insert(problems, 0, passed), "\n")}, nil
}

// complete gives a step its variable's value, and paths that no longer depend on the flow's folder.
func (c Client) complete(ctx context.Context, action *Action, dir string) (err error) {
	beside := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	for i, path := range action.Files {
		action.Files[i] = beside(path)
	}
	switch {
	case action.Variable != "" && hasRelay():
		value, err := askRelay(ctx, relayRequest{Variable: action.Variable})
		action.Text = value.Text
		return err
	case action.Variable != "":
		action.Text, err = c.Project.Get(action.Variable)
	case action.Verb == Open:
		if path, _, _ := strings.Cut(action.URL, "#"); !fetch.HasScheme(path) && safefile.Exists(beside(path)) {
			action.URL = beside(action.URL)
		}
	}
	return err
}
