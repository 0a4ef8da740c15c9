package warm

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/browser"
)

func (j *job) upload() (string, error) {
	var files []playwright.InputFile
	var names []string
	for _, file := range j.Files {
		files = append(files, playwright.InputFile{Name: file.Name, Buffer: append([]byte{}, file.Content...)})
		names = append(names, file.Name)
	}
	did := "Gave " + strings.Join(names, ", ") + " to " + j.on.label + "."
	var isInput bool
	if err := j.evaluateOn(j.on.selector, `(element) => (element.control ?? element).matches('[type=file]:enabled')`, nil, &isInput); err != nil {
		return "", err
	}
	if isInput {
		return did, j.on.SetInputFiles(files)
	}
	var unclicked error
	chooser, err := j.page.ExpectFileChooser(func() error {
		_, unclicked = j.click()
		return unclicked
	}, playwright.PageExpectFileChooserOptions{Timeout: new(milliseconds(2 * obstacleTimeout))})
	if unclicked != nil {
		return "", unclicked
	}
	if err != nil {
		return "", fmt.Errorf("%s is not a file input, and clicking it asked for no file. A hidden input can be named as input[type=file]", j.on.label)
	}
	return did, chooser.SetFiles(files)
}

// onDownload hands a download to the action that waits for one, and cancels any other.
func (p *profile) onDownload(download playwright.Download, inHand browser.Verb) {
	if inHand == browser.Download && offer(p.downloads, download) {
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

func (j *job) download() (string, error) {
	// An earlier click may have begun two.
	if len(j.downloads) > 0 {
		go discard(<-j.downloads)
	}
	if _, err := j.click(); err != nil {
		return "", err
	}
	// A download may begin for as long as the page is busy, and a little longer.
	for !until(j.ctx, max(obstacleTimeout, j.Action.Timeout*9/10), func() bool { return len(j.downloads) > 0 }) {
		if j.traffic.state(j.began).awaited == "" || j.ctx.Err() != nil {
			return "", errors.New(strings.Join(append([]string{"the click began no download. For a slow export, give a timeout"}, j.news()...), "\n"))
		}
	}
	download := <-j.downloads
	defer func() { go discard(download) }()
	path, err := await(j.ctx, download.Path)
	if err != nil {
		return "", fmt.Errorf("the download of %q did not finish: %s", download.SuggestedFilename(), brief(err))
	}
	j.reply.Download, err = safefile.ReadSmall(path, browser.MaxTransferBytes)
	if errors.Is(err, safefile.ErrTooLarge) {
		return "", fmt.Errorf("the download is larger than %d MiB; fetch it with another tool, such as curl", browser.MaxTransferBytes>>20)
	}
	size := plain.Count(len(j.reply.Download), "byte")
	return fmt.Sprintf("Saved %q (%s) as %s.", plain.Shorten(download.SuggestedFilename(), 100), size, j.Action.Files[0]), err
}
