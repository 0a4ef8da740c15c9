package devinify

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/memory/planner"
)

const aboutNewChecks = `Choose checks that fail until the work is done. None is run now, but one that
the guard would refuse is refused.`

// stepFlags collects steps and checks in the order in which they are given.
type stepFlags struct{ steps []document.Step }

func (f *stepFlags) declare(cmd *cobra.Command) {
	cmd.Flags().Func("step", "a `step`; may be repeated", func(text string) error {
		f.addStep(text)
		return nil
	})
	cmd.Flags().Func("check", "a shell `command` that must succeed before the step before it is done", f.addCheck)
}

func (f *stepFlags) addStep(text string) {
	// A check may also come ahead of the first step.
	if len(f.steps) == 1 && f.steps[0].Text == "" && f.steps[0].Check != "" {
		f.steps[0].Text = text
		return
	}
	f.steps = append(f.steps, document.Step{Text: text})
}

func (f *stepFlags) addCheck(command string) error {
	if len(f.steps) == 0 {
		f.steps = []document.Step{{}}
	}
	last := &f.steps[len(f.steps)-1]
	if last.Check != "" {
		return fault.Usage("a step has one check: join the commands with &&")
	}
	last.Check = command
	return nil
}

func (f *stepFlags) result() ([]document.Step, error) {
	if len(f.steps) > 0 && f.steps[0].Text == "" && f.steps[0].Check != "" {
		return nil, fault.Usage("--check needs a --step to belong to")
	}
	return f.steps, nil
}

// asSentence makes one step of bare words that read as a sentence, as in `plan add Write the exporter`.
func asSentence(steps []document.Step) []document.Step {
	var words, checks []string
	for _, step := range steps {
		if len(strings.Fields(step.Text)) != 1 {
			return steps
		}
		words = append(words, step.Text)
		if step.Check != "" {
			checks = append(checks, step.Check)
		}
	}
	startsSmall := func(word string) bool { return !unicode.IsUpper([]rune(word)[0]) }
	if len(checks) > 1 || !slices.ContainsFunc(words[1:], startsSmall) {
		return steps
	}
	return []document.Step{{Text: strings.Join(words, " "), Check: strings.Join(checks, "")}}
}

func newPlanAdd(streams *console.Streams) *cobra.Command {
	var flags stepFlags
	var after uint
	cmd := &cobra.Command{
		Use:   "add STEP...",
		Short: "Add steps",
		Long:  "Add a step for each argument.\n\n" + aboutNewChecks,
		Example: `  devinify plan add 'Write the limiter' --check 'go test ./limit' 'Document it'
  devinify plan add --after 1 'Measure the load'`,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
			steps, err := flags.result()
			if err != nil {
				return "", err
			}
			if len(args) == len(steps) {
				steps = asSentence(steps)
			}
			if len(steps) == 1 {
				steps[0].Text, err = textOf(streams, []string{steps[0].Text})
				if err != nil {
					return "", err
				}
			}
			if cmd.Flags().Changed("after") {
				return p.Add(cmd.Context(), int(min(after, math.MaxInt32)), steps)
			}
			return p.Add(cmd.Context(), memory.AtEnd, steps)
		}),
	}
	flags.declare(cmd)
	cmd.Flags().UintVar(&after, "after", 0, "put them after step `N`, or first for 0 (default: last)")
	return takesWords(cmd, flags.addStep)
}

func stepNumbers(args []string) ([]int, error) {
	var numbers []int
	for _, word := range strings.FieldsFunc(strings.Join(args, ","), func(r rune) bool { return r == ',' }) {
		number, err := strconv.Atoi(strings.Trim(word, "#. "))
		if err != nil {
			return nil, fault.Usage("%q is not a step's number: `devinify plan` shows them", word)
		}
		if !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) == 0 {
		return nil, fault.Usage("give a step's number: `devinify plan` shows them")
	}
	return numbers, nil
}

// onSteps makes a command whose arguments are steps' numbers.
func onSteps(run func(*cobra.Command, *planner.Planner, []int) (string, error)) memoryFunc {
	return func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
		numbers, err := stepNumbers(args)
		if err != nil {
			return "", err
		}
		return run(cmd, p, numbers)
	}
}

// onStep makes a command whose arguments are one step's number and any text.
func onStep(streams *console.Streams, run func(cmd *cobra.Command, p *planner.Planner, number int, text string) (string, error)) func(*cobra.Command, []string) error {
	return withText(streams, 1, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
		numbers, err := stepNumbers(args[:1])
		if err != nil {
			return "", err
		}
		if len(numbers) > 1 {
			return "", fault.Usage("%s takes one step at a time", cmd.Name())
		}
		return run(cmd, p, numbers[0], args[1])
	})
}

func newPlanEdit(streams *console.Streams) *cobra.Command {
	var check string
	cmd := &cobra.Command{
		Use:   "edit N [TEXT]",
		Short: "Reword a step, or change its check",
		Long:  "Reword step N, or change its check. A step with a new check is open again.",
		Example: `  devinify plan edit 2 'Write a token bucket'
  devinify plan edit 2 --check 'go test ./bucket'`,
		RunE: onStep(streams, func(cmd *cobra.Command, p *planner.Planner, number int, text string) (string, error) {
			if cmd.Flags().Changed("check") {
				return p.Edit(cmd.Context(), number, text, &check)
			}
			return p.Edit(cmd.Context(), number, text, nil)
		}),
	}
	cmd.Flags().StringVar(&check, "check", "", "the new `command`; an empty one removes the check")
	return takesText(cmd)
}

func newPlanRemove(streams *console.Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "remove N",
		Short:   "Delete a step",
		Example: "  devinify plan remove 3",
		Args:    cobra.ExactArgs(1),
		RunE: onStep(streams, func(cmd *cobra.Command, p *planner.Planner, number int, _ string) (string, error) {
			return p.Store.RemoveStep(cmd.Context(), number)
		}),
	}
}

func newPlanDone(streams *console.Streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "done N...",
		Short: "Run each step's check, and mark the step done if it succeeds",
		Long: `Mark steps done. If a step has a check, that runs first, from the project's root.
If it fails, anywhere in a pipeline, the step stays open, the end of the output is
shown, and the steps after it are left alone.

A check must pass the guard. One that the guard would ask about runs only if you
approve it on a terminal.`,
		Example: "  devinify plan done 2 3",
		RunE: withPlanner(streams, onSteps(func(cmd *cobra.Command, p *planner.Planner, numbers []int) (string, error) {
			return p.Done(cmd.Context(), numbers)
		})),
	}
	declareTimeout(cmd)
	return cmd
}

func newPlanUndo(streams *console.Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "undo N...",
		Short:   "Open steps again that are done or blocked",
		Example: "  devinify plan undo 2",
		RunE: withPlanner(streams, onSteps(func(cmd *cobra.Command, p *planner.Planner, numbers []int) (string, error) {
			return p.Store.ReopenSteps(cmd.Context(), numbers)
		})),
	}
}

func newPlanBlock(streams *console.Streams) *cobra.Command {
	return takesText(&cobra.Command{
		Use:     "block N REASON",
		Short:   "Say why a step cannot be done now",
		Example: "  devinify plan block 3 'Needs the staging password'",
		RunE: onStep(streams, func(cmd *cobra.Command, p *planner.Planner, number int, reason string) (string, error) {
			return p.Store.BlockStep(cmd.Context(), number, reason)
		}),
	})
}
