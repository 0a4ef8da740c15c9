package llmapi

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/model/batch"
	"github.com/devinify/devinify/internal/model/llm"
)

type batchOptions struct {
	question
	job    batch.Job
	dryRun bool
}

func newBatch(streams *console.Streams) *cobra.Command {
	o := &batchOptions{question: question{streams: streams}}
	cmd := &cobra.Command{
		Use:   "batch INPUT... --prompt 'Classify: {{text}}'",
		Short: "Run a prompt over many rows, at the provider's limit",
		Long: `Fills the prompt's {{field}} placeholders from each row, and prints one JSON line
a row, in input order: row, input, output, usage, error.

INPUT is JSON Lines, a JSON array, CSV, TSV or .xlsx with a header, or plain
lines (field text); - is standard input. Several files, a folder or a glob give
one row a file (fields path and text; an image is attached).

It finds the provider's rate limit by itself. With --output, running the same
command again sends only the rows that have no answer yet. After a change of
prompt, files, schema, temperature or model, it needs --overwrite.

In a prompt, {{user.name}} reaches into an object, and \{{ writes two braces.
A row may be 20 MiB, and a workbook 100 MiB.

--offline first queues about 1.5 million tokens, and then as many as the provider
allows, so a large job takes several rounds. Until one has been collected,
--max-total-tokens counts only input. --overwrite abandons outstanding batches
without cancelling them.`,
		Example: `  llm_api batch reviews.csv --prompt 'Classify: {{text}}' --dry-run
  llm_api batch reviews.csv --prompt 'Classify: {{text}}' --schema label.json --output labels.csv
  llm_api batch 'docs/**/*.md' --prompt 'Summarise {{path}}: {{text}}' --output summaries.jsonl
  web_scraper --json URL1 URL2 | llm_api batch - --prompt 'Give the price: {{markdown}}' --keep url`,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.job.Inputs = args
			return runBatch(cmd.Context(), o)
		},
	}
	o.declare(cmd)
	f := cmd.Flags()
	f.StringVarP(&o.job.Output, "output", "o", "", "write to this `FILE`, and resume from it; .csv, .tsv or .xlsx makes a table")
	f.BoolVar(&o.job.Overwrite, "overwrite", false, "start again, discarding what the output holds once a new answer has come")
	f.StringSliceVar(&o.job.Keep, "keep", nil, "copy only these input `FIELDS` to the output, as in url,title (default: all)")
	f.IntVar(&o.job.MaxTotalTokens, "max-total-tokens", 0, "stop before this run uses more than `N` tokens; running again resumes")
	f.StringVar(&o.job.Format, "format", "", "read the input as json, csv, lines or files (default: by name and content)")
	f.IntVar(&o.job.Limit, "limit", 0, "only the first `N` rows")
	f.IntVar(&o.job.MaxConcurrent, "max-concurrent", 0, "at most `N` requests at once (default: found as it goes, up to 1024)")
	f.BoolVar(&o.dryRun, "dry-run", false, "show the first prompt, the row count and a token estimate; send nothing")
	f.BoolVar(&o.job.Offline, "offline", false, "use the provider's Batch API: half the price, within 24 hours")
	f.BoolVar(&o.job.NoWait, "no-wait", false, "with --offline, exit 1 instead of waiting for the provider")
	f.BoolVar(&o.json, "json", false, "print the dry run as JSON; results always are")
	return cmd
}

func runBatch(ctx context.Context, o *batchOptions) (err error) {
	job, streams := o.job, o.streams
	for _, name := range []string{"limit", "max-concurrent", "max-total-tokens"} {
		if n, _ := o.flags.GetInt(name); o.flags.Changed(name) && n < 1 {
			return fault.Usage("--%s must be 1 or more", name)
		}
	}
	o.stdinTaken = slices.Contains(job.Inputs, "-")
	job.Request, job.Files, err = o.load(ctx)
	if err != nil {
		return err
	}
	job.Project, err = config.Find(".")
	if err != nil {
		return err
	}
	if job.Output == "-" || job.Output == "/dev/stdout" {
		job.Output = ""
	}
	progress := streams.Progress("rows")
	job.Prompt, job.Encoding, job.Stdin, job.Stdout = o.prompt, o.encoding, streams.In, streams.Out
	job.Notify = func(note string) {
		progress.Clear()
		streams.Notef("%s", note)
	}
	// Results on the terminal show the progress themselves, and would tear the bar.
	if job.Output != "" || !streams.OutTerminal {
		job.Progress = progress.Set
	}
	if o.dryRun {
		return preview(ctx, o, job)
	}
	if err := job.Check(ctx); err != nil {
		return err
	}

	o.options.Notify = job.Notify
	client, err := llm.Open(ctx, job.Project, o.options)
	if err != nil {
		return err
	}
	summary, err := batch.Run(ctx, client, job)
	if summary.Rows > 0 {
		job.Notify(summary.String())
	}
	return err
}

func preview(ctx context.Context, o *batchOptions, job batch.Job) error {
	survey, err := batch.Preview(ctx, job)
	if err != nil {
		return err
	}
	if o.json {
		return o.streams.JSONLine(survey)
	}
	fmt.Fprintln(o.streams.Out, plain.Printable(survey.String()))
	return nil
}
