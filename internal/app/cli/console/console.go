// Package console is what the four commands share at their edge: streams,
// signals, the version, and the one place where an error becomes a message
// and an exit code.
package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/version"
)

// Version is the version of this build.
var Version = version.Number

const codeInterrupted = 130

// Main builds a binary's root command, runs it and exits.
func Main(newRoot func(*Streams) *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal lets the command tidy up; a second one ends it at once.
	context.AfterFunc(ctx, stop)
	streams := systemStreams(ctx)
	os.Exit(execute(ctx, newRoot(streams), streams))
}

func execute(ctx context.Context, root *cobra.Command, streams *Streams) int {
	root.Version = Version
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	noteStart(root, &started)
	addCompletion(root)

	cmd, err := root.ExecuteContextC(ctx)
	if lost := streams.out.failure(); lost != nil && (err == nil || errors.Is(err, lost)) {
		err = fmt.Errorf("cannot write the output: %w", lost)
	} else if err != nil && !started {
		err = fault.Usage("%s\nSee `%s --help`", plain.OneLine(err.Error()), cmd.CommandPath())
	}

	if _, silent := errors.AsType[fault.Exit](err); err == nil || silent {
		return fault.Code(err)
	}
	code := fault.Code(err)
	if ctx.Err() != nil {
		if code = codeInterrupted; errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
	}
	streams.Notef("%s: %s", root.Name(), redact(err.Error()))
	return code
}

// addCompletion adds cobra's own command early, to give it an example like all the others.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd(os.Args[1:]...)
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Example = "  source <(" + root.Name() + " completion bash)"
		}
	}
}

func noteStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	} else if cmd.Run == nil && cmd.HasSubCommands() {
		// Left alone, cobra answers a misspelt subcommand with help and exit 0.
		cmd.RunE = needSubcommand
	}
	for _, child := range cmd.Commands() {
		noteStart(child, started)
	}
}

func needSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	return fmt.Errorf("unknown command %q for %q", args[0], cmd.CommandPath())
}

// redact is the last defence for keys: servers sometimes echo one in an error.
func redact(message string) string {
	if project, err := config.Find("."); err == nil {
		message = project.Redact(message)
	}
	return message
}
