package webscraper

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

type browseOptions struct {
	action browser.Action
	output string
	json   bool
}

func newBrowse(streams *console.Streams) *cobra.Command {
	var opts browseOptions
	cmd := &cobra.Command{
		Use:   "browse",
		Short: "Operate and debug a page that stays open between commands",
		Long: `browse keeps one page open for each conversation, until five idle minutes have passed.
A snapshot gives each control a REF, such as e7. A role and name, such as
'button "Save"', or a CSS selector serves as well. An action waits for its
effects, then prints what came (+), changed (~) and went (-), and what failed.
Put -- before text or a number that starts with a dash.

A REF is never given to another element. An action waits 2s for a covered,
disabled or hidden element, then names the obstacle. It waits up to 5s for a
page that is reloading itself. A script that never ends is stopped at --timeout,
and the page stays usable. --device and --dark hold until the next open, and
--width and --height until they are changed.`,
		Example: `  web_scraper browse open localhost:5173
  web_scraper browse fill e3 'Buy milk'
  web_scraper browse press Enter
  web_scraper browse screenshot
  web_scraper browse requests
  web_scraper browse save add-task.flow`,
	}
	options := opts.action.Options()
	flags := cmd.PersistentFlags()
	flags.StringVar(&opts.action.Name, "name", "", "use the page of this `NAME`, not this conversation's")
	flags.Var(newSeconds(&opts.action.Timeout), "timeout", "give up after `D` (default 10s; 30s for loading and waiting)")
	flags.BoolVar(&opts.json, "json", false, "print one JSON line: text, path, error")
	addOptions(flags, options, browser.DialogOptions...)
	for _, syntax := range browser.Verbs {
		verb := newVerb(streams, syntax, &opts)
		addOptions(verb.Flags(), options, syntax.Options...)
		cmd.AddCommand(verb)
	}
	return cmd
}

func addOptions(to, from *pflag.FlagSet, names ...option.Name) {
	for _, name := range names {
		to.AddFlag(from.Lookup(string(name)))
	}
}

func newVerb(streams *console.Streams, syntax browser.Syntax, opts *browseOptions) *cobra.Command {
	prefix := "  web_scraper browse " + string(syntax.Verb)
	var examples []string
	for _, example := range syntax.Examples {
		examples = append(examples, strings.TrimRight(prefix+" "+example, " "))
	}
	if examples == nil {
		examples = []string{prefix}
	}
	cmd := &cobra.Command{
		Use: syntax.Usage(), Short: syntax.Summary, Example: strings.Join(examples, "\n"),
		Args: func(_ *cobra.Command, args []string) error { return syntax.Parse(&opts.action, args) },
		RunE: func(cmd *cobra.Command, _ []string) error { return runBrowse(cmd.Context(), streams, *opts) },
	}
	if syntax.Picture {
		addOutputFlag(cmd, &opts.output)
	}
	return cmd
}

func runBrowse(ctx context.Context, streams *console.Streams, opts browseOptions) error {
	client, err := newBrowser(streams)
	if err != nil {
		return err
	}
	if err := checkPictureName(client, opts.output); err != nil {
		return err
	}
	answer, err := client.Browse(ctx, opts.action)
	path, unsaved := savePicture(opts.output, answer.PNG)
	err = errors.Join(err, unsaved)
	if opts.json {
		return errors.Join(err, streams.JSONLine(struct {
			Text  string `json:"text"`
			Path  string `json:"path,omitempty"`
			Error string `json:"error,omitempty"`
		}{answer.Text, path, errorText(err)}))
	}
	if text := strings.Trim(path+"\n"+answer.Text, "\n"); text != "" {
		fmt.Fprintln(streams.Out, plain.Printable(text))
	}
	return err
}
