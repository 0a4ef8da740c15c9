package tool

import (
	"context"

	"github.com/devinify/devinify/internal/model/cursoragent"
)

// CursorInstructions tells a host's model how to use the Cursor tools.
const CursorInstructions = `These tools hand work to Cursor's command-line agent, which reads the repository itself, so name files and do not paste them.
Analysis, search and planning are read-only. An edit is only proposed unless apply is true. A call can take minutes.`

// cursorOptions are the arguments that every Cursor tool takes.
type cursorOptions struct {
	Format     string   `json:"output_format,omitempty" enum:"text markdown json"`
	ExtraArgs  []string `json:"extra_args,omitempty" jsonschema:"more flags for Cursor's CLI"`
	Dir        string   `json:"cwd,omitempty"`
	Model      string   `json:"model,omitempty"`
	Force      *bool    `json:"force,omitempty" jsonschema:"run shell commands without approval"`
	EchoPrompt *bool    `json:"echo_prompt,omitempty"`
	Executable string   `json:"executable,omitempty" jsonschema:"only the configured program is accepted"`
}

type cursorChat struct {
	Prompt string `json:"prompt"`
	cursorOptions
}

type cursorEdit struct {
	File        string `json:"file"`
	Instruction string `json:"instruction"`
	Apply       bool   `json:"apply,omitempty" jsonschema:"change the file; otherwise the edit is only proposed"`
	DryRun      bool   `json:"dry_run,omitempty" jsonschema:"only propose, even with apply"`
	Prompt      string `json:"prompt,omitempty" jsonschema:"more context"`
	cursorOptions
}

type cursorAnalyze struct {
	Paths  stringOrList `json:"paths"`
	Prompt string       `json:"prompt,omitempty" jsonschema:"what to look for"`
	cursorOptions
}

type cursorSearch struct {
	Query   string       `json:"query"`
	Include stringOrList `json:"include,omitempty" jsonschema:"globs"`
	Exclude stringOrList `json:"exclude,omitempty" jsonschema:"globs"`
	cursorOptions
}

type cursorPlan struct {
	Goal        string       `json:"goal"`
	Constraints stringOrList `json:"constraints,omitempty"`
	cursorOptions
}

type cursorRaw struct {
	Argv  []string `json:"argv"`
	Print bool     `json:"print,omitempty" jsonschema:"run argv as a prompt in print mode"`
	cursorOptions
}

// Cursor returns the tools that hand work to Cursor's CLI.
func Cursor(client *cursoragent.Client) []Tool {
	ask := func(ctx context.Context, readOnly bool, options cursorOptions, paragraphs ...string) (Result, error) {
		task := cursoragent.Task{Prompt: joinParagraphs(paragraphs), ReadOnly: readOnly}
		return Text(client.Ask(ctx, task, cursoragent.Options(options), progress(ctx)))
	}
	chat := func(ctx context.Context, in cursorChat) (Result, error) {
		return ask(ctx, false, in.cursorOptions, in.Prompt)
	}
	writer := func(name, description string) Tool {
		return Tool{Name: name, Description: description, Destructive: true, OpenWorld: true}
	}
	reader := func(name, description string) Tool {
		return Tool{Name: name, Description: description, ReadOnly: true, OpenWorld: true}
	}
	return []Tool{
		Define(writer("cursor_agent_chat", "Give Cursor's agent a prompt. It may change files."), chat),
		Define(writer("cursor_agent_run", "The same as cursor_agent_chat."), chat),
		Define(writer("cursor_agent_edit_file", "Have Cursor's agent edit one file, or propose the edit as a diff."),
			func(ctx context.Context, in cursorEdit) (Result, error) {
				if blank(in.File) || blank(in.Instruction) {
					return Result{}, errEmpty("file or instruction")
				}
				readOnly, order := true, "Change nothing. Reply with a unified diff of this file: "
				if in.Apply && !in.DryRun {
					readOnly, order = false, "Edit this file, then say what you changed: "
				}
				return ask(ctx, readOnly, in.cursorOptions, order+in.File, "The change: "+in.Instruction, in.Prompt)
			}),
		Define(reader("cursor_agent_analyze_files", "Have Cursor's agent read files or folders and report on them."),
			func(ctx context.Context, in cursorAnalyze) (Result, error) {
				if blank(in.Paths...) {
					return Result{}, errEmpty("paths")
				}
				return ask(ctx, true, in.cursorOptions, bullets("Read these paths and report on them:", in.Paths), in.Prompt)
			}),
		Define(reader("cursor_agent_search_repo", "Have Cursor's agent search the repository."),
			func(ctx context.Context, in cursorSearch) (Result, error) {
				if blank(in.Query) {
					return Result{}, errEmpty("query")
				}
				return ask(ctx, true, in.cursorOptions, "Search this repository for: "+in.Query,
					bullets("Look only in:", in.Include), bullets("Leave out:", in.Exclude), "Give each finding's file and line.")
			}),
		Define(reader("cursor_agent_plan_task", "Have Cursor's agent plan a task without carrying it out."),
			func(ctx context.Context, in cursorPlan) (Result, error) {
				if blank(in.Goal) {
					return Result{}, errEmpty("goal")
				}
				return ask(ctx, true, in.cursorOptions, "Reply with a plan, in numbered steps, for this goal: "+in.Goal,
					bullets("Constraints:", in.Constraints))
			}),
		Define(writer("cursor_agent_raw", "Run Cursor's CLI with these arguments, such as [\"status\"]."),
			func(ctx context.Context, in cursorRaw) (Result, error) {
				return Text(client.Raw(ctx, in.Argv, in.Print, cursoragent.Options(in.cursorOptions), progress(ctx)))
			}),
	}
}
