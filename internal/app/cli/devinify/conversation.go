package devinify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
)

// A conversation is the agent on a terminal, where Ctrl-C stops the task and leaves the jobs and the history.
type conversation struct {
	streams *console.Streams
	turn    context.Context // of the task under way
	typed   chan typedLine  // not nil while a read is waiting for the person
}

type typedLine struct {
	text string
	err  error
}

func (c *conversation) run(ctx context.Context, work func(ctx context.Context, task string) error) error {
	// From here on Ctrl-C does not end ctx, which would also close stdin.
	signal.Reset(os.Interrupt)

	c.streams.Notef("Type a task on one line. Ctrl-C stops a task, and Ctrl-D ends the conversation.")
	for {
		var stop context.CancelFunc
		c.turn, stop = signal.NotifyContext(ctx, os.Interrupt)
		task, err := c.readLine("\n? ")
		if err != nil || task == "exit" || task == "quit" {
			stop()
			c.streams.Notef("")
			switch {
			case errors.Is(err, io.EOF):
				return nil
			case errors.Is(err, context.Canceled):
				return fault.Exit(128 + syscall.SIGINT)
			}
			return err
		}
		if task != "" {
			err = work(c.turn, task)
		}
		interrupted := c.turn.Err() != nil
		stop()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case interrupted:
			c.streams.Notef("\nStopped. Say how to go on, or press Ctrl-C again to leave.")
		case err != nil:
			c.streams.Notef("%s", err)
		}
	}
}

// readLine gives up when the turn is interrupted. What is typed after that goes to the next prompt.
func (c *conversation) readLine(prompt string) (string, error) {
	fmt.Fprint(c.streams.Err, plain.Printable(prompt))
	if c.typed == nil {
		typed := make(chan typedLine, 1)
		c.typed = typed
		go func() {
			text, err := c.streams.ReadLine("")
			typed <- typedLine{text, err}
		}()
	}
	select {
	case line := <-c.typed:
		c.typed = nil
		return line.text, line.err
	case <-c.turn.Done():
		return "", c.turn.Err()
	}
}

func (c *conversation) confirm(question string) bool {
	answer, _ := c.readLine(question + " [y/N] ")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}
