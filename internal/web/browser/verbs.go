package browser

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/devinify/devinify/internal/base/option"
)

// Verb is something to do on a lasting page.
type Verb string

// The verbs. Verbs says what each one takes.
const (
	Open        Verb = "open"
	Snapshot    Verb = "snapshot"
	Click       Verb = "click"
	Hover       Verb = "hover"
	Fill        Verb = "fill"
	Type        Verb = "type"
	Select      Verb = "select"
	Press       Verb = "press"
	Scroll      Verb = "scroll"
	Drag        Verb = "drag"
	Upload      Verb = "upload"
	Download    Verb = "download"
	Wait        Verb = "wait"
	Back        Verb = "back"
	Reload      Verb = "reload"
	Tabs        Verb = "tabs"
	Tab         Verb = "tab"
	Eval        Verb = "eval"
	Read        Verb = "read"
	Screenshot  Verb = "screenshot"
	Console     Verb = "console"
	Requests    Verb = "requests"
	ShowRequest Verb = "request"
	Mock        Verb = "mock"
	Save        Verb = "save"
	Run         Verb = "run"
	Close       Verb = "close"
)

// The default timeouts: of most verbs, and of those that load something or wait.
const (
	DefaultActionTimeout = 10 * time.Second
	slowActionTimeout    = 30 * time.Second
)

// Verbs is the one definition of the verbs. The command line, the tool,
// validation and the flow format all derive from it.
var Verbs = []Syntax{
	{
		Verb: Open, Operands: "URL|FILE",
		Options: []option.Name{"wait-for", "width", "height", "dark", "device"}, Slow: true, Replayed: true,
		Summary:  "Load a page, and show the start of its snapshot",
		Examples: []string{"localhost:5173", "localhost:5173 --device 'iPhone 15' --dark"},
	},
	{
		Verb: Snapshot, Operands: "[REF]", Options: []option.Name{"query", "max-chars"},
		Summary:  "Print the accessibility tree of the page or an element, with a REF on each control",
		Examples: []string{"", "--query 'delete pet'"},
	},
	{
		Verb: Click, Operands: "REF", Options: []option.Name{"double"}, Replayed: true,
		Summary:  "Click an element",
		Examples: []string{"e7", `'button "Save"'`},
	},
	{
		Verb: Hover, Operands: "REF", Replayed: true,
		Summary:  "Move the pointer over an element",
		Examples: []string{"e7"},
	},
	{
		Verb: Fill, Operands: "REF TEXT", Replayed: true,
		Summary:  "Replace a field's text at once, between key events",
		Examples: []string{"e3 'Buy milk'", "e4 -- -5"},
	},
	{
		Verb: Type, Operands: "REF TEXT", Replayed: true,
		Summary:  "Add text to a field key by key, for input masks and one-time codes",
		Examples: []string{"e3 123456"},
	},
	{
		Verb: Select, Operands: "REF OPTION...", Replayed: true,
		Summary:  "Choose options in a select, combobox or listbox",
		Examples: []string{"e5 High"},
	},
	{
		Verb: Press, Operands: "[REF] KEY", Replayed: true,
		Summary:  "Press a key, such as Enter or Control+a",
		Examples: []string{"Enter"},
	},
	{
		Verb: Scroll, Operands: "[REF] [up|down|top|bottom|PIXELS]", Replayed: true,
		Summary:  "Scroll the page or an element, or bring an element into view",
		Examples: []string{"bottom", "-- -300"},
	},
	{
		Verb: Drag, Operands: "REF ONTO", Replayed: true,
		Summary:  "Drag one element onto another",
		Examples: []string{"e4 e9"},
	},
	{
		Verb: Upload, Operands: "REF FILE...", Replayed: true,
		Summary:  "Give files to a file input, or to the button that asks for them",
		Examples: []string{"e6 photo.png"},
	},
	{
		Verb: Download, Operands: "REF FILE", Slow: true, Replayed: true,
		Summary:  "Click an element, and save the file that it downloads",
		Examples: []string{"e8 report.csv"},
	},
	{
		Verb: Wait, Operands: "[TEXT]",
		Options: []option.Name{"selector", "gone"}, Slow: true, Replayed: true,
		Summary:  "Wait for whole words in their case, or a selector, or with neither until the page is ready",
		Examples: []string{"Saved", "--selector .spinner --gone"},
	},
	{Verb: Back, Slow: true, Replayed: true, Summary: "Go to the previous page, or leave a new tab"},
	{Verb: Reload, Slow: true, Replayed: true, Summary: "Load the page again"},
	{Verb: Tabs, Summary: "List the open tabs"},
	{
		Verb: Tab, Operands: "N", Replayed: true,
		Summary:  "Switch to a tab",
		Examples: []string{"1"},
	},
	{
		Verb: Eval, Operands: "JAVASCRIPT", Replayed: true,
		Summary:  "Run a script in the page, and print its value",
		Examples: []string{"'localStorage.length'"},
	},
	{Verb: Read, Summary: "Print the page as Markdown"},
	{
		Verb: Screenshot, Operands: "[REF]", Options: []option.Name{"selector", "viewport", "width", "height", "dark"}, Picture: true,
		Summary:  "Save a picture of the page or an element, and print its path and any layout problems",
		Examples: []string{"--output page.png", "--width 390 --dark"},
	},
	{Verb: Console, Summary: "Print new console messages, exceptions and failed requests"},
	{
		Verb: Requests, Operands: "[TEXT]", Options: []option.Name{"all"},
		Summary:  "List the requests since open, or those whose line has TEXT",
		Examples: []string{"", "POST"},
	},
	{
		Verb: ShowRequest, Operands: "N", Options: []option.Name{"max-chars"},
		Summary:  "Print a request and its response, or a WebSocket's messages, with credentials masked",
		Examples: []string{"3"},
	},
	{
		Verb: Mock, Operands: "[GLOB]",
		Options: []option.Name{"status", "body", "method", "clear"}, Replayed: true,
		Summary:  "Answer the requests whose URL, or its end, matches GLOB (* is any text), or list the mocks",
		Examples: []string{`'/api/orders*' --status 500 --body '{"error":"down"}'`, "--clear"},
	},
	{
		Verb: Save, Operands: "FILE",
		Summary:  "Write the actions since open to a flow file",
		Examples: []string{"checkout.flow"},
	},
	{
		Verb: Run, Operands: "FILE", Picture: true,
		Summary:  "Replay a flow in a clean page, and fail at the first step that fails or throws",
		Examples: []string{"checkout.flow"},
	},
	{Verb: Close, Summary: "Close the page, and forget its cookies, storage and mocks"},
}

