package run

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// inProject turns a name from the project's root into one from the worktree's top.
func (r *runner) inProject(name string) string {
	return r.unfiltered.Name(filepath.Join(r.project.Root, name))
}

func (r *runner) atTopAndInProject(name string) []string {
	return slices.Compact([]string{path.Clean(name), r.inProject(name)})
}

// lend changes a file for as long as an agent works. The record gets it first, so that a kill loses nothing.
func (r *runner) lend(name string, change func(content []byte) ([]byte, error)) error {
	content, err := r.files.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, isLent := r.Lent[name]; !isLent {
		r.Lent[name] = content
	}
	changed, err := change(content)
	if err := cmp.Or(err, r.save()); err != nil {
		return err
	}
	return r.put(name, changed)
}

// restore undoes every lend. A plan file that is also a rules file keeps the agent's other changes, such as a new lesson.
func (r *runner) restore(planFile string, isAgents func(document.Plan) bool) error {
	for name, content := range r.Lent {
		if now, _ := r.files.ReadFile(name); name == r.inProject(planFile) && memory.Parse(planFile, nil).Kind != document.PlansOnly {
			content = withoutPlans(memory.Parse(planFile, now), memory.Parse(planFile, content), isAgents)
		}
		if err := r.put(name, content); err != nil {
			return err
		}
	}
	r.Lent = nil
	return r.save()
}

// withoutPlans returns a file without the unwanted plans, or as it was if nothing else has changed.
func withoutPlans(doc, original *document.Document, unwanted func(document.Plan) bool) []byte {
	for {
		plans := doc.Plans()
		at := slices.IndexFunc(plans, unwanted)
		if at < 0 {
			break
		}
		var err error
		if doc, err = plans[at].Remove(); err != nil {
			return original.Bytes()
		}
	}
	if document.WordsOf(doc.Text) == document.WordsOf(original.Text) {
		return original.Bytes()
	}
	return doc.Bytes()
}

// put writes a file, or removes it if content is nil.
func (r *runner) put(name string, content []byte) error {
	if content == nil {
		return r.files.RemoveAll(name)
	}
	if err := r.files.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return r.files.WriteFile(name, content, 0o666)
}
