package warm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
)

// report waits for the effects of what was done, and words them.
func (s *session) report(ctx context.Context, did string, want expectation) (string, error) {
	page, err := s.settle(ctx, want)
	if errors.Is(err, playwright.ErrTargetClosed) || err != nil && s.page.IsClosed() {
		if !s.findTab() {
			return did + " The page then closed itself.", nil
		}
		page, err = s.settle(ctx, want)
	}
	if err == nil {
		page, err = s.followNewTab(ctx, page)
	}
	if err != nil && want.since.IsZero() {
		return "", err
	}
	if err != nil {
		return "", fmt.Errorf("%s Then: %w", did, err)
	}
	s.journal.note(page.note)
	before, lastURL := s.tree.lines, s.tree.url
	replaced, err := s.look(ctx, page)
	switch {
	case err != nil:
		return "", err
	case replaced:
		return did + "\nNow at " + s.describe(page) + "\n" + s.tree.opening(), nil
	case lastURL != page.URL:
		did += "\nNow at " + s.describe(page)
	}
	return did + "\n" + changes(before, s.tree.lines), nil
}

// refresh takes a snapshot of the page as it is now.
func (s *session) refresh(ctx context.Context) (pageState, error) {
	page, err := s.probe(ctx, expectation{}, false)
	if err != nil && isNavigation(err) {
		page, err = s.settle(ctx, expectation{})
	}
	if err != nil {
		return page, err
	}
	page, err = s.followNewTab(ctx, page)
	if err != nil {
		return page, err
	}
	_, err = s.look(ctx, page)
	return page, err
}

// look takes a snapshot of the page, and reports whether it is another document than last time.
func (s *session) look(ctx context.Context, page pageState) (replaced bool, err error) {
	snapshot, err := s.ariaSnapshot(ctx)
	if err != nil {
		return false, err
	}
	s.tree.url, s.inPassword = page.URL, page.InPassword
	replaced = s.tree.update(snapshot, page.TimeOrigin)
	s.hidePasswords(ctx, page)
	return replaced, nil
}

func (s *session) ariaSnapshot(ctx context.Context) (string, error) {
	page := s.page
	snapshot, err := await(ctx, func() (string, error) {
		return page.AriaSnapshot(playwright.PageAriaSnapshotOptions{Mode: playwright.AriaSnapshotModeAi, Timeout: remaining(ctx)})
	})
	s.refsLost = err != nil
	return snapshot, err
}

// hidePasswords masks password fields, whose text Playwright prints like any other's.
func (s *session) hidePasswords(ctx context.Context, page pageState) {
	if len(page.Passwords) == 0 && !page.OpaqueFrames {
		return
	}
	for _, field := range s.tree.filledFields() {
		holdsOne := slices.ContainsFunc(page.Passwords, func(password string) bool { return plain.OneLine(password) == plain.OneLine(field.text) })
		// A name and a password can be the same word, and page.js cannot see into every frame.
		if (holdsOne || page.OpaqueFrames) && s.isPassword(ctx, field) {
			s.secrets.add(field.text)
			s.tree.hide(field)
		}
	}
}

// isPassword is true unless the page says otherwise.
func (s *session) isPassword(ctx context.Context, field filledField) bool {
	target, known := s.tree.targets[field.ref]
	if !known {
		return true
	}
	if answer, asked := s.passwordFields[field.ref+" "+field.text]; asked {
		return answer
	}
	answer := true
	_ = target.in(s.page).evaluate(ctx, isPasswordScript, nil, &answer)
	s.passwordFields[field.ref+" "+field.text] = answer
	return answer
}

func (s *session) describe(page pageState) string {
	text := s.titleAndURL(page.Title, page.URL)
	if status := s.traffic.status(); status >= http.StatusBadRequest {
		text += fmt.Sprintf(" (HTTP %d)", status)
	}
	return text
}

func (s *session) titleAndURL(title, location string) string {
	return strings.TrimSpace(plain.Shorten(title, 200) + " <" + plain.Shorten(s.secrets.maskURL(location), 500) + ">")
}
