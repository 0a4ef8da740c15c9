package webscraper

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/browser"
	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/plain"
)

type browseOptions struct {
	action browser.Action
	output string
	json   bool
}

// verb is how one of browse's subcommands is typed.
type verb struct {
	use, short, example string
	least, most         int
	take                func(action *browser.Action, args []string)
}

func browseVerbs() []verb {
	url := func(a *browser.Action, args []string) { a.URL = args[0] }
	text := func(a *browser.Action, args []string) { a.Text = args[0] }
	refAndText := func(a *browser.Action, args []string) { a.Ref, a.Text = args[0], strings.Join(args[1:], "\n") }
	optionalRef := func(a *browser.Action, args []string) {
		if len(args) == 2 || a.Verb == browser.Scroll && browser.AsRef(args[0]) != "" {
			refAndText(a, args)
		} else {
			text(a, args)
		}
	}
	return []verb{
		{"open URL|FILE", "Load a page, and show the start of its snapshot", "open localhost:5173", 1, 1, url},
		{"snapshot", "Print the page's accessibility tree, with a REF on each control", "snapshot", 0, 0, nil},
		{"click REF", "Click an element", "click e7", 1, 1, refAndText},
		{"hover REF", "Move the pointer over an element", "hover e7", 1, 1, refAndText},
		{"fill REF TEXT", "Replace a field's text", "fill e3 'Buy milk'\n  web_scraper browse fill e4 -- -5", 2, 2, refAndText},
		{"select REF OPTION...", "Choose options by label or value", "select e5 High", 2, 1 << 10, refAndText},
		{"press [REF] KEY", "Press a key, such as Enter or Control+a", "press Enter", 1, 2, optionalRef},
		{"scroll [REF] [up|down|top|bottom|PIXELS]", "Scroll the page or an element, or bring an element into view", "scroll bottom\n  web_scraper browse scroll -- -300", 0, 2, optionalRef},
		{"wait [TEXT]", "Wait for text or a --selector, or with neither until the page is ready", "wait 'Saved'", 0, 1, text},
		{"back", "Go to the previous page, or leave a new tab", "back", 0, 0, nil},
		{"reload", "Load the page again", "reload", 0, 0, nil},
		{"eval JAVASCRIPT", "Run a script in the page, and print its value", "eval 'localStorage.length'", 1, 1, text},
		{"read", "Print the page as Markdown", "read", 0, 0, nil},
		{"screenshot [REF]", "Save a picture of the page or an element, and print its path", "screenshot --output page.png", 0, 1, refAndText},
		{"console", "Print new console messages, exceptions and failed requests", "console", 0, 0, nil},
		{"close", "Close the page, and forget its cookies and storage", "close", 0, 0, nil},
	}
}

func newBrowse(streams *console.Streams) *cobra.Command {
	var opts browseOptions
	cmd := &cobra.Command{
		Use:   "browse",
		Short: "Operate a page that stays open between commands",
		Long: `browse keeps one page open for each project, until five idle minutes have passed.
A snapshot gives each control a REF, such as e7; a CSS selector serves as well.
An action waits for its effects, then prints what came (+), changed (~) and went (-).
Put -- before text or a number that starts with a dash.`,
		Example: `  web_scraper browse open localhost:5173
  web_scraper browse fill e3 'Buy milk'
  web_scraper browse press Enter
  web_scraper browse console`,
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&opts.action.Name, "name", "", "use the page of this `NAME`, not the project's")
	flags.Var(newSeconds(&opts.action.Timeout), "timeout", "give up after `D` (default 10s; 30s for open, back, reload and wait)")
	flags.BoolVar(&opts.action.Accept, "accept", false, "accept a confirm or prompt dialog, which is otherwise dismissed")
	flags.StringVar(&opts.action.Answer, "answer", "", "answer a prompt dialog with this `TEXT`")
	flags.BoolVar(&opts.json, "json", false, "print one JSON line: text, path, error")
	for _, v := range browseVerbs() {
		cmd.AddCommand(newVerb(streams, v, &opts))
	}
	return cmd
}

func newVerb(streams *console.Streams, v verb, opts *browseOptions) *cobra.Command {
	action := &opts.action
	cmd := &cobra.Command{
		Use: v.use, Short: v.short, Example: "  web_scraper browse " + v.example,
		Args: cobra.RangeArgs(v.least, v.most),
		RunE: func(cmd *cobra.Command, args []string) error {
			if action.Verb = browser.Verb(cmd.Name()); len(args) > 0 {
				v.take(action, args)
			}
			return runBrowse(cmd.Context(), streams, *opts)
		},
	}
	switch flags := cmd.Flags(); browser.Verb(cmd.Name()) {
	case browser.Open:
		flags.StringVar(&action.WaitFor, "wait-for", "", "the page is ready once it shows an element that matches this `CSS`")
		addSizeFlags(cmd, &action.View)
	case browser.Click:
		flags.BoolVar(&action.Double, "double", false, "double-click")
	case browser.Wait:
		flags.StringVar(&action.WaitFor, "selector", "", "wait for an element that matches this `CSS`")
		flags.BoolVar(&action.Gone, "gone", false, "wait for the text or element to go away")
	case browser.Screenshot:
		addPictureFlags(cmd, &opts.output, &action.View)
		addSizeFlags(cmd, &action.View)
	}
	return cmd
}

func addSizeFlags(cmd *cobra.Command, view *browser.View) {
	cmd.Flags().IntVar(&view.Width, "width", 0, "set the window's width in `pixels` (at first 1280)")
	cmd.Flags().IntVar(&view.Height, "height", 0, "set the window's height in `pixels` (at first 720)")
}

func runBrowse(ctx context.Context, streams *console.Streams, opts browseOptions) error {
	if err := checkPictureName(opts.output); err != nil {
		return err
	}
	client, err := newBrowser(streams)
	if err != nil {
		return err
	}
	var path string
	answer, err := client.Browse(ctx, opts.action)
	if err == nil && answer.PNG != nil {
		path, err = savePicture(opts.output, answer.PNG)
	}
	if opts.json {
		return errors.Join(err, streams.JSONLine(struct {
			Text  string `json:"text"`
			Path  string `json:"path,omitempty"`
			Error string `json:"error,omitempty"`
		}{answer.Text, path, errorText(err)}))
	}
	if err == nil {
		fmt.Fprintln(streams.Out, plain.Printable(strings.Trim(path+"\n"+answer.Text, "\n")))
	}
	return err
}
