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
	name      string
	value     any
	byDefault bool
}

func fieldsOf(page *Page, file string) []field {
	message := ""
	if page.Err != nil {
		message = page.Err.Error()
	}
	return []field{
		{"url", page.URL, true},
		{"final_url", page.FinalURL, true},
		{"status", page.Status, true},
		{"title", page.Title, true},
		{"published", page.Published, true},
		{"markdown", page.Markdown, file == ""},
		{"rendered", page.Rendered, true},
		{"file", file, file != ""},
		{"notes", append([]string{}, page.Notes...), len(page.Notes) > 0},
		{"next_offset", page.NextOffset, page.NextOffset > 0},
		{"error", message, message != ""},
	}
}

// FieldNames lists the members that a line of JSON can have.
func FieldNames() (names []string) {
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
		// No choice of fields hides a failure.
		if f.byDefault && (len(chosen) == 0 || f.name == "error" && !slices.Contains(chosen, f.name)) {
			write(f)
		}
	}
	line.WriteString("}\n")
	return line.Bytes()
}
