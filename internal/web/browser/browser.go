// Package browser reads, captures and operates pages in a real Chromium.
//
// Starting a browser takes about a second, so this package is only a client:
// the work is done by one background process a user (package warm), which the
// first request starts and the binaries of one version share. A crash, a stale
// socket or a rebuilt binary is fixed by the next request.
//
// Each Render and Screenshot has clean cookies and storage, but for a login
// that the user saved for that site. A public page cannot lead the browser to
// a private address, and no request outlasts its timeout.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/web/fetch"
)

// The window's default size, and the limit on either side, in pixels.
const (
	DefaultWidth  = 1280
	DefaultHeight = 720
	MaxPixels     = 16384
)

// Client sends jobs to the warm process. Only Project is required.
type Client struct {
	Project *config.Project

	// Conversation, if set, has a lasting page of its own, so that two agents in one project do not share one.
	Conversation string
	// AllowFiles permits file: URLs and paths. Clients with it and without it never share a page.
	AllowFiles bool
	// Files, if set, are the only files that actions may name, and relative paths start at the project's root.
	Files Files
	// MayInstall permits downloading a driver or browser that is missing.
	MayInstall bool
	// Note, if set, is told when a download starts.
	Note func(string)
}

// Visit is a page to load. Only URL is required.
type Visit struct {
	URL     string
	HTML    []byte        // if set, this UTF-8 is the page at URL, which is not requested
	WaitFor string        // a CSS selector whose match means that the page is ready
	Timeout time.Duration // fetch.DefaultTimeout if zero
	Header  http.Header   // sent to URL's server only
	Reach   fetch.Reach   // the private networks that URL may be in: fetch.Anywhere if the user named it
}

// Page is what a page held once it was ready.
type Page struct {
	URL         string // after redirects
	Status      int
	HTML        string      // UTF-8, with open shadow roots and same-origin frames in place
	ContentType string      // if it is not text/html, HTML holds the plain text that the browser shows
	Reach       fetch.Reach // how far its links may lead
	Empty       bool        // it never showed more than menus and a loading sign
	Note        string      // why it may be incomplete
}

func (p Page) statusError() error {
	if p.Status < http.StatusBadRequest {
		return nil
	}
	return (&fetch.Response{Status: p.Status}).Err()
}

// ErrDownload means that a URL holds a file that the browser would save and not show.
var ErrDownload = errors.New("the URL is a download and not a page")

// ErrWindowSize is a width or height that is out of range.
var ErrWindowSize = fault.Usage("the width and height must be from 1 to %d pixels", MaxPixels)

// View is the window that a page is shown in, and the part to capture.
type View struct {
	Width, Height int    // zero for the default
	Device        string // a phone or tablet that Playwright knows
	Dark          bool
	Selector      string // one element, in place of the whole page
	WindowOnly    bool   // what the window shows, in place of the whole page
}

// Shot is a picture of a page.
type Shot struct {
	PNG      []byte
	Problems []string // layout problems, console errors, exceptions and failed requests
}

// Render loads a page without its images, fonts and media, and waits until it is ready.
func (c Client) Render(ctx context.Context, visit Visit) (Page, error) {
	reply, err := c.visit(ctx, Request{Job: JobRender, Visit: visit})
	return reply.Page, err
}

// Screenshot captures a page once it is ready. An HTTP error or a CAPTCHA
// comes back as an error beside the picture of it.
func (c Client) Screenshot(ctx context.Context, visit Visit, view View) (Shot, error) {
	if err := view.Check(); err != nil {
		return Shot{}, err
	}
	reply, err := c.visit(ctx, Request{Job: JobScreenshot, Visit: visit, Action: Action{View: view}})
	err = cmp.Or(err, robotCheck(reply.Page))
	if failure := reply.Page.statusError(); err == nil && failure != nil {
		err = fmt.Errorf("the picture shows an error page: %w", failure)
	}
	return Shot{reply.Answer.PNG, reply.Problems}, err
}

func (c Client) visit(ctx context.Context, request Request) (Reply, error) {
	if err := c.resolve(&request); err != nil {
		return Reply{}, err
	}
	return c.send(ctx, request)
}

// resolve completes a request's URL, and adds the login that was saved for it.
func (c Client) resolve(request *Request) error {
	visit := &request.Visit
	visit.Timeout = cmp.Or(visit.Timeout, fetch.DefaultTimeout)
	target, err := c.locate(visit.URL)
	if err != nil {
		return err
	}
	if target.Scheme == "file" && visit.HTML == nil {
		err = c.checkRead(fetch.PathOf(target))
	}
	if err := cmp.Or(err, protect.CheckURL(target)); err != nil {
		return err
	}
	target, scoped := fetch.Scope(target, visit.Header)
	visit.URL, visit.Header = target.String(), scoped.Header
	request.Login, err = LoginFor(target)
	return err
}

// Check refuses a view that no window can have.
func (v View) Check() error {
	if min(v.Width, v.Height) < 0 || max(v.Width, v.Height) > MaxPixels {
		return ErrWindowSize
	}
	return nil
}
