package devinify

import (
	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/model/llm"
)

// plannerOptions are the flags of the two commands that ask a model.
type plannerOptions struct {
	model llm.Options
	paths []string
}

func declareStrongModel(cmd *cobra.Command, model *llm.Options) {
	cmd.Flags().StringVar(&model.Provider, "provider", "", "as for llm_api (default: the one that .env or the environment sets up)")
	cmd.Flags().StringVar(&model.Model, "model", "", "the model (default: the one set in .env, else the provider's strong one)")
	cmd.Flags().StringArrayVar(&model.Headers, "header", nil, "as for llm_api")
}

func (o *plannerOptions) declare(cmd *cobra.Command, fileUsage string) {
	declareStrongModel(cmd, &o.model)
	cmd.Flags().StringArrayVar(&o.paths, "file", nil, fileUsage+`; "-" is stdin; may be repeated`)
}

func (o *plannerOptions) open(cmd *cobra.Command, streams *console.Streams, project *config.Project) (*llm.Client, []llm.File, error) {
	files := make([]llm.File, len(o.paths))
	for i, path := range o.paths {
		var err error
		if path == "-" {
			files[i], err = llm.ReadFile(cmd.Context(), "stdin", streams.In, llm.Encoding{})
		} else {
			files[i], err = llm.LoadFile(cmd.Context(), path, llm.Encoding{})
		}
		if err != nil {
			return nil, nil, err
		}
	}
	o.model.Notify = func(note string) { streams.Notef("%s", note) }
	client, err := llm.OpenStrong(cmd.Context(), project, o.model)
	return client, files, err
}

func newPlanDraft(streams *console.Streams) *cobra.Command {
	var options plannerOptions
	cmd := &cobra.Command{
		Use:   "draft GOAL",
		Short: "Have a strong model write the plan",
		Long: `Have a strong model write steps with success criteria, from the goal, the lessons
and the files that you give. It sees nothing else of the project. Open plans stay.`,
		Example: `  devinify plan draft "Add rate limiting to the API" --file README.md`,
		RunE: withText(streams, 0, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
			client, files, err := options.open(cmd, streams, p.Store.Project())
			if err != nil {
				return "", err
			}
			return p.Draft(cmd.Context(), client, args[0], files...)
		}),
	}
	options.declare(cmd, "a `file` to plan from")
	return takesText(cmd)
}

func newPlanReview(streams *console.Streams) *cobra.Command {
	var options plannerOptions
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Have a strong model judge progress and say what comes next",
		Long: `Have a strong model judge progress and say what comes next, from the plan with
its notes, the lessons and the files that you give. Nothing is changed.`,
		Example: `  devinify plan review
  git diff | devinify plan review --file -`,
		Args: cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			client, files, err := options.open(cmd, streams, p.Store.Project())
			if err != nil {
				return "", err
			}
			return p.Review(cmd.Context(), client, files...)
		}),
	}
	options.declare(cmd, "a `file` of evidence")
	return cmd
}
