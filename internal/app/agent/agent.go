// Package agent is a small coding agent: the project's rules, plan, lessons and
// tools around any model, with no IDE.
//
// Whatever goes wrong in a tool goes back to the model as a result. Each step
// is saved before the next, so a killed run can be resumed. Files are reached
// only through package tool, and commands only through the guard and sandbox.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/model/llm"
)

// DefaultMaxIterations is how many turns the model gets for one task.
const DefaultMaxIterations = 30

const cutOff = "Your last reply was cut off by the token limit, and none of it was used. Do less in one reply: write a long file in parts."

// Options are the flags of `devinify agent`.
type Options struct {
	Model         llm.Options
	MaxIterations int
	Resume        bool
	Yes           bool
	NoSandbox     bool
	KeepRunning   bool
}

// UI is how the agent reaches the person.
type UI struct {
	Note    func(string)               // what the agent is doing
	Output  io.Writer                  // commands' output, as it comes
	Stream  func(string)               // the model's words as they come; if nil, those before the answer go to Note
	Confirm func(question string) bool // nil if there is no one to ask
}

// Agent is one conversation. Close it to end the commands that it left running.
type Agent struct {
	project       *config.Project
	ui            UI
	model         *llm.Client
	maxIterations int
	historyTokens int // past this, the history is summarised

	box        *tool.Box
	shell      *shell
	tools      []tool.Tool
	transcript *transcript
	task       string

	given   []string // the IDs of the lessons that the model has had since the history was last summarised
	told    planner.Reminders
	changes int // the count of changes to the plans when the task began
}

// Open prepares a conversation in a project.
func Open(ctx context.Context, project *config.Project, options Options, ui UI) (*Agent, error) {
	a := &Agent{project: project, ui: ui, maxIterations: options.MaxIterations, historyTokens: defaultHistoryTokens}
	model := options.Model
	model.Notify = ui.Note
	var err error
	a.model, err = llm.OpenStrong(ctx, project, model)
	if err != nil {
		return nil, err
	}
	a.box, err = tool.Open(project)
	if err != nil {
		return nil, err
	}
	a.shell, err = openShell(ctx, project, a.box, options, ui)
	if err == nil {
		a.transcript, err = openTranscript(ctx, project, options.Resume)
	}
	if err != nil {
		return nil, errors.Join(err, a.box.Close())
	}
	a.box.Model = options.Model
	a.box.Checks = a.shell.checks()
	a.box.Conversation = cmp.Or(os.Getenv(host.ConversationVariable), filepath.Base(a.transcript.file.Name()))
	a.tools = slices.Concat(a.box.Files(), a.shell.tools(), a.box.Shared())
	return a, nil
}

// Close ends the conversation. With KeepRunning, it returns a line about each command that goes on.
func (a *Agent) Close() (running []string) {
	running = a.shell.close()
	a.transcript.close()
	_ = a.box.Close()
	return running
}

// Unfinished reports whether the conversation stopped before the model's last word.
func (a *Agent) Unfinished() bool {
	history := a.transcript.messages
	return len(history) > 0 && (history[len(history)-1].Role != llm.RoleAssistant || len(a.transcript.unanswered()) > 0)
}

// Run works on a task until the model stops calling tools, and returns its last
// words. With no task, it goes on where the conversation stopped.
func (a *Agent) Run(ctx context.Context, task string) (string, error) {
	if err := a.closeInterrupted(); err != nil {
		return "", err
	}
	a.task = task
	if task != "" {
		if err := a.transcript.add(llm.User(task)); err != nil {
			return "", err
		}
	}
	if !a.Unfinished() {
		return "", errors.New("the last task is finished. To go on in that conversation, give --resume a new TASK")
	}
	request := llm.Request{Steady: true, Conversation: true, OnText: a.ui.Stream}
	var err error
	if request.Tools, err = declare(a.tools); err != nil {
		return "", err
	}

	if view, err := a.store().Read(ctx); err == nil {
		a.changes = view.Changes()
	}
	continued := false
	for range a.maxIterations {
		a.shell.show()
		reply, err := a.ask(ctx, &request)
		if llm.KindOf(err) == llm.Cut && !errors.Is(err, errNoSummary) {
			// Asked the same again, a model at temperature 0 would be cut off at the same place.
			a.ui.Note("The model's reply was cut off by its token limit.")
			if err := a.transcript.add(llm.User(cutOff)); err != nil {
				return "", err
			}
			continue
		}
		if err != nil {
			return "", err
		}
		if err := a.transcript.add(reply); err != nil {
			return "", err
		}
		if a.ui.Stream != nil && reply.Text != "" {
			a.ui.Stream("\n")
		}
		if len(reply.ToolCalls) == 0 {
			if reminder := a.reminder(ctx, continued); reminder != "" {
				continued = true
				a.ui.Note(reminder)
				if err := a.transcript.add(llm.User(reminder)); err != nil {
					return "", err
				}
				continue
			}
			if strings.TrimSpace(reply.Text) == "" {
				a.ui.Note("The model stopped without a word.")
			}
			return reply.Text, nil
		}
		if a.ui.Stream == nil && reply.Text != "" {
			a.ui.Note(reply.Text)
		}
		if err := a.runCalls(ctx, reply.ToolCalls); err != nil {
			return "", err
		}
	}
	return "", fmt.Errorf("the task is unfinished after %d iterations. Go on with `devinify agent --resume`, or raise --max-iterations", a.maxIterations)
}

// ask gets the model's next turn, first making room if the history is too long.
func (a *Agent) ask(ctx context.Context, request *llm.Request) (llm.Message, error) {
	const mostShrinks = 3
	for shrinks := 0; ; shrinks++ {
		if history := a.transcript.messages; len(history) > 1 && tokens(history...) > a.historyTokens {
			if err := a.summarise(ctx); err != nil {
				return llm.Message{}, err
			}
			request.System, a.given = "", nil
		}
		// The prompt stays the same between summaries, so that providers can cache it.
		if request.System == "" {
			var err error
			if request.System, err = a.systemPrompt(ctx); err != nil {
				return llm.Message{}, err
			}
		}
		request.Messages = a.transcript.messages
		reply, err := a.model.Ask(ctx, *request)
		if llm.KindOf(err) != llm.TooLong || shrinks == mostShrinks || len(request.Messages) == 1 {
			return reply.Message, err
		}
		// This model's context is smaller than we assumed.
		a.historyTokens = tokens(request.Messages...) * 2 / 3
	}
}
