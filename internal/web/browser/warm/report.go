package warm

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
)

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
	changed := changes(before, j.tree.nodes)
	if changed == "" && !j.journal.hasNote(formRefused) {
		changed = "Nothing changed on the page."
	}
	return strings.TrimSpace(did + "\n" + changed), err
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
	replaced = j.tree.update(snapshot, j.seen.TimeOrigin)
	j.hidePasswords()
	return replaced, nil
}

func (j *job) ariaSnapshot() (string, error) {
	j.tree.partial = false
	if j.seen.NoBody {
		// Playwright would wait for a body, which an SVG file never gets.
		return j.page.Locator(":root").AriaSnapshot(playwright.LocatorAriaSnapshotOptions{Mode: playwright.AriaSnapshotModeAi})
	}
	return j.page.AriaSnapshot(playwright.PageAriaSnapshotOptions{Mode: playwright.AriaSnapshotModeAi})
}

// hidePasswords masks password fields, whose text Playwright prints like any other's.
func (j *job) hidePasswords() {
	passwords := map[string]bool{}
	for _, password := range j.seen.Passwords {
		passwords[plain.OneLine(password)] = true
	}
	for field, text := range j.tree.filledFields {
		// A name and a password can be the same word, and page.js cannot see into every frame.
		if (passwords[plain.OneLine(text.value)] || j.seen.OpaqueFrames) && j.isPassword(field, text.value) {
			j.secrets.add(text.value)
			text.hide()
		}
	}
}

// isPassword is true unless the page says otherwise. It asks once for each text of a field.
func (j *job) isPassword(field *node, text string) bool {
	answer, asked := j.tree.passwords[field.ref+" "+text]
	if !asked {
		answer = true
		_ = j.evaluateOn(field.selector(), isPasswordScript, nil, &answer)
		j.tree.passwords[field.ref+" "+text] = answer
	}
	return answer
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
