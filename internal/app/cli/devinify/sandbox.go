package devinify

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/safety/sandbox"
)

// As a shell reports it.
const codeNotFound = 127

func newSandbox(streams *console.Streams) *cobra.Command {
	var spec sandbox.Spec
	cmd := &cobra.Command{
		Use:   "sandbox [--network] [--read-only-git] -- CMD...",
		Short: "Run a command where it can change only this project",
		Long: `sandbox runs CMD confined, and exits with its code. CMD can write the project,
and a /tmp and package caches that the project keeps. Your home folder, secret
files, secret variables and the machine's sockets are out of reach, and a
credential in .env reads as a marker. Whatever CMD starts ends with it.

Git's config and hooks, and the settings that make a host run a program, are
read-only. If such a file is new when CMD ends, it fails, and a note names the
file. If you replace such a file or a .env meanwhile, CMD is ended.

Secret files are looked for in the first three levels and then in up to 10,000
folders, but not in dependencies or testdata. With --network, a proxy's password
is kept. Your Playwright browsers are lent read-only. So are your Go, Cargo and
Corepack caches, without --network and until the project has its own.

On macOS, a protected file cannot be made, a .env with credentials cannot be
read, and git's config is shown whole. Use $TMPDIR, because /tmp is denied.
Localhost is always reachable, and a process that starts its own session
outlives CMD.

It needs bubblewrap on Linux, and never runs CMD unconfined.`,
		Example: `  devinify sandbox -- go test ./...
  devinify sandbox --network -- npm install
  devinify sandbox -- sh -c 'make && git commit -am build'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			spec.Argv = args
			return runSandbox(cmd.Context(), streams, spec)
		},
	}
	cmd.Flags().BoolVar(&spec.Network, "network", false, "let CMD use the network, this machine's loopback included")
	cmd.Flags().BoolVar(&spec.ReadOnlyGit, "read-only-git", false, "let git read, but not stage, commit or move a ref")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func runSandbox(ctx context.Context, streams *console.Streams, spec sandbox.Spec) (err error) {
	if spec.Dir, err = os.Getwd(); err != nil {
		return err
	}
	project, err := config.Find(spec.Dir)
	if err != nil {
		return err
	}
	box, err := sandbox.Open(ctx, project)
	if err != nil {
		return err
	}
	if !sandbox.Installed(spec.Argv[0]) {
		streams.Notef("devinify: %s: command not found. For a line of shell, use: devinify sandbox -- sh -c 'LINE'", spec.Argv[0])
		return fault.Exit(codeNotFound)
	}
	code, err := box.Run(ctx, spec)
	if err != nil || code == 0 {
		return err
	}
	return fault.Exit(code)
}
