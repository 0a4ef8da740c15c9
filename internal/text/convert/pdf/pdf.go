// Package pdf reads and draws PDFs with PDFium, compiled to WebAssembly.
//
// The engine sees no files and no network, and its memory is capped. Go cannot
// interrupt WebAssembly without slowing it several times over, so the engine
// runs in a helper process, which a timeout or Ctrl-C kills.
//
// In the Markdown, bookmarks are headings and a line "[Page N]" starts each
// page. Without bookmarks, each page has a heading "Page N". Lines in a
// fixed-width font are code blocks, with their indentation. A word that is
// split at a line's end is joined, and keeps its hyphen if the document spells
// it so elsewhere. What was typed into a form or a comment stands in square
// brackets beside the nearest words. A raised number after a digit
// gets a ^. There is no OCR, and tables lose their columns.
package pdf

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/proc"
)

// DefaultTimeout is how long a PDF may take, unless Options say otherwise.
const DefaultTimeout = 2 * time.Minute

// Pages is a range of pages, counted from 1. The zero value is all of them.
type Pages struct{ First, Last int }

// ParsePages reads a URL's fragment, such as "page=3", "page=3-5" or "page=3&zoom=100".
func ParsePages(fragment string) (pages Pages, ok bool) {
	_, numbers, _ := strings.Cut(strings.Replace("&"+fragment, "&page-", "&page=", 1), "&page=")
	if read, _ := fmt.Sscanf(numbers, "%d-%d", &pages.First, &pages.Last); read == 1 {
		pages.Last = pages.First
	}
	if pages.First < 1 || pages.Last < pages.First {
		return Pages{}, false
	}
	return pages, true
}

// Options say what to read, and for how long.
type Options struct {
	Pages   Pages
	Timeout time.Duration // does not include compiling the engine
}

// Text is what the pages say.
type Text struct {
	Title    string
	Markdown string // empty if no page has text
	Total    int    // pages in the file
	Blank    []int  // the pages read that have no text
}

// Read returns the text of a PDF.
func Read(ctx context.Context, file []byte, options Options) (Text, error) {
	got, err := runHelper(ctx, request{Options: options}, file)
	return got.Text, err
}

// Picture draws one page, counted from 1, as a PNG of this width in pixels. It also returns the number of pages.
func Picture(ctx context.Context, file []byte, page, width int) (png []byte, total int, err error) {
	got, err := runHelper(ctx, request{Options{Pages: Pages{page, page}}, width}, file)
	return got.PNG, got.Total, err
}

// Warm compiles the engine into the cache, which saves the first PDF several seconds.
func Warm(ctx context.Context) error {
	_, err := runHelper(ctx, request{}, nil)
	return err
}

// helperVariable is set in the helper process.
const helperVariable = "DEVINIFY_PDF_HELPER"

// request is what helperVariable holds. The file comes on standard input; without one, only the engine is loaded.
type request struct {
	Options
	Width int // of a picture; 0 asks for text
}

// response is what the helper prints, after an empty line that says that the engine is loaded.
type response struct {
	Text
	PNG     []byte
	Failure string
}

// ErrTimeout is the error for a PDF that took too long.
var ErrTimeout = errors.New("it timed out")

func runHelper(ctx context.Context, asked request, file []byte) (got response, err error) {
	if os.Getenv(helperVariable) != "" {
		// Each helper would start another.
		return got, errors.New("this program does not call helper.ServeIfAsked")
	}
	self, err := os.Executable()
	encoded, _ := json.Marshal(asked) // numbers always encode
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	output := &startWatcher{started: sync.OnceFunc(func() {
		time.AfterFunc(cmp.Or(asked.Timeout, DefaultTimeout), func() { cancel(ErrTimeout) })
	})}
	child := proc.Command(ctx, self)
	child.Env = append(os.Environ(), helperVariable+"="+string(encoded))
	child.Stdin, child.Stdout = bytes.NewReader(file), output
	err = cmp.Or(err, proc.Run(child))
	if errors.As(err, new(*exec.ExitError)) {
		err = errCrashed
	}
	err = cmp.Or(context.Cause(ctx), err, json.Unmarshal(output.printed.Bytes(), &got))
	if got.Failure != "" {
		err = errors.New(got.Failure)
	}
	return got, err
}

// startWatcher collects the helper's output, and reports when it begins.
type startWatcher struct {
	printed bytes.Buffer
	started func()
}

func (w *startWatcher) Write(data []byte) (int, error) {
	w.started()
	return w.printed.Write(data)
}

// ServeIfAsked does the helper's work and exits, if this process was started for it. See package helper.
func ServeIfAsked() {
	if os.Getenv(helperVariable) == "" {
		return
	}
	debug.SetGCPercent(400)
	got, err := serve()
	if err != nil {
		got.Failure = err.Error()
	}
	_ = json.NewEncoder(os.Stdout).Encode(got) // only fails if nobody is listening
	os.Exit(0)
}

func serve() (got response, err error) {
	var asked request
	file, err := io.ReadAll(os.Stdin)
	if err := cmp.Or(err, json.Unmarshal([]byte(os.Getenv(helperVariable)), &asked)); err != nil {
		return got, err
	}
	engine, err := loadEngine()
	if err != nil || len(file) == 0 {
		return got, err
	}
	fmt.Println()
	doc, err := open(engine, file)
	if err != nil {
		return got, err
	}
	pages := Pages{max(asked.Pages.First, 1), min(cmp.Or(asked.Pages.Last, doc.total), doc.total)}
	if pages.First > doc.total {
		return got, fmt.Errorf("it has no page %d; the last is %d", pages.First, doc.total)
	}
	if asked.Width > 0 {
		got.Total = doc.total
		got.PNG, err = doc.draw(pages.First, asked.Width)
		return got, err
	}
	got.Text, err = doc.read(pages)
	return got, err
}
