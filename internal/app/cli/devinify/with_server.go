package devinify

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/devserver"
)

func newWithServer(streams *console.Streams) *cobra.Command {
	var server devserver.Server
	cmd := &cobra.Command{
		Use:   "with-server SERVER --url URL -- COMMAND...",
		Short: "Start a server, run a command against it, and stop it",
		Long: `Start the shell line SERVER, wait until URL answers, run COMMAND, and stop all
that was started. The exit code is COMMAND's. If something answers at URL
already, it is 1, because that server may have older code.`,
		Example: "  devinify with-server 'npm run dev' --url http://localhost:5173 -- web_scraper browse run login.flow",
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
				return fault.Usage("give the server as one quoted line, and the command after --: %s", cmd.UseLine())
			}
			server.Line = args[0]
			return runWithServer(cmd.Context(), streams, server, args[1:])
		},
	}
	cmd.Flags().StringVar(&server.URL, "url", "", "where the server answers once it is ready")
	cmd.Flags().DurationVar(&server.Timeout, "timeout", devserver.DefaultTimeout, "how long it may take to answer")
	return cmd
}

func runWithServer(ctx context.Context, streams *console.Streams, server devserver.Server, argv []string) (err error) {
	var log plain.Tail
	server.Log = &log
	defer func() {
		if printed := plain.LastLines(log.String(), 20); err != nil && printed != "" {
			streams.Notef("The server printed:\n%s", printed)
		}
	}()
	stop, err := server.Start(ctx)
	if err != nil {
		return err
	}
	defer stop()
	command := proc.Command(ctx, argv[0], argv[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	// In its own process group, a command that reads the terminal would be stopped.
	if !streams.InTerminal {
		command.Stdin = os.Stdin
	}
	command.Env = append(command.Environ(), browser.ServerVariable+"="+server.URL)
	err = proc.Run(command)
	if err != nil && ctx.Err() == nil && command.ProcessState != nil {
		return fault.Exit(proc.ExitCode(command.ProcessState))
	}
	return err
}
