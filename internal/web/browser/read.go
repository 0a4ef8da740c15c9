package browser

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/text/extract"
)

// markdown words a lasting page for Read. An app has no "main content" to pick out, so all of it is kept.
func markdown(page Page) (string, error) {
	if page.ContentType != "text/html" {
		return cmp.Or(page.HTML, "(The page is "+page.ContentType+", and has no text to read.)"), nil
	}
	target, _ := url.Parse(page.URL)
	read, err := extract.HTML([]byte(page.HTML), extract.Options{Base: target, Full: true})
	if err != nil {
		return "", err
	}
	heading := strings.TrimSpace(read.Title + " <" + page.URL + ">")
	return heading + "\n\n" + cmp.Or(read.Markdown, "(The page shows no text.)"), nil
}

// robotCheck is a refusal if the page is a check that only a person can pass.
// A sign-in form is none: looking at one and filling it in are ordinary work.
func robotCheck(page Page) error {
	target, err := url.Parse(page.URL)
	if err != nil || page.HTML == "" {
		return nil
	}
	read, err := extract.HTML([]byte(page.HTML), extract.Options{Base: target})
	if err != nil || read.Wall == extract.NoWall || read.Wall == extract.SignIn {
		return nil
	}
	return WithLoginAdvice(fault.Refused("the site shows %s in place of the page", read.Wall), target)
}
