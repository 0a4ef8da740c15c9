package scrape

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
)

// Fields are the members that a line of JSON can have, in their usual order.
const Fields = "url, final_url, status, title, published, markdown, rendered, file, notes, next_offset, error"

// CheckFields returns the names that --fields gave, tidied.
func CheckFields(given []string) (names []string, err error) {
	for _, name := range given {
		name = strings.TrimSpace(name)
		if !plain.IsOneOf(name+",", Fields+",") {
			return nil, fault.Usage("--fields: there is no field %q. Choose from %s", name, Fields)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// JSON is the page as a line, with the chosen fields in the order chosen, or else those that apply.
// If the page was saved in a file, that takes the place of its text. No choice of fields hides a failure.
func (p *Page) JSON(chosen []string, file string) []byte {
	values := map[string]any{
		"url": p.URL, "final_url": p.FinalURL, "status": p.Status, "title": p.Title, "published": p.Published,
		"markdown": p.Markdown, "rendered": p.Rendered, "file": file, "notes": append([]string{}, p.Notes...),
		"next_offset": p.NextOffset, "error": "",
	}
	if len(chosen) == 0 {
		isLeftOut := map[string]bool{
			"markdown": file != "", "file": file == "", "notes": p.Notes == nil, "next_offset": p.NextOffset == 0, "error": true,
		}
		chosen = slices.DeleteFunc(strings.Split(Fields, ", "), func(name string) bool { return isLeftOut[name] })
	}
	if p.Err != nil {
		values["error"] = p.Err.Error()
		if !slices.Contains(chosen, "error") {
			chosen = append(slices.Clip(chosen), "error")
		}
	}
	var line bytes.Buffer
	separator := "{"
	for _, name := range chosen {
		fmt.Fprintf(&line, "%s%q:", separator, name)
		_ = plain.JSONEncoder(&line).Encode(values[name]) // strings and numbers always encode
		line.Truncate(line.Len() - len("\n"))
		separator = ","
	}
	return append(line.Bytes(), "}\n"...)
}
