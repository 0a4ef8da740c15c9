package convert

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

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
	base64Data = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`;base64,[A-Za-z0-9+/=\n]{40,}`) })
	// A progress bar draws over its line many times.
	terminalCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|(?m)^.*\r`) })
)

func fromNotebook(data []byte) (Document, error) {
	var book notebook
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &book); err != nil {
		return Document{}, err
	}
	if book.Cells == nil {
		return Document{}, errors.New("it has no cells in the format of Jupyter 4; upgrade it with `jupyter nbconvert --to notebook`")
	}
	language := strings.Trim(plain.OneLine(cmp.Or(book.Metadata.Language.Name, book.Metadata.Kernel.Language)), "`")
	var blocks []string
	for _, cell := range book.Cells {
		source := strings.TrimRight(string(cell.Source), " \r\n")
		switch {
		case source == "":
		case cell.Kind == "markdown":
			blocks = append(blocks, withoutBase64(source))
		case cell.Kind == "code":
			blocks = append(blocks, plain.Fenced(source, strings.ToLower(language)))
		default:
			blocks = append(blocks, plain.Fenced(source, ""))
		}
		for _, out := range cell.Outputs {
			if block := out.markdown(); block != "" {
				blocks = append(blocks, withoutBase64(block))
			}
		}
	}
	return Document{Title: book.Metadata.Title, Markdown: strings.Join(blocks, "\n\n")}, nil
}

func withoutBase64(text string) string {
	if !strings.Contains(text, ";base64,") {
		return text
	}
	return base64Data().ReplaceAllString(text, ",…")
}

// markdown gives the most readable of an output's forms.
func (o output) markdown() string {
	form := func(mediaType string) string {
		var text multiline
		_ = json.Unmarshal(o.Data[mediaType], &text) // a form that is missing or is not text stays empty
		return strings.TrimSpace(string(text))
	}
	if markdown := cmp.Or(form("text/markdown"), form("text/latex")); markdown != "" {
		return markdown
	}
	if html := form("text/html"); html != "" {
		if markdown, err := markdownOf(html); err == nil && markdown != "" {
			return markdown
		}
	}
	mediaTypes := slices.Sorted(maps.Keys(o.Data))
	for _, mediaType := range mediaTypes {
		if strings.HasPrefix(mediaType, "image/") {
			return named("Output", "a picture ("+mediaType+")")
		}
	}
	text := o.Text
	if o.Error != "" {
		text = multiline(cmp.Or(strings.Join(o.Traceback, "\n"), o.Error+": "+o.Message))
	} else if text == "" && json.Unmarshal(o.Data["text/plain"], &text) != nil {
		text = multiline(o.Data["application/json"])
	}
	printed := strings.TrimRight(strings.ReplaceAll(string(text), "\r\n", "\n"), " \r\n")
	if strings.ContainsAny(printed, "\x1b\r") {
		printed = terminalCodes().ReplaceAllString(printed, "")
	}
	if printed == "" && len(o.Data) > 0 && o.Data["text/plain"] == nil {
		return named("Output", strings.Join(mediaTypes, ", "))
	}
	if printed == "" {
		return ""
	}
	return plain.Fenced(printed, "output")
}
