package devinify

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/setup/scaffold"
)

func newInit(streams *console.Streams) *cobra.Command {
	opts := scaffold.Options{Version: console.Version, SkillTexts: skills, Switches: map[string]bool{}}
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Set a project up: rules, plan, lessons, hooks and the tools",
		Long: `init adds a marked block of instructions, and sections for lessons and a plan,
to the rules files of your IDE agents, and installs the tools that they call.
Your own text stays as it is, and a second run changes nothing.

Choices are remembered in .devinify/config.toml, so a bare init refreshes the
project. Take a choice back with =false, as in --mcp=false. A host that you
leave out later loses its block, hooks and server.

Lessons and a plan that the project has stay where they are, unless
--lessons-file or --plan-file moves them. --local-plan first moves the plan
out of any file that is tracked or shared.

init writes through a symlink, also one that Git for Windows checked out as
text. It leaves a block from a newer devinify, a hook that you changed, and
another program that has a tool's name; for the last it exits 1.`,
		Example: `  devinify init
  devinify init --dry-run
  devinify init --check 'npm test'
  devinify init --hosts cursor,claude --lessons-file AGENTS.md
  devinify init --guard --devcontainer`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.Hosts, "hosts", nil, "the IDE agents, from "+strings.Join(host.Names(), ", ")+"\n(default: those whose files the project has, then cursor and windsurf)")
	flags.StringVar(&opts.BinDir, "bin-dir", "", "install the tools in `DIR` (default: devinify's own folder if on PATH, else ~/.local/bin)")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "print the changes as a diff, and make none")
	flags.StringVar(&opts.LessonsFile, "lessons-file", "", "keep the lessons in `FILE`, and move them there")
	flags.StringVar(&opts.PlanFile, "plan-file", "", "keep the plan in `FILE`, and move it there")
	flags.StringVar(&opts.Check, "check", "", "add `COMMAND`, such as 'npm test', as a lesson: it must pass before work is done")
	switches := []struct{ flag, setting, usage string }{
		{"local-plan", "local_plan", "keep the plan out of git"},
		{"no-hooks", "no_hooks", "do not register the hooks for the brief, the lessons and the plan"},
		{"mcp", "mcp", "register the MCP server with each host"},
		{"guard", "guard_hook", "have the guard ask about risky commands and edits, and deny the worst"},
		{"auto-approve", "auto_approve", "--guard, and commands that it allows skip the host's own prompt"},
		{"skills", "skills", "also write Agent Skills, with the detail that does not fit in the rules"},
		{"devcontainer", "devcontainer", "add the tools and a browser to a dev container"},
		{"planner", "planner", "teach the agent to have a stronger model draft and review its plan"},
	}
	for _, s := range switches {
		flags.Bool(s.flag, false, s.usage)
	}
	_ = cmd.RegisterFlagCompletionFunc("hosts", cobra.FixedCompletions(host.Names(), cobra.ShellCompDirectiveNoFileComp))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, s := range switches {
			if flags.Changed(s.flag) {
				opts.Switches[s.setting], _ = flags.GetBool(s.flag)
			}
		}
		opts.Check = strings.TrimSpace(opts.Check)
		if flags.Changed("check") && opts.Check == "" {
			return fault.Usage("--check needs a command, such as 'npm test'")
		}
		if flags.Changed("hosts") && len(opts.Hosts) == 0 {
			return fault.Usage("--hosts needs at least one of %s", strings.Join(host.Names(), ", "))
		}
		return runInit(cmd.Context(), streams, args, opts)
	}
	return cmd
}

func runInit(ctx context.Context, streams *console.Streams, args []string, opts scaffold.Options) error {
	for _, path := range []*string{&opts.BinDir, &opts.LessonsFile, &opts.PlanFile} {
		*path = expandHome(*path)
	}
	dir, err := folderArgument(args)
	if err != nil {
		return err
	}
	if home, _ := os.UserHomeDir(); len(args) == 0 && dir == filepath.Clean(home) {
		return fault.Usage("this is your home folder, where hosts keep their settings for all projects. Run init in a project, or name the folder")
	}
	around, err := config.Find(dir)
	if err != nil {
		return err
	}
	if around.Root != dir {
		streams.Notef("This folder is inside the project at %s, and gets a plan and lessons of its own.", around.Root)
		if !config.IsMarked(around.Root) {
			streams.Notef("So that they also hold for an agent that starts there, run `devinify init` there too.")
		}
	}
	report, err := scaffold.Init(ctx, config.At(dir), opts)
	if err != nil {
		return err
	}
	return printReport(streams, report)
}

// folderArgument is the DIR of init and uninstall, by default the current folder.
func folderArgument(args []string) (string, error) {
	return filepath.Abs(expandHome(filepath.Join(args...)))
}

// expandHome does what shells leave undone in --flag=~/x, and PowerShell anywhere. A folder named ~ is never meant.
func expandHome(path string) string {
	first, rest, _ := strings.Cut(filepath.ToSlash(path), "/")
	if home, err := os.UserHomeDir(); first == "~" && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

func printReport(streams *console.Streams, report *scaffold.Report) error {
	// A diff must keep its carriage returns to apply, but a terminal is shown no control characters.
	text := report.Text
	if streams.OutTerminal {
		text = plain.Printable(text)
	}
	fmt.Fprint(streams.Out, text)
	for _, note := range report.Notes {
		streams.Notef("%s", note)
	}
	fmt.Fprint(streams.Out, plain.Printable(report.Next))
	return report.Err
}
