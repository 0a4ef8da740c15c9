package devinify

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/hook"
)

func newHook(streams *console.Streams) *cobra.Command {
	call := hook.Call{Dir: "."}
	cmd := &cobra.Command{
		Use:   "hook EVENT",
		Short: "What hosts call: JSON on stdin, JSON on stdout",
		Long: `Answer a host's hook in its own dialect. "devinify init" registers these events:

  start     hand over the brief, when a conversation starts or has been compacted
  compact   note a compaction, for hosts that cannot take the brief then
  prompt    hand over the brief if a compaction was noted
  stop      remind the agent, once, of open steps in a plan that it changed
  shell     put a command before the guard

Problems go to stderr and leave the exit code 0, since hosts read others as "deny".`,
		Example: `  echo '{"session_id":"1"}' | devinify hook start --host claude`,
		// Wrong usage would exit 2, so the arguments are read by hand.
		DisableFlagParsing: true,
		Run: func(cmd *cobra.Command, args []string) {
			cmd.Flags().ParseErrorsAllowlist.UnknownFlags = true
			err := cmd.Flags().Parse(args)
			if help, _ := cmd.Flags().GetBool("help"); help {
				_ = cmd.Help()
				return
			}
			if call.Event, call.Input = cmd.Flags().Arg(0), streams.In; streams.InTerminal {
				call.Input = strings.NewReader("")
			}
			if err == nil {
				var answer []byte
				if answer, err = hook.Answer(cmd.Context(), call); len(answer) > 0 {
					_, _ = streams.Out.Write(answer)
				}
			}
			if err != nil {
				streams.Notef("devinify hook: %v", err)
			}
		},
	}
	cmd.Flags().StringVar(&call.Host, "host", "", "the host whose hook file holds this command (default claude)")
	return cmd
}
