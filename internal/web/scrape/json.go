package scrape

import (
	"bytes"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
)

// field is one member of a --json line.
type field struct {
	name  string
	value any
	shown showing
}

type showing int

const (
	byDefault showing = iota
	ifAsked           // for a field that has nothing to say
	always            // so that --fields cannot hide a failure
)

func fieldsOf(page *Page, file string) []field {
	message := ""
	if page.Err != nil {
		message = page.Err.Error()
	}
	when := func(present bool, shown showing) showing {
		if present {
			return shown
		}
		return ifAsked
	}
	return []field{
		{"url", page.URL, byDefault},
		{"final_url", page.FinalURL, byDefault},
		{"status", page.Status, byDefault},
		{"title", page.Title, byDefault},
		{"published", page.Published, byDefault},
		{"markdown", page.Markdown, when(file == "", byDefault)},
		{"rendered", page.Rendered, byDefault},
		{"file", file, when(file != "", byDefault)},
		{"notes", append([]string{}, page.Notes...), when(len(page.Notes) > 0, byDefault)},
		{"next_offset", page.NextOffset, when(page.NextOffset > 0, byDefault)},
		{"error", message, when(message != "", always)},
	}
}

// FieldNames lists the members that a line of JSON can have.
func FieldNames() []string {
	var names []string
	for _, f := range fieldsOf(&Page{}, "") {
		names = append(names, f.name)
	}
	return names
}

// CheckFields returns the names that --fields gave, tidied.
func CheckFields(given []string) ([]string, error) {
	var names []string
	for _, name := range given {
		name = strings.TrimSpace(name)
		if !slices.Contains(FieldNames(), name) {
			return nil, fault.Usage("--fields: there is no field %q. Choose from %s", name, strings.Join(FieldNames(), ", "))
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// JSON is the page as a line, with the chosen fields in the order chosen, or else the default ones.
// If the page was saved in a file, that takes the place of its text.
func (p *Page) JSON(chosen []string, file string) []byte {
	fields := fieldsOf(p, file)
	var line bytes.Buffer
	encoder := plain.JSONEncoder(&line)
	separator := "{"
	write := func(f field) {
		line.WriteString(separator + `"` + f.name + `":`)
		_ = encoder.Encode(f.value) // strings and numbers always encode
		line.Truncate(line.Len() - len("\n"))
		separator = ","
	}
	for _, name := range chosen {
		write(fields[slices.IndexFunc(fields, func(f field) bool { return f.name == name })])
	}
	for _, f := range fields {
		if f.shown == always && !slices.Contains(chosen, f.name) || f.shown == byDefault && len(chosen) == 0 {
			write(f)
		}
	}
	line.WriteString("}\n")
	return line.Bytes()
}
