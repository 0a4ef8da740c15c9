// Package cursoragent runs Cursor's command-line agent for another program.
//
// No shell stands between, and a prompt is never read as a flag. A run succeeds
// only if Cursor reports a result. However it ends, all that it started ends
// too, and the caller gets whatever had arrived.
package cursoragent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/devinify/devinify/internal/base/config"
)

// Runs that start together race to rewrite Cursor's own cli-config.json.
const startGap = 200 * time.Millisecond

// Client runs Cursor's CLI. It is safe for concurrent use.
type Client struct {
	project *config.Project
	logf    func(format string, args ...any)
	starts  *rate.Limiter
}

// New returns a client. logf gets the diagnostics that DEBUG_CURSOR_MCP turns on.
func New(project *config.Project, logf func(format string, args ...any)) *Client {
	return &Client{project, logf, rate.NewLimiter(rate.Every(startGap), 1)}
}

// Task is work for the agent.
type Task struct {
	Prompt   string
	ReadOnly bool
}

// Options apply to one call. What is unset comes from the settings.
type Options struct {
	Format     string // "json" gives Cursor's result object; otherwise the answer alone
	ExtraArgs  []string
	Dir        string
	Model      string
	Force      *bool
	EchoPrompt *bool
	Executable string
}

// Ask runs a task and returns the answer. With an error, it returns what had arrived.
func (c *Client) Ask(ctx context.Context, task Task, options Options, progress func(done, total int)) (string, error) {
	if strings.TrimSpace(task.Prompt) == "" {
		return "", errors.New("the prompt is empty")
	}
	call, err := c.prepare(options, progress)
	if err != nil {
		return "", err
	}
	if err := checkExtraArgs(options.ExtraArgs, task.ReadOnly); err != nil {
		return "", err
	}
	call.force = call.force && !task.ReadOnly
	// Ours come last, so that a flag which lacks its value can swallow only -p, and that is implied.
	call.args = slices.Concat(modernFlags(options.ExtraArgs), printFlags(), call.optionFlags(options.ExtraArgs))
	if task.ReadOnly {
		call.args = append(call.args, "--mode", "ask")
	}
	if fitsArgument(task.Prompt) {
		call.args = append(call.args, "--", task.Prompt)
	} else {
		call.stdin = task.Prompt
	}

	output, err := c.run(ctx, call)
	answer, err := output.answer(options.Format, err)
	if call.echo {
		answer = "Prompt used:\n" + task.Prompt + "\n\n" + answer
	}
	return answer, err
}

// Raw runs the CLI with the caller's own arguments. Without printMode, or if they
// choose an output format, the output is returned as it came.
func (c *Client) Raw(ctx context.Context, argv []string, printMode bool, options Options, progress func(done, total int)) (string, error) {
	if len(argv) == 0 {
		return "", errors.New("argv is empty")
	}
	call, err := c.prepare(options, progress)
	if err != nil {
		return "", err
	}
	given := modernFlags(slices.Concat(options.ExtraArgs, argv))
	call.args = append(call.optionFlags(given), given...)
	call.verbatim = !printMode || hasFlag(given, "--output-format")
	switch {
	case !call.verbatim:
		call.args = append(printFlags(), call.args...)
	case printMode:
		call.args = append([]string{"-p", "--trust"}, call.args...)
	}
	output, err := c.run(ctx, call)
	if call.verbatim {
		return output.verbatim(err)
	}
	return output.answer(options.Format, err)
}
