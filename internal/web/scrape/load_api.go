package scrape

import (
	"bytes"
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

var (
	// apiViewer matches markup, which a page that only writes about a viewer has escaped.
	apiViewer = plain.Pattern(`<\w+\s[^<>]*\bid=["']?(swagger-ui["'\s>]|redoc)` +
		`|<(redoc|rapi-doc|elements-api)|<script id="api-reference"`)
	inlineDescription = plain.Pattern(`(?:"swaggerDoc"\s*:|"spec"\s*:\s*\{\s*"data"\s*:|\bspec"?\s*[:=]|Redoc\.init\()\s*\{\s*"`)
	descriptionURL    = plain.Pattern(`(?i)(?:\b(config-?url|url|data-source|apiDescriptionUrl|specUrl)["']?\s*[:=]|Redoc\.init\()` +
		`\s*["'\x60]([^"'\x60\s]+)["'\x60]` +
		`|<script[^>]+src=["']([^"']*(?:init|initializer|index)\.js[^"']*)["']`)
)

// maxDescriptionRequests bounds the search for a description.
const maxDescriptionRequests = 5

// findAPI sets d.api if the page is a viewer, and its description can be found.
func (d *document) findAPI() {
	body := d.content.body
	// The pattern is slow, and most pages cannot match it.
	mayBeViewer := d.read.NeedsBrowser || bytes.Contains(body, []byte("swagger-ui")) || bytes.Contains(body, []byte("redoc"))
	wantsPage := d.needsHTML() || d.Links || d.Raw
	if d.Err != nil || d.format != formatHTML || wantsPage || !mayBeViewer || !apiViewer().Match(body) {
		return
	}
	page := d.source(string(d.content.decoded()))
	d.api = apiIn(page)
	waiting := descriptionURLs(page.Text, d.url)
	for i := 0; d.api == nil && i < min(len(waiting), maxDescriptionRequests); i++ {
		source, err := page.Open(waiting[i])
		if err != nil {
			continue
		}
		d.api = apiIn(source)
		if d.api != nil {
			d.notef("Read from the page's OpenAPI description, %s", waiting[i].Redacted())
		}
		waiting = slices.Insert(waiting, i+1, descriptionURLs(source.Text, d.url)...)
	}
}

// apiIn returns the description that a source is, or that is written into it as a page or a script.
func apiIn(source structured.Source) *structured.API {
	// Redoc's own page has megabytes of markup before its state.
	text := source.Text[max(0, strings.Index(source.Text, "__redoc_state =")):]
	root, _ := source.Parse()
	if api := root.API(source); api != nil {
		return api
	}
	for _, at := range inlineDescription().FindAllStringIndex(text, maxDescriptionRequests) {
		var value json.RawMessage
		start := strings.LastIndexByte(text[:at[1]], '{')
		_ = json.NewDecoder(strings.NewReader(text[start:])).Decode(&value) // what is not JSON stays empty
		root, _ := structured.Parse(string(value), structured.JSON)
		if api := root.API(source); api != nil {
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
