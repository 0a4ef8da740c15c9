package cursoragent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/model/headless"
)

// run runs the CLI to its end, and once more if it lost the race for its own settings file.
func (c *Client) run(ctx context.Context, call invocation) (*output, error) {
	out, err := c.runOnce(ctx, call)
	if err != nil && ctx.Err() == nil && out.events == 0 && strings.Contains(out.diagnostics(), "cli-config.json") {
		return c.runOnce(ctx, call)
	}
	return out, err
}

func (c *Client) runOnce(ctx context.Context, call invocation) (*output, error) {
	out := &output{raw: call.verbatim}
	if err := c.starts.Wait(ctx); err != nil {
		return out, err
	}
	if call.timeout > 0 {
		late := fmt.Errorf("timed out after %v: raise CURSOR_AGENT_TIMEOUT_MS to allow more", call.timeout)
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, call.timeout, late)
		defer cancel()
	}
	process := headless.Process{
		Argv: append([]string{call.program}, call.args...), Dir: call.dir, Stdin: call.stdin, Stderr: &out.stderr, Idle: call.idle,
		Line: func(line []byte) bool {
			out.takeLine(line)
			call.progress(out.events, 0)
			return out.result != nil
		},
	}
	start := time.Now()
	err := process.Run(ctx)
	out.endDraft()
	if call.debug {
		c.logf("cursor-agent %s: %d events in %v, error: %v", flagNames(call.args), out.events, time.Since(start).Round(time.Millisecond), err)
	}
	if errors.Is(err, headless.ErrIdle) {
		err = fmt.Errorf("timed out after %v of silence: raise CURSOR_AGENT_IDLE_EXIT_MS to allow more", call.idle)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("cancelled")
	}
	return out, err
}

// flagNames leaves out every value, since a prompt or a header may hold a secret.
func flagNames(args []string) string {
	var names []string
	for _, arg := range flagPart(args) {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && !strings.Contains(name, " ") {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

// isCursor tells Cursor's `agent` from other programs of that name.
func isCursor(path string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var help strings.Builder
	cmd := proc.Command(ctx, path, "--help")
	cmd.Stdout = &help
	return proc.Run(cmd) == nil && strings.Contains(help.String(), "CURSOR_API_KEY")
}
