// Package devinify is the command line of devinify.
package devinify

import (
	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
)

// NewRoot returns the devinify command.
func NewRoot(streams *console.Streams) *cobra.Command {
	root := &cobra.Command{
		Use:   "devinify",
		Short: "Make an IDE agent plan its work, keep lessons and use the web",
		Example: `  devinify init                    set this project up
  devinify run "Add CSV export"    hand over a goal
  devinify brief                   show the plan and the lessons
  devinify lesson add "Use pnpm"   record a lesson
  devinify doctor                  check the setup`,
	}
	root.AddCommand(
		newRun(streams),
		newBrief(streams),
		newLesson(streams),
		newPlan(streams),
		newVerify(streams),
		newWithServer(streams),
		newHook(streams),
		newInit(streams),
		newUninstall(streams),
		newDoctor(streams),
		newGuard(streams),
		newUndo(streams),
		newSandbox(streams),
		newTrust(streams),
		newMCP(streams),
		newAgent(streams),
	)
	return root
}
