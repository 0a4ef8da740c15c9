package scrape

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/structured"
)

// Swagger UI, Redoc and their like draw an OpenAPI description, and fold most
// of it away. The description itself is in the page, or is named by the page,
// by a start-up script or by a configuration that one of those names.

// apiViewerMarks are markup, so a page that only writes about a viewer has them escaped.
var apiViewerMarks = []string{
	`id="swagger-ui"`, `id='swagger-ui'`, `id=swagger-ui`, "<redoc", `id="redoc`, `id='redoc`,
	"<rapi-doc", `<script id="api-reference"`, "<elements-api",
}

var (
	inlineDescription = lazyRegexp(`(?:"swaggerDoc"\s*:|"spec"\s*:\s*\{\s*"data"\s*:|\bspec"?\s*[:=]|Redoc\.init\()\s*\{\s*"`)
	descriptionURL    = lazyRegexp(`(?i)(?:\b(config-?url|url|data-source|apiDescriptionUrl|specUrl)["']?\s*[:=]|Redoc\.init\()` +
		`\s*["'\x60]([^"'\x60\s]+)["'\x60]` +
		`|<script[^>]+src=["']([^"']*(?:init|initializer|index)\.js[^"']*)["']`)
)

// maxDescriptionRequests bounds the search for a description.
const maxDescriptionRequests = 5

// showsAPI reports whether a page is a viewer whose description should be read in its place.
func (d *document) showsAPI() bool {
	if d.html == nil || d.visit.needsHTML() || d.visit.Links || d.visit.Raw {
		return false
	}
	body := d.content.body
	isViewer := func(mark string) bool {
		at := bytes.Index(body, []byte(mark))
		return at >= 0 && !bytes.Contains(body[max(0, at-20):at], []byte("&lt;"))
	}
	// Every mark has one of these, and most pages have none.
	mayBeViewer := bytes.Contains(body, []byte("swagger-ui")) || bytes.Contains(body, []byte("redoc")) || d.html.NeedsBrowser
	return mayBeViewer && slices.ContainsFunc(apiViewerMarks, isViewer)
}

// findAPI sets d.api if the page is a viewer, and its description can be found.
func (d *document) findAPI(ctx context.Context) {
	if !d.showsAPI() {
		return
	}
	page := d.source(ctx, string(d.content.decoded()))
	d.api = inlineAPI(page)
	waiting := descriptionURLs(page.Text, page.URL)
	for i := 0; d.api == nil && i < min(len(waiting), maxDescriptionRequests); i++ {
		source, err := page.Open(waiting[i])
		if err != nil {
			continue
		}
		d.api = parseAPI(source)
		if d.api == nil {
			d.api = inlineAPI(source)
		}
		if d.api != nil {
			d.notes = append(d.notes, "Read from the page's OpenAPI description, "+waiting[i].Redacted())
		}
		waiting = slices.Insert(waiting, i+1, descriptionURLs(source.Text, page.URL)...)
	}
}

func parseAPI(source structured.Source) *structured.API {
	root, err := source.Parse()
	if err != nil {
		return nil
	}
	return root.API(source)
}

// inlineAPI finds a description that is written into a page or a script.
func inlineAPI(source structured.Source) *structured.API {
	// Redoc's own page has megabytes of markup before its state.
	text := source.Text[max(0, strings.Index(source.Text, "__redoc_state =")):]
	if !plain.ContainsAny(text, `"openapi"`, `"swagger"`) {
		return nil
	}
	for _, at := range inlineDescription().FindAllStringIndex(text, maxDescriptionRequests) {
		var value json.RawMessage
		start := strings.LastIndexByte(text[:at[1]], '{')
		_ = json.NewDecoder(strings.NewReader(text[start:])).Decode(&value) // what is not JSON stays empty
		source.Text = string(value)
		if api := parseAPI(source); api != nil {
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
