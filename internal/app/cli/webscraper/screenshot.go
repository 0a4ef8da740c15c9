package webscraper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/scrape"
)

type screenshotOptions struct {
	page    browser.Action // for the options that browse has too
	headers []string
	output  string
	json    bool
}

func newScreenshot(streams *console.Streams) *cobra.Command {
	var opts screenshotOptions
	cmd := &cobra.Command{
		Use:   "screenshot URL|FILE",
		Short: "Save a picture of a page, and print its path, layout problems and errors",
		Long: `screenshot waits until the page is ready and saves all of it as a PNG that is as
wide as the window. It prints the file's path, then the layout problems that a
person would notice, console errors, exceptions and failed requests. The page is
a clean one: for the page that you have been operating, use browse screenshot.`,
		Example: `  web_scraper screenshot localhost:5173 --output page.png
  web_scraper screenshot localhost:5173 --device 'iPhone 15' --dark
  web_scraper screenshot localhost:5173 --width 390 --height 844 --selector form
  web_scraper screenshot 'manual.pdf#page=3'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.page.URL = args[0]
			zeroWidth := cmd.Flags().Changed("width") && opts.page.View.Width == 0
			zeroHeight := cmd.Flags().Changed("height") && opts.page.View.Height == 0
			if zeroWidth || zeroHeight {
				return browser.ErrWindowSize
			}
			return runScreenshot(cmd.Context(), streams, opts)
		},
	}
	flags := cmd.Flags()
	addOptions(flags, opts.page.Options(), "width", "height", "device", "dark", "selector", "viewport", "wait-for")
	flags.Var(newSeconds(&opts.page.Timeout), "timeout", "give up on the page after `D` (default 30s)")
	flags.StringArrayVar(&opts.headers, "header", nil, "send `'K: V'` to the named host only (repeatable)")
	flags.BoolVar(&opts.json, "json", false, "print one JSON line: path, problems, error")
	addOutputFlag(cmd, &opts.output)
	return cmd
}

func addOutputFlag(cmd *cobra.Command, output *string) {
	cmd.Flags().StringVarP(output, "output", "o", "", "write the PNG to this `FILE` (default: a new temporary file)")
}

func runScreenshot(ctx context.Context, streams *console.Streams, opts screenshotOptions) error {
	client, err := newBrowser(streams)
	if err != nil {
		return err
	}
	if err := checkPictureName(client, opts.output); err != nil {
		return err
	}
	visit := browser.Visit{URL: opts.page.URL, WaitFor: opts.page.WaitFor, Timeout: opts.page.Timeout, Reach: fetch.Anywhere}
	visit.Header, err = scrape.ParseHeader(opts.headers)
	if err != nil {
		return err
	}
	scraper := &scrape.Scraper{Project: client.Project, OpenFile: os.Open, AnyFile: true}
	shot, err := scraper.Screenshot(ctx, client, visit, opts.page.View)
	path, unsaved := savePicture(opts.output, shot.PNG)
	err = errors.Join(unsaved, err)
	if opts.json {
		return errors.Join(err, streams.JSONLine(struct {
			Path     string   `json:"path"`
			Problems []string `json:"problems"`
			Error    string   `json:"error,omitempty"`
		}{path, append([]string{}, shot.Problems...), errorText(err)}))
	}
	if path != "" {
		fmt.Fprintln(streams.Out, plain.Printable(strings.Join(slices.Insert(shot.Problems, 0, path), "\n")))
	}
	return err
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// checkPictureName keeps a mistyped name from putting a PNG in place of another kind of file.
func checkPictureName(client browser.Client, output string) error {
	if output == "" {
		return nil
	}
	if !strings.EqualFold(filepath.Ext(output), ".png") {
		return fault.Usage("--output must name a .png file, not %q", output)
	}
	return client.CheckWrite(output)
}

// savePicture returns the path that it wrote, which is empty if there is no picture.
func savePicture(path string, png []byte) (string, error) {
	if png == nil {
		return "", nil
	}
	if path == "" {
		file, err := os.CreateTemp("", "screenshot-*.png")
		if err != nil {
			return "", fmt.Errorf("cannot save the picture: %w. Name a file with --output", err)
		}
		path = file.Name()
		_ = file.Close()
	}
	if err := safefile.Write(path, png, 0o666); err != nil {
		return "", fmt.Errorf("cannot save the picture: %w", err)
	}
	return path, nil
}

// newBrowser returns the browser as a command line may use it: with files, and downloading what is missing.
func newBrowser(streams *console.Streams) (browser.Client, error) {
	project, err := config.Find(".")
	return browser.Client{
		Project: project, Conversation: host.Conversation(), AllowFiles: true, MayInstall: true,
		Note: func(note string) { streams.Notef("%s", note) },
	}, err
}
