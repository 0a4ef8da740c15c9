package devinify

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/guard"
)

func newGuard(streams *console.Streams) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "guard [--json] COMMAND",
		Short: "Say whether a shell command may run unattended: allow, ask or deny",
		Long: `guard reads COMMAND as bash would and prints allow, ask or deny, then why. It
runs nothing, and exits 0 whatever the answer. Give the command line as one
argument in single quotes, as several words, or as - to read it from stdin.

Add your own rules under [guard] in .devinify/config.toml:
  allow = ["terraform plan"]
  deny = ["git push --force"]

The guard stops mistakes. The real boundary is ` + "`devinify sandbox`.",
		Example: `  devinify guard 'npm test && git commit -am wip'
  devinify guard --json 'rm -rf build'
  devinify guard - < script.sh`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runGuard(cmd.Context(), streams, args, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print decision, reason and command as JSON")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func runGuard(ctx context.Context, streams *console.Streams, args []string, asJSON bool) error {
	// Flags end at COMMAND, but a quoted line followed by --json is plain enough.
	if len(args) == 2 && args[1] == "--json" && (args[0] == "-" || strings.Contains(args[0], " ")) {
		args, asJSON = args[:1], true
	}
	line := guard.Line(args)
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
	g, err := guard.New(project)
	if err != nil {
		return err
	}
	verdict := g.Judge(ctx, line, dir)
	if asJSON {
		return streams.JSONLine(verdict)
	}
	fmt.Fprintf(streams.Out, "%s\n%s\n", verdict.Decision, verdict.Reason)
	return nil
}
