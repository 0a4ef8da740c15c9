package hook

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/memory/gate"
)

// editArgs are the hosts' names for the text that an edit tool replaces and writes.
type editArgs struct {
	Content  string `json:"content"`
	Contents string `json:"contents"`
	FileText string `json:"file_text"`

	OldString string `json:"old_string"`
	OldCamel  string `json:"oldString"`
	OldStr    string `json:"old_str"`
	OldText   string `json:"old_text"`

	NewString string `json:"new_string"`
	NewCamel  string `json:"newString"`
	NewStr    string `json:"new_str"`
	NewText   string `json:"new_text"`
}

// edits returns the text that the arguments write. Those of a list's item take the path from around it.
func (a toolArgs) edits(path string) []gate.Edit {
	edit := gate.Edit{
		Path: cmp.Or(a.path(), path),
		Old:  cmp.Or(a.OldString, a.OldCamel, a.OldStr, a.OldText),
		New:  cmp.Or(a.NewString, a.NewCamel, a.NewStr, a.NewText, a.Content, a.Contents, a.FileText),
	}
	edit.Whole = edit.Old == ""
	var edits []gate.Edit
	if edit.Path != "" && edit.New != "" {
		edits = append(edits, edit)
	}
	for _, item := range slices.Concat(a.Edits, a.Replacements) {
		edits = append(edits, item.edits(edit.Path)...)
	}
	return edits
}

// Codex applies a patch that is sent to its shell tool as a call of apply_patch.
var (
	patchCommand = regexp.MustCompile(`(?m)(^|&&|;|')\s*apply_?patch\s`)
	patchHeader  = regexp.MustCompile(`^\s*\*\*\* ((?:Add|Update|Delete) File|Move to): (.+)`)
)

// readPatch returns the files that a patch in apply_patch's format changes, and the lines that it adds to them.
func readPatch(patch string) (files []string, edits []gate.Edit) {
	var removed strings.Builder
	added := map[string]*strings.Builder{}
	isNew := map[string]bool{}
	file := ""
	for line := range strings.Lines(patch) {
		header := patchHeader.FindStringSubmatch(line)
		switch {
		case header != nil:
			file = strings.TrimSpace(header[2])
			if added[file] == nil {
				files = append(files, file)
			}
			added[file], isNew[file] = &strings.Builder{}, header[1] == "Add File"
		case file != "" && line[0] == '+':
			added[file].WriteString(line[1:])
		case line[0] == '-':
			removed.WriteString(line[1:])
		}
	}
	for _, file := range files {
		if added[file].Len() > 0 {
			// A line that the patch takes out of any file was moved.
			edits = append(edits, gate.Edit{Path: file, Old: removed.String(), New: added[file].String(), Whole: isNew[file]})
		}
	}
	return files, edits
}
