package scaffold

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory/document"
)

const (
	receiptFile    = config.HistoryDir + "/receipt.json"
	receiptVersion = 1
)

// receipt records, in one checkout, how to undo init exactly. Our blocks and entries can be
// found without it; what it adds is what no file shows, such as that an empty "hooks" object
// or an empty folder was there before. It holds only while every file is as init left it.
type receipt struct {
	Version int                     `json:"version"`
	Files   map[string]receiptEntry `json:"files"`
	Folders []string                `json:"folders"` // those that init made

	// Snapshots counts the versions in history after init, or is -1 if some are not init's own.
	Snapshots int `json:"snapshots"`
}

type receiptEntry struct {
	Sum     string `json:"sum"` // of the file as init left it
	Existed bool   `json:"existed"`
	Undo    []undo `json:"undo,omitempty"` // edits, not a copy: a host's settings can hold keys
}

type undo struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  []byte `json:"text,omitempty"`
}

func (c content) sum() string {
	if !c.exists {
		return "absent"
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(c.text)))
}

// readReceipt returns one with no files if there is none that this version can use.
func readReceipt(root string) *receipt {
	var r receipt
	data, _ := safefile.ReadSmall(filepath.Join(root, receiptFile), maxFileBytes)
	if json.Unmarshal(data, &r) != nil || r.Version != receiptVersion {
		return &receipt{}
	}
	return &r
}

// originals returns the files as they were before init, or nil unless all are still as init left them.
func (r *receipt) originals(d *draft) map[string]content {
	if r.Files == nil {
		return nil
	}
	originals := map[string]content{}
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		entry := r.Files[name]
		var edits []udiff.Edit
		for _, u := range entry.Undo {
			edits = append(edits, udiff.Edit{Start: u.Start, End: u.End, New: string(u.Text)})
		}
		f, unread := d.open(name)
		text, err := udiff.Apply(f.before.text, edits)
		if unread != nil || err != nil || entry.Sum != f.before.sum() || d.servesOthers(name) {
			return nil
		}
		originals[name] = content{text, entry.Existed}
	}
	return originals
}

// updateReceipt adds this run of init. Ahead of it, history had that many snapshots.
func (d *draft) updateReceipt(snapshots int) error {
	path, r := filepath.Join(d.root, receiptFile), readReceipt(d.root)
	originals := r.originals(d)
	switch {
	case !slices.ContainsFunc(d.files, heldBlock):
		r, originals = &receipt{Version: receiptVersion, Files: map[string]receiptEntry{}}, nil
	case originals == nil:
		return os.RemoveAll(path)
	}
	if snapshots == r.Snapshots {
		r.Snapshots = countSnapshots(d.root)
	} else {
		r.Snapshots = -1
	}
	r.Folders = append(r.Folders, d.newFolders...)

	for _, f := range d.changes {
		original, known := originals[f.realName]
		if !known {
			original = f.before
		}
		entry := receiptEntry{Sum: f.sum(), Existed: original.exists}
		for _, edit := range udiff.Lines(f.text, original.text) {
			entry.Undo = append(entry.Undo, undo{edit.Start, edit.End, []byte(edit.New)})
		}
		r.Files[f.realName] = entry
	}
	data, _ := json.Marshal(r)
	return safefile.Write(path, data, 0o600)
}

func heldBlock(f *file) bool { return !document.Parse([]byte(f.before.text)).Block.Empty() }

func countSnapshots(root string) int {
	versions, _ := fs.Glob(os.DirFS(root), config.HistoryDir+"/*/*.md")
	return len(versions)
}
