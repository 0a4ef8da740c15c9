package cursoragent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/proc"
)

// The CLI does not always exit after its result.
const exitGrace = time.Second

// run runs the CLI to its end, and once more if it lost the race for its own settings file.
func (c *Client) run(ctx context.Context, call call) (*output, error) {
	out, err := c.runOnce(ctx, call)
	if err != nil && ctx.Err() == nil && out.events == 0 && strings.Contains(out.diagnostics(), "cli-config.json") {
		return c.runOnce(ctx, call)
	}
	return out, err
}

func (c *Client) runOnce(ctx context.Context, call call) (*output, error) {
	out := &output{raw: call.verbatim}
	if err := c.starts.Wait(ctx); err != nil {
		return out, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stopAfter := func(limit time.Duration, cause error) *time.Timer {
		return time.AfterFunc(cmp.Or(limit, math.MaxInt64), func() { stop(cause) })
	}
	defer stopAfter(call.timeout, fmt.Errorf("timed out after %v: raise CURSOR_AGENT_TIMEOUT_MS to allow more", call.timeout)).Stop()
	idle := stopAfter(call.idle, fmt.Errorf("timed out after %v of silence: raise CURSOR_AGENT_IDLE_EXIT_MS to allow more", call.idle))
	defer idle.Stop()
	out.arrived = func() {
		call.progress(out.events, 0)
		if out.result != nil {
			idle.Reset(exitGrace)
		} else if call.idle > 0 {
			idle.Reset(call.idle)
		}
	}

	cmd := proc.Command(ctx, call.program, call.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = call.dir, out, &out.stderr
	if call.stdin != "" {
		cmd.Stdin = strings.NewReader(call.stdin)
	}
	start := time.Now()
	err := proc.Run(cmd)
	out.flush()
	if call.debug {
		c.logf("cursor-agent %s: %d events in %v, error: %v", flagNames(call.args), out.events, time.Since(start).Round(time.Millisecond), err)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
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
