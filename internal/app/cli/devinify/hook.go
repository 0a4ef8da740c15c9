package devinify

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/app/hook"
	"github.com/devinify/devinify/internal/base/host"
)

func newHook(streams *console.Streams) *cobra.Command {
	var options hook.Options
	cmd := &cobra.Command{
		Use:   "hook EVENT",
		Short: "What hosts call: JSON on stdin, JSON on stdout",
		Long: `Answer a host's hook in its own dialect. "devinify init" registers these events:

  start     hand over the brief, when a conversation starts or has been compacted
  compact   note a compaction, for hosts that cannot take the brief then
  tool      before a command or an edit: deny what a lesson forbids
  shell     the same, and put the command or edit before the guard
  prompt    after a tool: hand over the lessons that match, and a brief that is due
  stop      send the agent back to steps that are open or not proved

Problems go to stderr and leave the exit code 0, since hosts read others as "deny".`,
		Example: `  echo '{"session_id":"1"}' | devinify hook start --host claude`,
		// Wrong usage would exit 2, so the arguments are read by hand.
		DisableFlagParsing: true,
		Run: func(cmd *cobra.Command, args []string) {
			// A fatal error in the runtime would exit 2 as well. This makes it a signal.
			debug.SetTraceback("crash")
			cmd.Flags().ParseErrorsAllowlist.UnknownFlags = true
			err := cmd.Flags().Parse(args)
			if help, _ := cmd.Flags().GetBool("help"); help {
				_ = cmd.Help()
				return
			}
			options.Event = host.Event(cmd.Flags().Arg(0))
			input := streams.In
			if streams.InTerminal {
				input = strings.NewReader("")
			}
			if err == nil {
				var answer []byte
				if answer, err = hook.Answer(cmd.Context(), options, input); len(answer) > 0 {
					_, _ = streams.Out.Write(answer)
				}
			}
			if err != nil {
				streams.Notef("devinify hook: %v", err)
			}
		},
	}
	cmd.Flags().StringVar(&options.Host, "host", "", "the host whose hook file holds this command (default claude)")
	cmd.Flags().StringVar(&options.Subproject, "project", "", "act only for a Cursor that was started in `DIR`, below the repository's root")
	return cmd
}
