package devinify

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/memory/planner"
)

func newLesson(streams *console.Streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lesson",
		Aliases: []string{"lessons"},
		Short:   "Record, find and retire lessons",
		Long: `Lessons are the bullets under "# Lessons" in the project's rules files and in
.devinify/lessons.md. Editing them by hand works just as well as these commands.

A lesson can say when it applies, and can forbid a command, an edit or some code.
After a correction, record it with --never, --never-edit or --never-write, so that
the mistake is stopped. After you fix an error, record the fix with --error, so that
it arrives next time. Edit or archive a wrong lesson; do not add its opposite.

To make the rules in a file such as AGENTS.md act, go through them one by one. For
each that fits a row below, run "lesson add --user" with the rule's own words and
that flag. Leave the prose where it is, and leave rules that need judgment alone.

  Do not run X                    --never 'npm install'
  Do not say X in a commit        --never 'git commit -m "*Co-Authored-By*"'
  Do not edit these files         --never-edit 'gen/**'
  Do not write this code          --never-write 'console.log(' --path 'src/**'
  Do not write code like this     --never-write '/Errorf\(.*%v/' --path '*.go'
  This must pass before "done"    --check 'npm run lint'
  When X changes, change Y too    --path 'api/**' --check 'grep -qx Y "$DEVINIFY_CHANGED"'

A value that starts with ! is an exception, as in --path '!src/debug.ts'. Try each
lesson with "lesson match", and tell the user which rules act and which do not.`,
		Example: `  devinify lesson add 'Install with pnpm: npm breaks the lockfile' --never 'npm install'
  devinify lesson add 'Start the database with make db' --error 'connection refused*5432'
  devinify lesson search pnpm
  devinify lesson edit 3f9c 'Install with pnpm 10'`,
	}
	cmd.AddCommand(
		newLessonAdd(streams), newLessonEdit(streams), newLessonList(streams), newLessonSearch(streams),
		newLessonMatch(streams), newLessonReview(streams),
		newLessonTakeOut(streams, "remove", "Delete a lesson", (*memory.Store).RemoveLesson),
		newLessonTakeOut(streams, "archive", "Retire a lesson, and keep it searchable", (*memory.Store).ArchiveLesson),
		newLessonRestore(streams),
	)
	return cmd
}

// clauseUsages are in the order of document.ClauseNames.
var clauseUsages = [len(document.ClauseNames)]string{
	"give the lesson when a file that matches this `glob` is read or edited",
	"give it when this `command` is run",
	"give it when output holds this `text`, in which * stands for anything",
	"deny this `command`",
	"deny edits to files that match this `glob`",
	"deny new lines that hold this `text`, in which * stands for anything, or that match /REGEXP/",
	"a `command` that must pass when one of the lesson's files has changed, or any file if it names none",
}

func declareClauses(cmd *cobra.Command, clauses *document.Clauses) {
	for i, list := range clauses.Lists() {
		cmd.Flags().StringArrayVar(list, strings.ReplaceAll(document.ClauseNames[i], " ", "-"), nil, clauseUsages[i])
	}
}

func newLessonAdd(streams *console.Streams) *cobra.Command {
	var lesson memory.NewLesson
	cmd := &cobra.Command{
		Use:   "add TEXT",
		Short: "Record a lesson",
		Long: `Record a lesson. It may span lines and hold code; "-" reads it from stdin. Each
flag that takes a value may be repeated, and a value that starts with ! is an exception.

A lesson with --path, --command or --error goes into .devinify/lessons.md, and
reaches the agent only when it applies. Others go into the rules file.

A repeat is not added twice, but its flags are added to the lesson that is there.
A lesson that holds a key, a token or a password is refused.`,
		Example: `  devinify lesson add --user 'Never push to main' --never 'git push origin main'
  devinify lesson add 'Money is in cents here' --path 'billing/**'
  devinify lesson add 'Generated: change the .proto instead' --never-edit 'gen/**'
  devinify lesson add 'Use the logger' --never-write 'console.log(' --path 'src/**' --path '!src/debug.ts'
  devinify lesson add 'Regenerate the client' --path 'api/*.yaml' --check 'make check-client'
  devinify lesson add - < lesson.md`,
		RunE: withText(streams, 0, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
			lesson.Text = args[0]
			return p.AddLesson(cmd.Context(), lesson)
		}),
	}
	cmd.Flags().BoolVar(&lesson.User, "user", false, `the user stated it: file it under "User Specified Lessons"`)
	cmd.Flags().BoolVar(&lesson.Personal, "personal", false, "keep it in your configuration folder, for all your projects and no commit")
	declareClauses(cmd, &lesson.Clauses)
	return takesText(cmd)
}

const userUsage = "needed for one of the user's own lessons"

