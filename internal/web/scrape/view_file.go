package scrape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/text/structured"
)

// showFile shows text, source code or data, which come out as they are unless a part is asked for.
func (d *document) showFile() error {
	d.verbatim = true
	searches := d.Outline || d.Query != ""
	if first, last, ok := dom.ParseLines(d.fragment); ok {
		return d.showLines(first, last)
	}
	if syntax, isCertain := d.content.syntax(); syntax != "" && (searches || d.fragment != "") && !d.Links {
		root, err := structured.Parse(d.read.Markdown, syntax)
		d.api = root.API(d.source(d.read.Markdown))
		isPointer := strings.HasPrefix(d.fragment, "/")
		switch name := strings.ToUpper(string(syntax)); {
		case err == nil && (isPointer || d.fragment == "" || d.api != nil):
			return d.showData(root)
		case err == nil || !isCertain:
		case isPointer:
			return fmt.Errorf("cannot follow #%s, because this is not valid %s: %w", d.fragment, name, err)
		default:
			d.notef("This is not valid %s, so it is read as text: %v", name, err)
		}
	}
	err := d.showPage()
	if !searches && !d.Links && !d.read.FragmentFound {
		d.Bytes, d.IsData, d.extension = d.content.verbatim(), d.content.isData(), d.content.savedExtension()
	}
	return err
}

func (d *document) showLines(first, last int) error {
	lines := slices.Collect(strings.Lines(d.read.Markdown))
	if first > len(lines) {
		return fmt.Errorf("there is no line %d; the last is %d", first, len(lines))
	}
	if last > len(lines) {
		d.notef("The file ends at line %d", len(lines))
	}
	d.read.Markdown, d.fragment = strings.Join(lines[first-1:min(last, len(lines))], ""), ""
	return d.showPage()
}

// showData shows a part of JSON or YAML. In an API, a fragment is a pointer only if it leads somewhere as one.
func (d *document) showData(root *structured.Node) error {
	part, err := root.At(d.fragment)
	switch {
	case d.api != nil && (!strings.HasPrefix(d.fragment, "/") || err != nil && d.api.Part(d.fragment) != nil):
		d.showAPI()
	case err != nil:
		return err
	case d.Outline:
		d.outline(part.Outline(d.fragment))
	case d.Query != "":
		d.showAnswer(part.Query(d.fragment, d.Query, d.MaxChars))
	default:
		d.Markdown = part.String()
	}
	return nil
}

func (d *document) showAPI() {
	d.Title, d.verbatim = d.api.Title(), false
	api := d.api
	if d.fragment != "" && d.fragment != "/" {
		api = cmp.Or(api.Part(d.fragment), api)
		if api == d.api {
			d.notef("The API has no operation, schema or tag #%s, so all of it is used%s",
				d.fragment, d.hint(". %s lists them", optOutline))
		}
	}
	switch {
	case d.Query != "":
		d.showAnswer(api.Query(d.Query, d.MaxChars))
	case d.Outline:
		d.outline(api.Outline())
	default:
		d.Markdown = api.Markdown()
	}
	if unread := api.Unread(); len(unread) > 0 {
		d.notef("Parts of the API are missing, because these were not read: %s", plain.Some(unread, 5))
	}
}
