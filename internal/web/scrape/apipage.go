package scrape

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/text/structured"
	"github.com/devinify/devinify/internal/web/fetch"
)

// Swagger UI, Redoc and their like draw an OpenAPI description, and fold most
// of it away. The description itself is in the page, or is named by the page,
// by a start-up script or by a configuration that one of those names.

// apiViewerMarks are markup, so a page that only writes about a viewer has them escaped.
var apiViewerMarks = []string{`id="swagger-ui"`, `id='swagger-ui'`, `id=swagger-ui`, "<redoc", `id="redoc`, `id='redoc`, "<rapi-doc", `<script id="api-reference"`, "<elements-api"}

var (
	inlineDescription = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:"swaggerDoc"\s*:|"spec"\s*:\s*\{\s*"data"\s*:|\bspec"?\s*[:=]|Redoc\.init\()\s*\{\s*"`)
	})
	descriptionURL = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:\b(config-?url|url|data-source|apiDescriptionUrl|specUrl)["']?\s*[:=]|Redoc\.init\()\s*["'\x60]([^"'\x60\s]+)["'\x60]` +
			`|<script[^>]+src=["']([^"']*(?:init|initializer|index)\.js[^"']*)["']`)
	})
)

// maxDescriptionRequests bounds the search for a description.
const maxDescriptionRequests = 5

// showsAPI reports whether a page is a viewer whose description should be read in its place.
func (v visit) showsAPI(doc *document) bool {
	wantsPageItself := v.needsHTML() || v.Links || v.Raw
	if doc == nil || doc.html == nil || wantsPageItself {
		return false
	}
	body := doc.content.body
	isViewer := func(mark string) bool {
		at := bytes.Index(body, []byte(mark))
		return at >= 0 && !bytes.Contains(body[max(0, at-20):at], []byte("&lt;"))
	}
	// Every mark has one of these, and most pages have none.
	mayBeViewer := bytes.Contains(body, []byte("swagger-ui")) || bytes.Contains(body, []byte("redoc")) || doc.html.NeedsBrowser
	return mayBeViewer && slices.ContainsFunc(apiViewerMarks, isViewer)
}

// findAPI sets doc.api if the viewer's description can be found.
func (s *Scraper) findAPI(ctx context.Context, v visit, doc *document) {
	text := string(doc.content.decoded())
	doc.api = inlineAPI(text)
	if doc.api != nil || doc.url == nil {
		return
	}
	waiting := descriptionURLs(text, doc.url)
	v.reach, v.Render, v.redirect = doc.reach, RenderNever, nil
	for range maxDescriptionRequests {
		if len(waiting) == 0 {
			return
		}
		v.url, waiting = waiting[0], waiting[1:]
		text, err := s.textAt(ctx, v, doc.url)
		if err != nil {
			continue
		}
		doc.api = parseAPI(text)
		if doc.api == nil {
			doc.api = inlineAPI(text)
		}
		if doc.api != nil {
			doc.notes = append(doc.notes, "Read from the page's OpenAPI description, "+v.url.Redacted())
			return
		}
		waiting = append(descriptionURLs(text, doc.url), waiting...)
	}
}

// textAt loads what a page names. Only a page that is itself a file may name a file.
func (s *Scraper) textAt(ctx context.Context, v visit, page *url.URL) (string, error) {
	if v.url.Scheme == "file" && page.Scheme == "file" {
		_, body, err := s.readFile(fetch.PathOf(v.url))
		return string(body), err
	}
	response, err := s.get(ctx, v)
	if err != nil {
		return "", err
	}
	return string(contentOf(response).decoded()), response.Err()
}

func parseAPI(text string) *structured.API {
	syntax := structured.YAML
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		syntax = structured.JSON
	}
	root, err := structured.Parse(text, syntax)
	if err != nil {
		return nil
	}
	return root.API()
}

func inlineAPI(text string) *structured.API {
	if !strings.Contains(text, `"openapi"`) && !strings.Contains(text, `"swagger"`) {
		return nil
	}
	// Redoc's own page has megabytes of markup before its state.
	text = text[max(0, strings.Index(text, "__redoc_state =")):]
	for _, at := range inlineDescription().FindAllStringIndex(text, maxDescriptionRequests) {
		var value json.RawMessage
		if json.NewDecoder(strings.NewReader(text[strings.LastIndexByte(text[:at[1]], '{'):])).Decode(&value) != nil {
			continue
		}
		if api := parseAPI(string(value)); api != nil {
			return api
		}
	}
	return nil
}

// descriptionURLs lists what may be, or may name, the description. Those on the page's own server
// come first, since a start-up script often keeps its sample's URL beside the real one.
func descriptionURLs(text string, page *url.URL) []*url.URL {
	const maxText = 200 << 10 // a viewer's own code names no description
	var own, other []*url.URL
	for _, match := range descriptionURL().FindAllStringSubmatch(text[:min(len(text), maxText)], maxDescriptionRequests) {
		found, err := page.Parse(html.UnescapeString(strings.ReplaceAll(match[2]+match[3], `\/`, "/")))
		switch {
		case err != nil:
		case found.Host == page.Host:
			own = append(own, found)
		case match[3] == "" && !strings.Contains(strings.ToLower(text), "configurl"):
			other = append(other, found)
		}
	}
	if given, err := page.Parse(page.Query().Get("url")); err == nil && page.Query().Has("url") {
		own = slices.Insert(own, 0, given)
	}
	return append(own, other...)
}