func newLessonEdit(streams *console.Streams) *cobra.Command {
	var lesson memory.NewLesson
	cmd := &cobra.Command{
		Use:   "edit ID [TEXT]",
		Short: "Reword a lesson, and keep its clauses",
		Long: `Reword a lesson. It keeps its place and its clauses, and gets a new ID. A flag
replaces the clauses of its kind, and one with an empty value removes them.`,
		Example: `  devinify lesson edit 3f9c 'Install with pnpm 10'
  devinify lesson edit 3f9c --path 'billing/**' --never ''`,
		RunE: withText(streams, 1, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
			lesson.Text = args[1]
			return p.EditLesson(cmd.Context(), args[0], lesson)
		}),
	}
	cmd.Flags().BoolVar(&lesson.User, "user", false, userUsage)
	declareClauses(cmd, &lesson.Clauses)
	return takesText(cmd)
}

const lessonJSONUsage = "print JSON Lines: id, text, user, file, archived, and any heading and clauses"

func newLessonList(streams *console.Streams) *cobra.Command {
	var archived, asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show all lessons with their IDs",
		Example: `  devinify lesson list
  devinify lesson list --archived --json`,
		Args: cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			listing, err := p.Store.Lessons(cmd.Context(), archived)
			if err != nil {
				return "", err
			}
			return showLessons(streams, listing, asJSON, "There are no lessons yet.")
		}),
	}
	cmd.Flags().BoolVar(&archived, "archived", false, "show the archived lessons too")
	cmd.Flags().BoolVar(&asJSON, "json", false, lessonJSONUsage)
	return cmd
}

func newLessonSearch(streams *console.Streams) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "search WORDS",
		Short:   "Find lessons, archived ones included, best match first",
		Example: "  devinify lesson search postgres tests",
		RunE: withText(streams, 0, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
			listing, err := p.Store.SearchLessons(cmd.Context(), args[0])
			if err != nil {
				return "", err
			}
			return showLessons(streams, listing, asJSON, "No lesson matches.")
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, lessonJSONUsage)
	return takesText(cmd)
}

func showLessons(streams *console.Streams, listing memory.Listing, asJSON bool, ifNone string) (string, error) {
	showWarnings(streams, listing.Warnings)
	if len(listing.Lessons) == 0 {
		streams.Notef("%s", ifNone)
	}
	if !asJSON {
		return listing.String(), nil
	}
	var lessons []memory.LessonJSON
	for _, lesson := range listing.Lessons {
		lessons = append(lessons, lesson.JSON())
	}
	return "", jsonLines(streams, lessons)
}

func newLessonMatch(streams *console.Streams) *cobra.Command {
	var probe document.Clauses
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "match",
		Short: "Show the lessons that would fire",
		Long: `Show the lessons that a file, a command or an error would bring up ("give"), and
those that would stop the edit or the command ("deny"). It runs nothing. Use it
to try a clause, or in a host that has no hooks.`,
		Example: `  devinify lesson match --path billing/tax.go
  devinify lesson match --path src/a.ts --write 'console.log(a)'
  devinify lesson match --command 'cd web && npm install'`,
		Args: cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			dir, err := os.Getwd()
			if err != nil {
				return "", err
			}
			match, err := gate.Preview(cmd.Context(), p.Store.Project(), dir, probe)
			if err != nil {
				return "", err
			}
			if asJSON {
				return "", jsonLines(streams, match.JSON())
			}
			if match.String() == "" {
				streams.Notef("No lesson would fire.")
			}
			return match.String(), nil
		}),
	}
	cmd.Flags().StringArrayVar(&probe.Paths, "path", nil, "a `file` that would be read or edited")
	cmd.Flags().StringArrayVar(&probe.NeverWrite, "write", nil, "a `line` that would be added to that file")
	cmd.Flags().StringArrayVar(&probe.Commands, "command", nil, "a command `line` that would be run")
	cmd.Flags().StringArrayVar(&probe.Errors, "error", nil, "the `text` of an error")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines, as list does, with deny")
	return cmd
}

func newLessonTakeOut(streams *console.Streams, verb, short string, takeOut func(*memory.Store, context.Context, string, bool) (string, error)) *cobra.Command {
	var user bool
	cmd := &cobra.Command{
		Use:     verb + " ID",
		Short:   short,
		Long:    short + ".\n\n`devinify lesson list` shows the IDs, and `devinify lesson restore ID` undoes this.",
		Example: strings.ReplaceAll("  devinify lesson VERB 3f9c01ab\n  devinify lesson VERB --user 3f9c", "VERB", verb),
		Args:    cobra.ExactArgs(1),
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
			return takeOut(p.Store, cmd.Context(), args[0], user)
		}),
	}
	cmd.Flags().BoolVar(&user, "user", false, userUsage)
	return cmd
}

func newLessonRestore(streams *console.Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "restore [ID]",
		Short: "Bring back lessons that vanished",
		Long: `Bring back the lessons that last vanished, as when an agent rewrote the file, and
keep all that are new. Each further call reaches further back. With an ID, bring
back one that was archived or removed.`,
		Example: `  devinify lesson restore
  devinify lesson restore 3f9c01ab`,
		Args: cobra.MaximumNArgs(1),
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
			if len(args) == 1 {
				return p.Store.RestoreLesson(cmd.Context(), args[0])
			}
			return p.Store.RestoreLessons(cmd.Context())
		}),
	}
}
