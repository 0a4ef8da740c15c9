package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

// Providers refuse a larger image, and shrink a tall one until it cannot be read.
const (
	maxImageBytes  = 3_500_000
	maxImageHeight = 4000
)

type screenshotInput struct {
	URL      string `json:"url"`
	Width    int    `json:"width,omitempty"`
	Height   int    `json:"height,omitempty"`
	Device   string `json:"device,omitempty" jsonschema:"such as iPhone 15"`
	Dark     bool   `json:"dark,omitempty"`
	Selector string `json:"selector,omitempty" jsonschema:"CSS: only this element"`
	WaitFor  string `json:"wait_for,omitempty" jsonschema:"CSS"`
}

func (b *Box) screenshotTool() Tool {
	return Define(Tool{Name: "screenshot", ReadOnly: true, OpenWorld: true,
		Description: "See a fresh page as an image, with its layout problems and console errors. Works on localhost."}, b.screenshot)
}

func (b *Box) screenshot(ctx context.Context, in screenshotInput) (Result, error) {
	visit := browser.Visit{URL: in.URL, WaitFor: in.WaitFor, Reach: fetch.Anywhere}
	view := browser.View{Width: in.Width, Height: in.Height, Device: in.Device, Dark: in.Dark, Selector: in.Selector}
	shot, err := b.scraper.Screenshot(ctx, b.browser, visit, view)
	caption := "A screenshot of " + in.URL + "."
	if err == nil && tooLarge(shot.PNG) {
		view.Selector, view.WindowOnly = "", true
		shot, err = b.scraper.Screenshot(ctx, b.browser, visit, view)
		caption = "The top of " + in.URL + ", which is too large for one image. For more, give a selector, or scroll with browse."
	}
	if shot.PNG == nil {
		return Result{}, err
	}
	if len(shot.Problems) > 0 {
		caption += "\n" + strings.Join(shot.Problems, "\n")
	}
	return b.withImage(shot.PNG, caption, err)
}

type browseInput struct {
	Action   string       `json:"action"`
	URL      string       `json:"url,omitempty" jsonschema:"for open; a glob for mock"`
	Ref      string       `json:"ref,omitempty" jsonschema:"from the snapshot, or CSS" flag:"selector"`
	To       string       `json:"to,omitempty" jsonschema:"ref to drag onto"`
	Text     string       `json:"text,omitempty" jsonschema:"what to fill, type, select, press (Enter), scroll (down), wait for or eval; the number of a request or tab"`
	File     stringOrList `json:"file,omitempty" jsonschema:"for upload, download, save, run"`
	Double   bool         `json:"double,omitempty" jsonschema:"double click"`
	Accept   bool         `json:"accept,omitempty" jsonschema:"accept a dialog that this raises"`
	Answer   string       `json:"answer,omitempty" jsonschema:"to a prompt dialog"`
	Gone     bool         `json:"gone,omitempty" jsonschema:"for wait"`
	Device   string       `json:"device,omitempty" jsonschema:"for open, such as iPhone 15"`
	Dark     bool         `json:"dark,omitempty"`
	Width    int          `json:"width,omitempty"`
	Height   int          `json:"height,omitempty"`
	Query    string       `json:"query,omitempty" jsonschema:"for snapshot"`
	MaxChars int          `json:"max_chars,omitempty"`
	All      bool         `json:"all,omitempty" jsonschema:"requests: assets too"`
	Status   int          `json:"status,omitempty" jsonschema:"for mock, like body, method and clear"`
	Body     string       `json:"body,omitempty"`
	Method   string       `json:"method,omitempty"`
	Clear    bool         `json:"clear,omitempty"`
}

func (b *Box) browseTool() Tool {
	browse := Define(Tool{Name: "browse", Destructive: true, OpenWorld: true,
		Description: "Operate and debug one lasting browser page. open lists each control's ref; an action reports what changed and failed. " +
			"save writes the actions since open as a flow, which the plan check `web_scraper browse run FILE` replays."}, b.browse)
	action := browse.Schema.Properties["action"]
	for _, syntax := range browser.Verbs {
		action.Enum = append(action.Enum, string(syntax.Verb))
	}
	return browse
}

func (b *Box) browse(ctx context.Context, in browseInput) (Result, error) {
	action := browser.Action{
		Verb: browser.Verb(in.Action), URL: in.URL, Ref: in.Ref, To: in.To, Text: in.Text,
		Files:  slices.DeleteFunc(in.File, func(path string) bool { return path == "" }),
		Double: in.Double, Accept: in.Accept, Answer: in.Answer, Gone: in.Gone,
		View:  browser.View{Device: in.Device, Dark: in.Dark, Width: in.Width, Height: in.Height},
		Query: in.Query, MaxChars: in.MaxChars, All: in.All,
		Status: in.Status, Body: in.Body, Method: in.Method, Clear: in.Clear,
	}
	switch action.Verb {
	case browser.Wait:
		action.Ref, action.View.Selector = "", in.Ref
	case browser.Screenshot:
		action.View.WindowOnly = in.Ref == ""
	}
	client := b.browser
	// An MCP server is not told its conversation, so it has a page of its own.
	client.Conversation = cmp.Or(b.Conversation, "server "+strconv.Itoa(os.Getpid()))
	answer, err := client.Browse(ctx, action)
	if answer.PNG != nil {
		answer.Text = strings.TrimSpace("A screenshot of the page.\n" + answer.Text)
	}
	return b.withImage(answer.PNG, answer.Text, err)
}

// browserFiles holds the browser to the same files as the other tools.
type browserFiles struct{ workspace }

func (f browserFiles) Open(path string) (*os.File, error)   { return f.open(path) }
func (f browserFiles) CheckWrite(path string) error         { return f.check(path, true) }
func (f browserFiles) Write(path string, data []byte) error { return f.write(path, data) }

// runFlow replays a flow for a plan's check, with no more reach than the browse tool has.
func (b *Box) runFlow(ctx context.Context, action browser.Action) (string, error) {
	if action.Variable != "" {
		return b.project.Get(action.Variable)
	}
	if short, err := filepath.Rel(b.files.paths.Root, action.Files[0]); err == nil {
		action.Files[0] = short
	}
	answer, err := b.browser.Browse(ctx, action)
	if answer.PNG == nil {
		return answer.Text, err
	}
	// The check's own temp folder goes when the check does.
	file, name, unsaved := b.CreateOutput(".png")
	if unsaved != nil {
		return answer.Text, errors.Join(err, unsaved)
	}
	defer file.Close()
	_, unsaved = file.Write(answer.PNG)
	return name + "\n" + answer.Text, errors.Join(err, unsaved)
}

func (b *Box) withImage(image []byte, text string, err error) (Result, error) {
	if tooLarge(image) {
		return Result{}, errors.Join(err, fmt.Errorf("the image is taller than %d pixels or larger than 3.5 MB: take a smaller part", maxImageHeight))
	}
	result, err := b.fit(text, err)
	result.PNG = image
	return result, err
}

func tooLarge(image []byte) bool {
	size, _ := png.DecodeConfig(bytes.NewReader(image))
	return len(image) > maxImageBytes || size.Height > maxImageHeight
}
