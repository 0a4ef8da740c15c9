package devinify

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/safety/guard"
)

type guardOptions struct {
	asJSON, save bool
	shell        guard.Shell
}

func newGuard(streams *console.Streams) *cobra.Command {
	var o guardOptions
	cmd := &cobra.Command{
		Use:   "guard [flags] COMMAND",
		Short: "Say whether a shell command may run unattended: allow, ask or deny",
		Long: `guard reads COMMAND as the shell would and prints allow, ask or deny, then why.
It runs nothing, and exits 0 whatever the answer. Give the command line as one
argument in single quotes, as several words, or as - to read it from stdin.
Use --save if you go on to run it: devinify undo then brings the files back.
A line over 1 MiB or 100 levels deep asks.

Add your own rules under [guard] in .devinify/config.toml:
  allow = ["terraform plan"]
  deny = ["git push --force"]

The guard stops mistakes. The real boundary is ` + "`devinify sandbox`.",
		Example: `  devinify guard 'npm test && git commit -am wip'
  devinify guard --json --save 'rm notes.txt'
  devinify guard - < script.sh`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Flags end at COMMAND, but those after a quoted line are plainly ours.
			isWholeLine := args[0] == "-" || strings.Contains(args[0], " ")
			if isWholeLine && len(args) > 1 {
				err := cmd.Flags().Parse(args[1:])
				if err == nil && cmd.Flags().NArg() == 0 {
					args = args[:1]
				}
			}
			return runGuard(cmd.Context(), streams, args, o)
		},
	}
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print decision, reason, command and saved as JSON")
	cmd.Flags().BoolVar(&o.save, "save", false, "save a copy of the files that COMMAND deletes or overwrites, and then allow it")
	cmd.Flags().Var(&o.shell, "shell", "the language of COMMAND: bash, powershell or cmd")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func runGuard(ctx context.Context, streams *console.Streams, args []string, o guardOptions) error {
	line := guard.Line(args, o.shell)
	if line == "-" {
		text, err := io.ReadAll(io.LimitReader(config.DecodeText(streams.In), guard.MaxLineBytes+1))
		if err != nil {
			return err
		}
		line = string(text)
	}
	if strings.TrimSpace(line) == "" {
		return fault.Usage("there is no command to judge")
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	project, err := config.Find(dir)
	if err != nil {
		return err
	}
	request := guard.Request{Line: line, Dir: dir, Shell: o.shell, Saves: o.save}
	result, err := gate.Check(ctx, project, request, gate.Options{Guard: true})
	if err := cmp.Or(err, result.RulesErr); err != nil {
		return err
	}
	verdict := result.Verdict
	if o.asJSON {
		return streams.JSONLine(struct {
			guard.Verdict
			Saved []string `json:"saved,omitempty"`
		}{verdict, result.Saved})
	}
	fmt.Fprintf(streams.Out, "%s\n%s\n", verdict.Decision, verdict.Reason)
	return nil
}
