// Package agent is a small coding agent: the project's rules, plan, lessons and
// tools around any model, with no IDE.
//
// Whatever goes wrong in a tool goes back to the model as a result. Each step
// is saved before the next, so a killed run can be resumed. Files are reached
// only through package tool, and commands only through the gate and the sandbox.
// A task ends well only if the model stops with its plan done and proved.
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
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/model/llm"
)

// DefaultMaxIterations is how many turns the model gets for one task.
const DefaultMaxIterations = 30

const (
	cutOff = "Your last reply was cut off by the token limit, and none of it was used. " +
		"Do less in one reply: write a long file in parts."
	interrupted = "Error: the run was interrupted before this call's result was saved. " +
		"It may have done all, part or none of its work: check before you repeat it."
)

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

	// Of the task under way.
	task     string
	system   string // the system prompt; empty when a new one is due
	reminded bool   // the plan has sent the model back
	failures failures

	givenUpBefore []string // plans, for which an earlier task has answered

	given []string // the IDs of the lessons that the model has had since the history was last summarised
	told  planner.Reminders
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
		return nil, err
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
	return running
}

// Unfinished reports whether the conversation stopped before the model's last word.
func (a *Agent) Unfinished() bool {
	history := a.transcript.messages
	if len(history) == 0 {
		return false
	}
	last := history[len(history)-1]
	return last.Role != llm.RoleAssistant || len(last.ToolCalls) > 0
}

// Run works on a task until the model stops calling tools, and returns its last words.
// They come with an error if the plan is not done. With no task, it goes on where the conversation stopped.
func (a *Agent) Run(ctx context.Context, task string) (string, error) {
	if err := a.begin(ctx, task); err != nil {
		return "", err
	}
	for range a.maxIterations {
		answer, finished, err := a.turn(ctx)
		if kind := llm.KindOf(err); kind == llm.BadKey || kind == llm.QuotaSpent || kind == llm.RateLimited {
			return "", fault.Refused("%w", err)
		}
		if err != nil {
			return "", err
		}
		if finished {
			return answer, a.undone(ctx)
		}
	}
	return "", fmt.Errorf("the task is unfinished after %d iterations. "+
		"Go on with `devinify agent --resume`, or raise --max-iterations", a.maxIterations)
}

func (a *Agent) begin(ctx context.Context, task string) error {
	a.task, a.system, a.reminded, a.failures = task, "", false, failures{}
	// Without a base, proof counts from the last commit.
	_ = a.store().Begin(ctx)
	// These are not run again: only the model can judge whether one that was half done should be.
	for _, call := range a.transcript.unanswered() {
		if err := a.transcript.add(llm.ToolResult(call.ID, interrupted)); err != nil {
			return err
		}
	}
	if task != "" {
		if view, err := a.store().Read(ctx); err == nil {
			a.givenUpBefore = view.GivenUp()
		}
		return a.transcript.add(llm.User(task))
	}
	if !a.Unfinished() {
		return errors.New("the last task is finished. To go on in that conversation, give --resume a new TASK")
	}
	return nil
}

// turn asks the model once, and acts on its reply.
func (a *Agent) turn(ctx context.Context) (answer string, finished bool, err error) {
	a.shell.show()
	if err := a.prepare(ctx); err != nil {
		return "", false, err
	}
	history := a.transcript.messages
	reply, err := a.model.Ask(ctx, llm.Request{
		System: a.system, Messages: history, Tools: declare(a.tools),
		Steady: true, Conversation: true, OnText: a.ui.Stream,
	})
	switch kind := llm.KindOf(err); {
	case kind == llm.TooLong && len(history) > 1:
		// This model's context is smaller than we assumed, so the next turn begins with a summary.
		a.historyTokens = tokens(history...) * 2 / 3
		return "", false, nil
	case kind == llm.Cut:
		// Asked the same again, a model at temperature 0 would be cut off at the same place.
		return "", false, a.tell(cutOff)
	case err == nil:
		err = a.transcript.add(reply.Message)
	}
	if err != nil {
		return "", false, err
	}
	a.showWords(reply.Message)
	if len(reply.ToolCalls) > 0 {
		return "", false, a.runCalls(ctx, reply.ToolCalls)
	}
	if reminder := a.reminder(ctx, a.reminded); reminder != "" {
		a.reminded = true
		return "", false, a.tell(reminder)
	}
	return reply.Text, true, nil
}

// prepare makes room in a history that is too long, and writes the system prompt if a new one is due.
// It stays the same between summaries, so that providers can cache it.
func (a *Agent) prepare(ctx context.Context) (err error) {
	if history := a.transcript.messages; len(history) > 1 && tokens(history...) > a.historyTokens {
		if err := a.summarise(ctx); err != nil {
			return fmt.Errorf("cannot summarise the history: %w", err)
		}
		a.system, a.given = "", nil
	}
	if a.system == "" {
		// Claude refuses its own thinking once anything before it has changed.
		a.transcript.messages = llm.WithoutThinking(a.transcript.messages)
		a.system, err = a.systemPrompt(ctx)
	}
	return err
}

// tell says something to the model in the user's place, and lets the user see it.
func (a *Agent) tell(text string) error {
	a.ui.Note(text)
	return a.transcript.add(llm.User(text))
}

// showWords finishes showing a reply. Unless it was streamed, the final answer is left to the caller.
func (a *Agent) showWords(reply llm.Message) {
	switch {
	case strings.TrimSpace(reply.Text) == "" && len(reply.ToolCalls) == 0:
		a.ui.Note("The model stopped without a word.")
	case reply.Text == "":
	case a.ui.Stream != nil:
		a.ui.Stream("\n")
	case len(reply.ToolCalls) > 0:
		a.ui.Note(reply.Text)
	}
}
