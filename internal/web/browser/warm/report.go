package warm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
)

const nothingChanged = "Nothing changed on the page."

// report waits for the effects of what was done, and words them.
func (j *job) report(did string) (string, error) {
	err := j.settleInAnyTab(expectation{since: j.began})
	if err != nil && j.page.IsClosed() {
		return did + " The page then closed itself.", nil
	}
	if err != nil {
		return "", fmt.Errorf("%s Then: %w", did, err)
	}
	return j.differences(did)
}

// settleInAnyTab is settle for a tab that may close, or open another.
func (j *job) settleInAnyTab(want expectation) error {
	err := j.settle(want)
	if (errors.Is(err, playwright.ErrTargetClosed) || j.page.IsClosed()) && j.findTab() {
		err = j.settle(want)
	}
	if err != nil {
		return err
	}
	return j.followNewTab()
}

// differences adds to what was done how the page differs from the last snapshot.
func (j *job) differences(did string) (string, error) {
	j.journal.note(j.seen.note)
	before, lastURL := j.tree.nodes, j.tree.url
	replaced, err := j.look()
	if replaced || lastURL != j.seen.URL {
		did += "\nNow at " + j.describe()
	}
	if replaced {
		return did + "\n" + j.tree.opening(), err
	}
	return did + "\n" + cmp.Or(changes(before, j.tree.nodes, j.seen.Fades...), nothingChanged), err
}

// refresh takes a snapshot of the page as it is now.
func (j *job) refresh() error {
	err := j.probe(expectation{})
	if err != nil && isNavigation(err) {
		err = j.settle(expectation{})
	}
	if err == nil {
		err = j.followNewTab()
	}
	if err == nil {
		_, err = j.look()
	}
	return err
}

// look takes a snapshot of the page that was last probed, and reports whether it is another document than last time.
func (j *job) look() (replaced bool, err error) {
	snapshot, err := j.ariaSnapshot()
	if err != nil {
		return false, err
	}
	j.tree.url = j.seen.URL
	return j.tree.update(snapshot, j.seen.TimeOrigin), nil
}

func (j *job) ariaSnapshot() (string, error) {
	if j.seen.NoBody {
		// Playwright would wait for a body, which an SVG file never gets.
		return j.page.Locator(":root").AriaSnapshot(playwright.LocatorAriaSnapshotOptions{Mode: playwright.AriaSnapshotModeAi})
	}
	return j.page.AriaSnapshot(playwright.PageAriaSnapshotOptions{Mode: playwright.AriaSnapshotModeAi})
}

func (j *job) describe() string {
	text := j.titleAndURL(j.seen.Title, j.seen.URL)
	if status := j.traffic.document().status; status >= http.StatusBadRequest {
		text += fmt.Sprintf(" (HTTP %d)", status)
	}
	return text
}

func (j *job) titleAndURL(title, location string) string {
	return strings.TrimSpace(plain.Shorten(title, 200) + " <" + plain.Shorten(j.secrets.maskURL(location), 500) + ">")
}