// Options returns every option that some verb takes, bound to the action's fields, whose values they keep.
func (a *Action) Options() *pflag.FlagSet {
	flags := pflag.NewFlagSet("browse", pflag.ContinueOnError)
	flags.SortFlags = false
	text := func(field *string, name, usage string) { flags.StringVar(field, name, *field, usage) }
	integer := func(field *int, name, usage string) { flags.IntVar(field, name, *field, usage) }
	toggle := func(field *bool, name, usage string) { flags.BoolVar(field, name, *field, usage) }

	text(&a.WaitFor, "wait-for", "the page is ready once it shows an element that matches this `CSS`")
	text(&a.View.Device, "device", "imitate the phone or tablet of this `NAME`, such as 'iPhone 15' or 'Pixel 7'")
	integer(&a.View.Width, "width", "the window's width in `pixels` (at first 1280)")
	integer(&a.View.Height, "height", "the window's height in `pixels` (at first 720)")
	toggle(&a.View.Dark, "dark", "prefer the dark color scheme")
	text(&a.View.Selector, "selector", "the first visible element that matches this `CSS`")
	toggle(&a.View.WindowOnly, "viewport", "picture only what the window shows")
	toggle(&a.Gone, "gone", "wait for the text or element to go away")
	toggle(&a.Double, "double", "double-click")
	text(&a.Query, "query", "print only the parts that have these `WORDS`")
	integer(&a.MaxChars, "max-chars", "print at most `N` characters (default 8000; a snapshot with no query is whole)")
	toggle(&a.All, "all", "also list the scripts, styles, images and fonts that loaded")
	text(&a.Method, "method", "answer only requests with this `METHOD`")
	integer(&a.Status, "status", "answer with this HTTP status `CODE` (default 200)")
	text(&a.Body, "body", "answer with this `TEXT`, as JSON or HTML if it looks so")
	toggle(&a.Clear, "clear", "remove this mock, or with no GLOB all of them")
	toggle(&a.Accept, "accept", "accept a confirm or prompt dialog, which is otherwise dismissed")
	text(&a.Answer, "answer", "answer a prompt dialog with this `TEXT`")
	return flags
}

// DialogOptions go with every verb.
var DialogOptions = []option.Name{"accept", "answer"}
