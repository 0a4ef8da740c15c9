package hook

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/devinify/devinify/internal/memory/gate"
)

// editsIn returns the text that an edit tool writes. A list's item takes the path from around it.
func editsIn(args loose, path string) (edits []gate.Edit) {
	edit := gate.Edit{
		Path: cmp.Or(pathIn(args), path),
		Old:  args.get("old_string", "oldString", "old_str", "old_text").text(),
		New:  args.get("new_string", "newString", "new_str", "new_text", "content", "contents", "file_text").text(),
	}
	edit.Whole = edit.Old == ""
	if edit.Path != "" && edit.New != "" {
		edits = append(edits, edit)
	}
	for _, item := range args.items("edits", "replacements") {
		edits = append(edits, editsIn(item, edit.Path)...)
	}
	return edits
}

// These are compiled only for a patch, since every hook would pay for it.
const (
	patchCommand = `(?m)(?:cd\s+["']?([^&"']+?)["']?\s*&&|^|&&|;|')\s*apply_?patch\s`
	patchHeader  = `^\s*\*\*\* ((?:Add|Update|Delete) File|Move to): (.+)`
)

// readShellPatch is for Codex, which applies a patch that its shell tool is sent as `[cd DIR &&] apply_patch`.
func readShellPatch(command string) (files []string, edits []gate.Edit) {
	if !strings.Contains(command, "patch") {
		return nil, nil
	}
	match := regexp.MustCompile(patchCommand).FindStringSubmatch(command)
	if match == nil {
		return nil, nil
	}
	return readPatch(command, match[1])
}

// readPatch returns the files that a patch in apply_patch's format changes, and the lines that it adds to them.
// The patch names them from dir.
func readPatch(patch, dir string) (files []string, edits []gate.Edit) {
	var removed strings.Builder
	added := map[string]*strings.Builder{}
	isNew := map[string]bool{}
	file, headers := "", regexp.MustCompile(patchHeader)
	for line := range strings.Lines(patch) {
		header := headers.FindStringSubmatch(line)
		switch {
		case header != nil:
			if file = strings.TrimSpace(header[2]); !filepath.IsAbs(file) {
				file = filepath.Join(dir, file)
			}
			if added[file] == nil {
				files = append(files, file)
				added[file] = &strings.Builder{}
			}
			isNew[file] = header[1] == "Add File"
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
