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
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory/document"
)

const (
	receiptFile    = config.HistoryDir + "/receipt.json"
	receiptVersion = 1
)

// receipt records, in one checkout, how to undo init exactly. Our blocks and
// entries can be found without it; what it adds is what no file shows, such as
// that an empty "hooks" object or an empty folder was there before.
type receipt struct {
	Version int                     `json:"version"`
	Files   map[string]receiptEntry `json:"files"`
	Folders []string                `json:"folders"` // those that init made

	// Snapshots counts the versions in history after init, or is -1 if some are not init's own.
	Snapshots int `json:"snapshots"`
}

type receiptEntry struct {
	Sum     string `json:"sum"` // of the file as init left it; empty once the user has changed it
	Existed bool   `json:"existed"`
	Undo    []undo `json:"undo,omitempty"`  // edits, not a copy: a host's settings can hold keys
	Moved   bool   `json:"moved,omitempty"` // a section moved in or out: such files are undone all or none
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

// original gives the file as it was before init, if now is still what init left.
func (e receiptEntry) original(now content) (content, bool) {
	var edits []udiff.Edit
	for _, u := range e.Undo {
		edits = append(edits, udiff.Edit{Start: u.Start, End: u.End, New: string(u.Text)})
	}
	text, err := udiff.Apply(now.text, edits)
	return content{text, e.Existed}, err == nil && e.Sum == now.sum()
}

// updateReceipt adds this run of init. Ahead of it, history had that many snapshots.
func (d *draft) updateReceipt(snapshots int) {
	r := readReceipt(d.root)
	first := !slices.ContainsFunc(d.files, heldBlock)
	if first {
		r = &receipt{Version: receiptVersion, Files: map[string]receiptEntry{}}
	} else if r.Files == nil {
		return
	}
	if snapshots == r.Snapshots {
		r.Snapshots = countSnapshots(d.root)
	} else {
		r.Snapshots = -1
	}
	r.Folders = append(r.Folders, d.newFolders...)

	for _, f := range d.files {
		// If a teammate's init got to a file before ours, what it replaced is unknown.
		original, intact := f.before, (first || !heldOurs(f)) && !d.servesOthers(f.realName)
		old, known := r.Files[f.realName]
		if known {
			original, intact = old.original(f.before)
		} else if !f.before.exists && !f.exists || !intact && !f.moved {
			continue
		}
		entry := receiptEntry{Existed: original.exists, Moved: old.Moved || f.moved}
		if intact {
			entry.Sum = f.sum()
			for _, edit := range udiff.Lines(f.text, original.text) {
				entry.Undo = append(entry.Undo, undo{edit.Start, edit.End, []byte(edit.New)})
			}
		}
		r.Files[f.realName] = entry
	}
	data, _ := json.Marshal(r)
	if err := safefile.Write(filepath.Join(d.root, receiptFile), data, 0o600); err != nil {
		d.notef("`devinify uninstall` will work, but perhaps not byte for byte: %v", err)
	}
}

func heldOurs(f *file) bool {
	return heldBlock(f) || !markdownName(f.name) && strings.Contains(f.before.text, "devinify")
}

func heldBlock(f *file) bool { return !document.Parse([]byte(f.before.text)).Block.Empty() }

// restore gives back the files that are as init left them, and reports whether all were.
// An MCP server that other projects have come to need stays.
func (r *receipt) restore(d *draft) (all bool) {
	originals, movedIntact := map[string]content{}, true
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		entry := r.Files[name]
		f, err := d.open(name)
		if original, intact := entry.original(f.before); intact && err == nil {
			originals[name] = original
		} else if entry.Moved {
			movedIntact = false
		}
	}
	for name, original := range originals {
		if f := d.names[name]; (movedIntact || !r.Files[name].Moved) && !d.servesOthers(name) {
			f.content, f.restored = original, true
		}
	}
	return r.Files != nil && len(originals) == len(r.Files)
}

func countSnapshots(root string) int {
	versions, _ := fs.Glob(os.DirFS(root), config.HistoryDir+"/*/*.md")
	return len(versions)
}
