package warm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/browser"
)

func (o *operation) upload(ctx context.Context) (string, error) {
	var files []playwright.InputFile
	var names []string
	for _, file := range o.uploads {
		files = append(files, playwright.InputFile{Name: file.Name, Buffer: append([]byte{}, file.Content...)})
		names = append(names, file.Name)
	}
	did := "Gave " + strings.Join(names, ", ") + " to " + o.on.label + "."
	var isInput bool
	if err := o.on.evaluate(ctx, `(element) => (element.control ?? element).matches('[type=file]:enabled')`, nil, &isInput); err != nil {
		return "", err
	}
	if isInput {
		return did, o.on.SetInputFiles(files, playwright.LocatorSetInputFilesOptions{Timeout: o.wait})
	}
	var unclicked error
	chooser, err := o.page.ExpectFileChooser(func() error {
		_, unclicked = o.click(ctx)
		return unclicked
	}, playwright.PageExpectFileChooserOptions{Timeout: new(2 * *o.wait)})
	if unclicked != nil {
		return "", unclicked
	}
	if err != nil {
		return "", fmt.Errorf("%s is not a file input, and clicking it asked for no file. A hidden input can be named as input[type=file]", o.on.label)
	}
	return did, chooser.SetFiles(files)
}

// onDownload hands a download to the action that waits for one, and cancels any other.
func (p *profile) onDownload(download playwright.Download) {
	p.tainted.Store(true)
	if waiting := p.downloads.Swap(nil); waiting != nil {
		*waiting <- download
		return
	}
	p.journal.note(fmt.Sprintf("The page offered a download, %q from %s, which was not saved. `browse download REF FILE` saves it.",
		plain.Shorten(download.SuggestedFilename(), 100), plain.Shorten(download.URL(), 200)))
	go discard(download)
}

func discard(download playwright.Download) {
	_ = download.Cancel()
	_ = download.Delete()
}

func (j *job) download(ctx context.Context, s *session) (string, error) {
	began := make(chan playwright.Download, 1)
	s.downloads.Store(&began)
	defer s.downloads.Store(nil)
	if _, err := j.operate(ctx, s, (*operation).click); err != nil {
		return "", err
	}
	download, err := s.awaitDownload(ctx, began)
	if err != nil {
		return "", err
	}
	defer func() { go discard(download) }()
	path, err := await(ctx, download.Path)
	if err != nil {
		return "", fmt.Errorf("the download of %q did not finish: %s", download.SuggestedFilename(), brief(err))
	}
	j.reply.Download, err = safefile.ReadSmall(path, browser.MaxTransferBytes)
	if errors.Is(err, safefile.ErrTooLarge) {
		return "", fmt.Errorf("the download is larger than %d MiB; fetch it with another tool, such as curl", browser.MaxTransferBytes>>20)
	}
	if err != nil {
		return "", err
	}
	did := fmt.Sprintf("Saved %q (%s) as %s.", plain.Shorten(download.SuggestedFilename(), 100), plain.Count(len(j.reply.Download), "byte"), j.Action.Files[0])
	return s.report(ctx, did, expectation{since: s.began})
}

// awaitDownload waits for a download to begin, for as long as the page is busy and a little longer.
func (s *session) awaitDownload(ctx context.Context, began <-chan playwright.Download) (playwright.Download, error) {
	for {
		select {
		case download := <-began:
			return download, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(max(obstacleTimeout, s.request().Action.Timeout*9/10)):
		}
		if s.traffic.state(s.began).awaited == "" {
			return nil, errors.New(strings.Join(append([]string{"the click began no download"}, s.journal.news()...), "\n"))
		}
	}
}
