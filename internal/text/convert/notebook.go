package convert

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// notebook is nbformat 4.
type notebook struct {
	Cells []struct {
		Kind    string    `json:"cell_type"`
		Source  multiline `json:"source"`
		Outputs []output  `json:"outputs"`
	} `json:"cells"`
	Metadata struct {
		Title    string                    `json:"title"`
		Language struct{ Name string }     `json:"language_info"`
		Kernel   struct{ Language string } `json:"kernelspec"`
	} `json:"metadata"`
}

type output struct {
	Text      multiline                  `json:"text"`
	Data      map[string]json.RawMessage `json:"data"` // by media type
	Error     string                     `json:"ename"`
	Message   string                     `json:"evalue"`
	Traceback []string                   `json:"traceback"`
}

// multiline is text that is stored as one string or as a list of lines.
type multiline string

func (m *multiline) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*string)(m))
	}
	var lines []string
	err := json.Unmarshal(data, &lines)
	*m = multiline(strings.Join(lines, ""))
	return err
}

func isNotebook(opening []byte) bool {
	return bytes.Contains(opening, []byte(`"cells": [`)) && bytes.Contains(opening, []byte(`"cell_type": "`))
}

var (
	base64Data = plain.Pattern(`;base64,[A-Za-z0-9+/=\n]{40,}`)
	// A progress bar draws over its line many times.
	overdrawn = plain.Pattern(`(?m)^.*\r`)
)

func fromNotebook(data []byte) (Document, error) {
	var book notebook
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &book); err != nil {
		return Document{}, err
	}
	if book.Cells == nil {
		return Document{}, errors.New("it has no cells in the format of Jupyter 4; " +
			"upgrade it with `jupyter nbconvert --to notebook`")
	}
	language := strings.Trim(plain.OneLine(cmp.Or(book.Metadata.Language.Name, book.Metadata.Kernel.Language)), "`")
	var blocks []string
	for _, cell := range book.Cells {
		source := strings.TrimRight(string(cell.Source), " \r\n")
		if source != "" && cell.Kind != "markdown" {
			source = plain.Fenced(source, mark(cell.Kind == "code", strings.ToLower(language)))
		} else {
			source = withoutBase64(source)
		}
		blocks = append(blocks, source)
		for _, out := range cell.Outputs {
			blocks = append(blocks, withoutBase64(out.markdown()))
		}
	}
	return Document{Title: book.Metadata.Title, Markdown: joinBlocks(blocks)}, nil
}

func withoutBase64(text string) string { return base64Data().ReplaceAllString(text, ",…") }

// markdown gives the most readable of an output's forms.
func (o output) markdown() string {
	form := func(mediaType string) string {
		var text multiline
		_ = json.Unmarshal(o.Data[mediaType], &text) // a form that is missing or is not text stays empty
		return strings.TrimRight(string(text), " \n")
	}
	table, _ := markdownOf(form("text/html")) // there are other forms
	if markdown := cmp.Or(form("text/markdown"), form("text/latex"), table); markdown != "" {
		return markdown
	}
	mediaTypes := strings.Join(slices.Sorted(maps.Keys(o.Data)), ", ")
	printed := cmp.Or(string(o.Text), strings.Join(o.Traceback, "\n"), mark(o.Error != "", o.Error+": "+o.Message),
		form("text/plain"), string(o.Data["application/json"]))
	printed = strings.ReplaceAll(plain.WithoutTerminalCodes(printed), "\r\n", "\n")
	printed = overdrawn().ReplaceAllString(strings.TrimRight(printed, " \r\n"), "")
	if printed == "" || strings.Contains(mediaTypes, "image/") {
		return mark(mediaTypes != "", named("Output", mediaTypes))
	}
	return plain.Fenced(printed, "output")
}
