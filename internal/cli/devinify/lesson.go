package devinify

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/memory"
)

func newLesson(streams *console.Streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lesson",
		Aliases: []string{"lessons"},
		Short:   "Record, find and remove lessons",
		Long: `Lessons are the bullets under "# Lessons" in the project's rules files. Editing
them there by hand works just as well as these commands.`,
		Example: `  devinify lesson add "Use pnpm, never npm"
  devinify lesson search pnpm`,
	}
	cmd.AddCommand(
		newLessonAdd(streams), newLessonList(streams), newLessonSearch(streams),
		newLessonTakeOut(streams, "remove", "Delete a lesson", (*memory.Store).RemoveLesson),
		newLessonTakeOut(streams, "archive", "Take a lesson out of the prompt, and keep it searchable", (*memory.Store).ArchiveLesson),
		newLessonRestore(streams),
	)
	return cmd
}

func newLessonAdd(streams *console.Streams) *cobra.Command {
	var user bool
	cmd := &cobra.Command{
		Use:   "add TEXT",
		Short: "Record a lesson",
		Long: `Record a lesson. It may span lines and hold code; "-" reads it from stdin.

A repeat is not added twice. A lesson that holds the value of a key is refused.`,
		Example: `  devinify lesson add "The API tests need Postgres 16"
  devinify lesson add --user "Never push to main"
  devinify lesson add - < lesson.md`,
		RunE: withStore(streams, func(cmd *cobra.Command, store *memory.Store, args []string) (string, error) {
			return store.AddLesson(cmd.Context(), args[0], user)
		}),
	}
	cmd.Flags().BoolVar(&user, "user", false, `file it under "User Specified Lessons"`)
	return takesText(streams, cmd)
}

func newLessonList(streams *console.Streams) *cobra.Command {
	var archived, asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show all lessons with their IDs",
		Example: `  devinify lesson list
  devinify lesson list --archived --json`,
		Args: cobra.NoArgs,
		RunE: withStore(streams, func(cmd *cobra.Command, store *memory.Store, _ []string) (string, error) {
			listing, err := store.Lessons(cmd.Context(), archived)
			if err != nil {
				return "", err
			}
			return showLessons(streams, listing, asJSON, "There are no lessons yet.")
		}),
	}
	cmd.Flags().BoolVar(&archived, "archived", false, "show the archived lessons too")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines: id, text, user, archived, file")
	return cmd
}

func newLessonSearch(streams *console.Streams) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "search WORDS",
		Short:   "Find lessons, archived ones included, best match first",
		Example: "  devinify lesson search postgres tests",
		RunE: withStore(streams, func(cmd *cobra.Command, store *memory.Store, args []string) (string, error) {
			listing, err := store.SearchLessons(cmd.Context(), args[0])
			if err != nil {
				return "", err
			}
			return showLessons(streams, listing, asJSON, "No lesson matches.")
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines: id, text, user, archived, file")
	return takesText(streams, cmd)
}

func showLessons(streams *console.Streams, listing memory.Listing, asJSON bool, ifNone string) (string, error) {
	showWarnings(streams, listing.Warnings)
	if len(listing.Lessons) == 0 {
		streams.Notef("%s", ifNone)
	}
	if !asJSON {
		return listing.String(), nil
	}
	for _, lesson := range listing.Lessons {
		err := streams.JSONLine(struct {
			ID string `json:"id"`
			memory.Lesson
		}{lesson.ID(), lesson})
		if err != nil {
			return "", err
		}
	}
	return "", nil
}

func newLessonTakeOut(streams *console.Streams, verb, short string, takeOut func(*memory.Store, context.Context, string, bool) (string, error)) *cobra.Command {
	var user bool
	cmd := &cobra.Command{
		Use:     verb + " ID",
		Short:   short,
		Long:    short + ".\n\n`devinify lesson list` shows the IDs, and `devinify lesson restore ID` undoes this.",
		Example: strings.ReplaceAll("  devinify lesson VERB 3f9c01ab\n  devinify lesson VERB --user 3f9c", "VERB", verb),
		Args:    cobra.ExactArgs(1),
		RunE: withStore(streams, func(cmd *cobra.Command, store *memory.Store, args []string) (string, error) {
			return takeOut(store, cmd.Context(), args[0], user)
		}),
	}
	cmd.Flags().BoolVar(&user, "user", false, "needed for one of the user's own lessons")
	return cmd
}

func newLessonRestore(streams *console.Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "restore [ID]",
		Short: "Bring back lessons that vanished",
		Long: `Bring back the lessons that vanished, as when an agent rewrote the file, and keep
all that are new. With an ID, bring back one that was archived or removed.`,
		Example: `  devinify lesson restore
  devinify lesson restore 3f9c01ab`,
		Args: cobra.MaximumNArgs(1),
		RunE: withStore(streams, func(cmd *cobra.Command, store *memory.Store, args []string) (string, error) {
			if len(args) == 1 {
				return store.RestoreLesson(cmd.Context(), args[0])
			}
			return store.RestoreLessons(cmd.Context())
		}),
	}
}
