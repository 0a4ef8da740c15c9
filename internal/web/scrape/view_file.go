package scrape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/text/structured"
)

// showFile shows text, source code or data, which come out as they are unless a part is asked for.
func (v viewer) showFile() error {
	v.verbatim = true
	doc, searches := v.doc, v.options.Outline || v.options.Query != ""
	if first, last, ok := extract.ParseLines(doc.fragment); ok {
		return v.showLines(first, last)
	}
	if syntax, isCertain := doc.content.syntax(); syntax != "" && (searches || doc.fragment != "") && !v.options.Links {
		root, err := structured.Parse(doc.text, syntax)
		switch {
		case err == nil:
			if shown, err := v.showData(root); shown {
				return err
			}
		case isCertain && strings.HasPrefix(doc.fragment, "/"):
			return fmt.Errorf("cannot follow #%s, because this is not valid %s: %w",
				doc.fragment, strings.ToUpper(string(syntax)), err)
		case isCertain:
			v.notef("This is not valid %s, so it is read as text: %v", strings.ToUpper(string(syntax)), err)
		}
	}
	read := doc.asPage(v.options)
	if err := v.showPage(read); err != nil {
		return err
	}
	changesText := searches || v.options.Links || read.FragmentFound || v.options.NoLinks && doc.isMarkdown()
	if !changesText {
		v.Raw, v.IsData, v.extension = doc.content.verbatim(), doc.content.isData(), doc.content.savedExtension()
	}
	return nil
}

func (v viewer) showLines(first, last int) error {
	lines := slices.Collect(strings.Lines(v.doc.text))
	if first > len(lines) {
		return fmt.Errorf("there is no line %d; the last is %d", first, len(lines))
	}
	part := *v.doc
	part.text, part.fragment = strings.Join(lines[first-1:min(last, len(lines))], ""), ""
	v.doc = &part
	if last > len(lines) {
		v.notef("The file ends at line %d", len(lines))
	}
	return v.showPage(part.asPage(v.options))
}

// showData shows a part of JSON or YAML. It reports false if the fragment is of no use, and all of the file is wanted.
func (v viewer) showData(root *structured.Node) (shown bool, err error) {
	fragment, api := v.doc.fragment, root.API(v.doc.source(v.ctx, v.doc.text))
	isPointer := strings.HasPrefix(fragment, "/")
	part := root
	if isPointer {
		part, err = root.At(fragment)
	}
	namesOperation := api != nil && fragment != "" && (err != nil || !isPointer) && api.Part(fragment) != nil
	switch {
	case namesOperation, api != nil && fragment == "":
		v.showAPI(api)
		return true, nil
	case err != nil:
		return true, err
	case fragment != "" && !isPointer:
		return false, nil
	case v.options.Outline:
		v.outline(part.Outline(fragment))
		if v.Markdown == "" {
			v.notef("It has no keys")
		}
	case v.options.Query != "":
		v.showAnswer(part.Query(fragment, v.options.Query, v.options.MaxChars))
	default:
		v.Markdown = part.String()
	}
	return true, nil
}

func (v viewer) showAPI(api *structured.API) {
	v.Title, v.verbatim = api.Title(), false
	if v.doc.fragment != "" && v.doc.fragment != "/" {
		if part := api.Part(v.doc.fragment); part != nil {
			api = part
		} else {
			v.notef("The API has no operation, schema or tag #%s, so all of it is used%s",
				v.doc.fragment, v.hint(". %s lists them", optOutline))
		}
	}
	switch {
	case v.options.Query != "":
		v.showAnswer(api.Query(v.options.Query, v.options.MaxChars))
	case v.options.Outline:
		v.outline(api.Outline())
	default:
		v.Markdown = api.Markdown()
	}
	if unread := api.Unread(); len(unread) > 0 {
		v.notef("Parts of the API are missing, because these were not read: %s", plain.Some(unread, 5))
	}
}

func (v viewer) showAnswer(answer structured.Answer) {
	v.Markdown, v.excerpt = answer.Markdown, answer.Markdown
	if answer.Markdown == "" {
		v.noteNoMatch()
		return
	}
	v.notef("Only the best matches for %q are shown", v.options.Query)
	v.noteNext(answer.Next)
}
