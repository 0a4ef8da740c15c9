package warm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/secret"
	"github.com/devinify/devinify/internal/web/browser"
)

// step is an action as a flow would repeat it.
type step struct {
	browser.Action
	password bool   // its text went into a password field
	origin   string // of the page that it was done on
}

// recording is the steps since a session's last `open`.
type recording struct {
	steps     []step
	inherited bool // steps before that `open` may have left cookies or storage
}

// record adds the job's action, which has succeeded, to the session's recording. It began on a page of origin.
func (j *job) record(origin string) {
	syntax, _ := browser.SyntaxOf(j.Action.Verb)
	listsMocks := j.Action.Verb == browser.Mock && j.Action.URL == "" && !j.Action.Clear
	if !syntax.Replayed || listsMocks || j.Flow != "" {
		return
	}
	next, r := step{j.Action, j.inPassword, origin}, &j.recording
	next.Ref, next.To = j.on.lasting, j.to.lasting
	for i, file := range j.Files {
		next.Files[i] = file.Path
	}
	switch {
	case next.Verb == browser.Open:
		r.inherited = r.inherited || slices.ContainsFunc(r.steps, func(old step) bool { return old.Ref != "" })
		r.steps = nil
		for _, rule := range j.rules.Load().mocks {
			r.steps = append(r.steps, step{Action: browser.Action(rule)})
		}
		next.URL, next.View = j.Visit.URL, j.explicitView(next.View)
	case next.Verb == browser.Press && j.seen.InPassword && characterKey().MatchString(keyName(next.Text)):
		j.journal.note("A key pressed in a password field is left out of a saved flow; `fill` and `type` are kept.")
		return
	}
	r.steps = append(r.steps, next)
}

// explicitView adds a window size that is left over from before, since a flow starts without it.
func (s *session) explicitView(view browser.View) browser.View {
	size := s.page.ViewportSize()
	if view.Device == "" && size.Width != browser.DefaultWidth {
		view.Width = size.Width
	}
	if view.Device == "" && size.Height != browser.DefaultHeight {
		view.Height = size.Height
	}
	return view
}

// passwordKey finds a password that was left out of a flow. It goes back only to the origin that it was typed into.
type passwordKey struct{ flow, variable, origin string }

// save hands the recording to the client, with a variable in place of each password.
func (j *job) save() (string, error) {
	steps := j.recording.steps
	if !slices.ContainsFunc(steps, func(each step) bool { return each.Verb == browser.Open }) {
		return "", browser.ErrNoPage
	}
	var passwords, notes []string
	for _, next := range steps {
		if j.holdsSecret(next) {
			if !slices.Contains(passwords, next.Text) {
				passwords = append(passwords, next.Text)
				notes = append(notes, "The flow holds no password. The browser remembers it until it stops; after that, set "+
					variableName(len(passwords))+" in the environment or .env.")
			}
			next.Variable = variableName(slices.Index(passwords, next.Text) + 1)
			j.server.passwords.Store(passwordKey{j.Files[0].Path, next.Variable, next.origin}, next.Text)
			next.Text = ""
		}
		masked := j.maskStep(next.Action)
		if masked.Text+masked.URL+masked.Answer != next.Text+next.URL+next.Answer {
			notes = append(notes, fmt.Sprintf("A credential in step %d is masked, so that step needs editing.", len(j.reply.Steps)+1))
		}
		j.reply.Steps = append(j.reply.Steps, masked)
	}
	if j.recording.inherited {
		notes = append(notes, "A flow starts with no cookies or storage. If it needs what was done before the last `open`, such as signing in, add those steps.")
	}
	return strings.Join(notes, "\n"), nil
}

func variableName(number int) string {
	if number == 1 {
		return browser.VariablePrefix + "PASSWORD"
	}
	return fmt.Sprintf("%sPASSWORD_%d", browser.VariablePrefix, number)
}

// holdsSecret also covers a key or a known password that is typed into any field.
func (s *session) holdsSecret(next step) bool {
	if next.Verb != browser.Fill && next.Verb != browser.Type || next.Text == "" {
		return false
	}
	_, isToken := secret.InText(next.Text)
	return next.password || isToken || s.secrets.mask(next.Text) != next.Text
}

func (s *session) maskStep(action browser.Action) browser.Action {
	action.Ref, action.To = s.secrets.mask(action.Ref), s.secrets.mask(action.To)
	action.Answer, action.Body = s.secrets.maskData(action.Answer), s.secrets.mask(action.Body)
	action.Text = webToken().ReplaceAllString(s.secrets.mask(action.Text), mask)
	if action.Verb == browser.Eval {
		action.Text = s.secrets.maskData(action.Text)
	}
	if action.Verb == browser.Open {
		action.URL = s.secrets.maskURL(action.URL)
	}
	return action
}

func (j *job) rememberedPassword() (string, error) {
	variable := j.Action.Variable
	password, known := j.server.passwords.Load(passwordKey{j.Flow, variable, originOf(j.page.URL())})
	if !known {
		return "", fmt.Errorf("%s is not set. Set it in the environment or in .env", variable)
	}
	return password.(string), nil
}
