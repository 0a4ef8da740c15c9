// Package searchengine is the command line of search_engine.
package searchengine

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/text/pkgdocs"
	"github.com/devinify/devinify/internal/web/search"
)

type options struct {
	search.Options
	maxResults, maxChars int
	json                 bool
}

// NewRoot returns the search_engine command.
func NewRoot(streams *console.Streams) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "search_engine QUERY...",
		Short: "Search the web, or the docs of an installed package",
		Long: `Search the web. Each argument is one query, so put quotes around its words.

With --read N, the top N pages are fetched at once, and the passages that best
answer the query are printed under each URL. Ranking goes by words, so add the
names that you expect in the answer; a wrong guess costs little.

With --package NAME, the answer comes offline from the version that this project
has installed (npm, Go, Python or Cargo): its README, types and doc comments.

DuckDuckGo needs no key. If it fails or blocks us, the backends that you have
set up in .env are asked in turn (SEARXNG_URL, BRAVE_SEARCH_API_KEY,
TAVILY_API_KEY). DEVINIFY_SEARCH=brave,duckduckgo chooses the backends and their
order. If it names tavily, that needs no key, but may keep and reuse queries.

Exit codes: 0 results, or none exist; 1 failed; 2 wrong usage; 3 blocked.`,
		Example: `  search_engine --package zod "make a field optional with a default"
  search_engine "go context cancel cause"
  search_engine "postgres create index without locking writes CONCURRENTLY" --read 3
  search_engine "asyncio timeout" "TaskGroup" --site docs.python.org --max-results 5
  search_engine "vite release notes" --time m --json`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, queries []string) error {
			// A limit that was not given is left to search, whose default depends on --read.
			if cmd.Flags().Changed("max-results") {
				opts.MaxResults = &opts.maxResults
			}
			if cmd.Flags().Changed("max-chars") {
				opts.MaxChars = &opts.maxChars
			}
			if cmd.Flags().Changed("package") && opts.Package == "" {
				return fault.Usage("--package is empty")
			}
			return run(cmd.Context(), streams, queries, opts)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&opts.Package, "package", "", "search the docs of this installed package, and not the web: `[ECOSYSTEM:]NAME[@VERSION]`")
	flags.IntVar(&opts.maxResults, "max-results", search.DefaultMaxResults, "results for each query; with --read, only those read unless this is given")
	flags.IntVar(&opts.Read, "read", 0, "read the top `N` results, and print their best passages")
	flags.IntVar(&opts.maxChars, "max-chars", search.DefaultMaxChars, "the most to print in all; without --read or --package, no limit unless this is given")
	flags.StringVar(&opts.Site, "site", "", "only results from this `HOST`")
	flags.StringVar(&opts.Time, "time", "", "only results from the last day, week, month or year: `d|w|m|y`")
	flags.StringVar(&opts.Region, "region", "", "a country and a language, such as us-en, de-de or cn-zh")
	flags.StringVar(&opts.Backend, "backend", "", "ask only this one: "+strings.Join(search.Backends(), ", "))
	flags.IntVar(&opts.MaxRetries, "max-retries", search.DefaultMaxRetries, "further attempts after a dropped connection or a server error")
	flags.BoolVar(&opts.NoCache, "no-cache", false, "neither use nor keep cached answers")
	flags.BoolVar(&opts.json, "json", false, "print one line of JSON for each result")
	for flag, values := range map[string][]string{"backend": search.Backends(), "region": search.Regions(), "time": {"d", "w", "m", "y"}} {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	return cmd
}

func run(ctx context.Context, streams *console.Streams, queries []string, opts options) error {
	project, err := config.Find(".")
	if err != nil {
		return err
	}
	opts.Dir, err = os.Getwd()
	if err != nil {
		return err
	}
	if opts.Read > 0 || opts.Package != "" {
		// Most of the heap is text that is being ranked, so collecting it often frees little.
		debug.SetGCPercent(400)
	}
	opts.Note = func(note string) { streams.Notef("%s", note) }
	engine := search.Engine{Project: project}
	report, err := engine.Search(ctx, queries, opts.Options)
	if err != nil {
		return err
	}
	switch {
	case opts.json && report.Docs != nil:
		printDocsJSON(streams, report.Docs)
	case opts.json:
		printJSON(streams, report)
	default:
		fmt.Fprint(streams.Out, report.Text())
	}
	return report.Err()
}

func printJSON(streams *console.Streams, report *search.Report) {
	for _, answer := range report.Answers {
		for _, result := range answer.Results {
			// The streams report a failed write when the command ends.
			_ = streams.JSONLine(struct {
				Query string `json:"query"`
				search.Result
			}{answer.Query, result})
		}
		if answer.Empty() {
			streams.Notef("No results for: %s", answer.Query)
		}
	}
	if report.Note != "" {
		streams.Notef("%s", report.Note)
	}
}

func printDocsJSON(streams *console.Streams, docs *pkgdocs.Results) {
	for _, note := range docs.Notes {
		streams.Notef("%s", note)
	}
	for _, answer := range docs.Answers {
		for _, found := range answer.Passages {
			_ = streams.JSONLine(struct {
				Query string `json:"query"`
				pkgdocs.Passage
			}{answer.Query, found})
		}
		if answer.Note != "" {
			streams.Notef("%s", answer.Note)
		}
	}
}
