package devinify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/safety/undo"
)

type undoOptions struct{ list, asJSON bool }

func newUndo(streams *console.Streams) *cobra.Command {
	var o undoOptions
	cmd := &cobra.Command{
		Use:   "undo [N]",
		Short: "Bring back the files that a command deleted or overwrote",
		Long: fmt.Sprintf(`Before a command deletes, overwrites or reverts files, the guard saves a copy.
undo brings back the files of the last such command, or of number N in the list.
It first saves what it replaces, and a second undo brings that back.

For an edit such as find src | xargs sed -i, every file that the list could name
is copied; above 200 files, only those that git does not have. A log or a
compiled file over 20 MiB is overwritten with no copy. Above %d files, or %d MiB
that git does not have, the guard asks instead.

Copies are private, git-ignored zip files in .devinify/history/undo. The oldest
go after %d days, %d commands or %d MiB.`,
			undo.MaxFiles, undo.MaxBytes>>20, undo.MaxAge/(24*time.Hour), undo.MaxCopies, undo.MaxTotalBytes>>20),
		Example: `  devinify undo
  devinify undo --list
  devinify undo 3`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runUndo(cmd.Context(), streams, args, o) },
	}
	cmd.Flags().BoolVar(&o.list, "list", false, "show the saved copies, newest first, and change nothing")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print JSON Lines")
	return cmd
}

func runUndo(ctx context.Context, streams *console.Streams, args []string, o undoOptions) error {
	number := 1
	if len(args) == 1 {
		var err error
		number, err = strconv.Atoi(args[0])
		if err != nil || number < 1 {
			return fault.Usage("%q is not a number from `devinify undo --list`", args[0])
		}
	}
	project, err := config.Find(".")
	if err != nil {
		return err
	}
	store := undo.Open(project, protect.For(project).Snapshot())
	copies, err := store.List()
	switch {
	case err != nil:
		return err
	case o.list && len(args) == 0:
		return listCopies(streams, copies, o.asJSON)
	case len(copies) == 0:
		return errors.New("there is nothing to undo: no copies are saved in this project")
	case number > len(copies):
		return fmt.Errorf("there is no copy %d: the oldest in `devinify undo --list` is %d", number, len(copies))
	case o.list:
		return listCopies(streams, copies[number-1:number], o.asJSON)
	}
	result, err := store.Restore(ctx, copies[number-1])
	if err != nil {
		return err
	}
	if o.asJSON {
		return streams.JSONLine(result)
	}
	printRestored(streams, copies[number-1], result)
	return nil
}

func listCopies(streams *console.Streams, copies []undo.Copy, asJSON bool) error {
	if len(copies) == 0 {
		streams.Notef("No copies are saved in this project.")
	}
	for _, saved := range copies {
		if asJSON {
			if err := streams.JSONLine(saved); err != nil {
				return err
			}
			continue
		}
		what := plain.Shorten(plain.OneLine(saved.Command), 60) + "  (" + someFiles(saved.Files, 3) + ")"
		if saved.Damaged {
			what = "(damaged)"
		}
		fmt.Fprintf(streams.Out, "%d  %s  %s\n", saved.Number, saved.Time.Format(time.DateTime), what)
	}
	return nil
}

func printRestored(streams *console.Streams, saved undo.Copy, result undo.Result) {
	command := plain.OneLine(saved.Command)
	if len(result.Restored) == 0 {
		fmt.Fprintf(streams.Out, "The files are already as they were before `%s`. `devinify undo --list` shows earlier commands.\n", command)
		return
	}
	fmt.Fprintf(streams.Out, "Restored from before `%s`: %s\n", command, someFiles(result.Restored, 20))
	if len(result.Replaced) > 0 {
		fmt.Fprintln(streams.Out, "What was there is saved: `devinify undo` brings it back.")
	}
}

// someFiles names the first few files, and folders only if there is nothing else.
func someFiles(names []string, most int) string {
	files := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasSuffix(name, "/") })
	if len(files) == 0 {
		files = names
	}
	return plain.OneLine(plain.Some(files, most))
}
