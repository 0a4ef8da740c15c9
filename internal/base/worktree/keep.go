package worktree

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// Keep stores a snapshot in local history, and returns its ID. The caller holds the project's lock.
func (t Tree) Keep(s Snapshot) (string, error) {
	id := s.ID()
	if safefile.Exists(t.kept.Path(id + ".json")) {
		return id, nil
	}
	return id, t.kept.WriteJSON(id+".json", s)
}

// KeepWithCopies is Keep for a snapshot that later work is compared with. It also stores the files that are not committed.
func (t Tree) KeepWithCopies(s Snapshot) (string, error) {
	paths := protect.For(t.kept.Project).Snapshot()
	for name, content := range s.contents {
		entry, differs := s.Files[name]
		// A copy of a secret file would not be hidden as the file is.
		if !differs || safefile.Exists(t.kept.Path(entry.ID)) || paths.Secret(t.Path(name)) {
			continue
		}
		if err := t.kept.Write(entry.ID, content); err != nil {
			return "", err
		}
	}
	return t.Keep(s)
}

// Kept returns a snapshot that was stored, unless history has lost it.
func (t Tree) Kept(id string) (s Snapshot, found bool) {
	err := json.Unmarshal(t.kept.Read(id+".json"), &s)
	return s, err == nil
}

// Prune deletes the snapshots other than those in use, once there are many. The caller holds the project's lock.
func (t Tree) Prune(inUse []string) {
	const many = 500
	entries, _ := os.ReadDir(t.kept.Path(""))
	if len(entries) < many {
		return
	}
	needed := map[string]bool{}
	for _, id := range inUse {
		if needed[id] {
			continue
		}
		needed[id] = true
		s, _ := t.Kept(id)
		for _, entry := range s.Files {
			needed[entry.ID] = true
		}
	}
	for _, entry := range entries {
		if !needed[strings.TrimSuffix(entry.Name(), ".json")] {
			_ = os.Remove(t.kept.Path(entry.Name()))
		}
	}
}
