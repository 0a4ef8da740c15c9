package scaffold

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"

	"github.com/devinify/devinify/internal/base/host"
)

// skillPrefix begins the name of each skill of ours.
const skillPrefix = "devinify-"

// Skill is an Agent Skill. Some hosts show a model only its name, so that says when to use it.
type Skill struct{ Name, Description, Body string }

func (s Skill) frontMatter() string {
	return fmt.Sprintf("---\nname: %s%s\ndescription: %q\n---\n", skillPrefix, s.Name, s.Description)
}

// writeSkills puts each skill in the chosen hosts' folders, and takes ours out of all others.
func (d *draft) writeSkills(w wanted) error {
	var written []*file
	for _, h := range w.hosts {
		for _, skill := range w.skills {
			f, err := d.open(path.Join(h.Skills, skillPrefix+skill.Name, "SKILL.md"))
			if err != nil {
				return err
			}
			if !f.exists {
				f.set(skill.frontMatter())
			}
			if _, err := d.putBlock(f, newBlock(w.version, skill.Body)); err != nil {
				return err
			}
			written = append(written, f)
		}
	}
	for _, h := range host.All() {
		names, _ := fs.Glob(os.DirFS(d.root), path.Join(d.throughTextLinks(h.Skills), skillPrefix+"*", "SKILL.md"))
		for _, name := range names {
			f, ok := d.existing(name)
			if !ok || slices.Contains(written, f) {
				continue
			}
			if err := d.removeSkill(f); err != nil {
				return err
			}
		}
	}
	return nil
}

var onlyFrontMatter = regexp.MustCompile(`^--- name: \S+ description: "[^"]*" ---$`)

// removeSkill keeps a file to which the user has added text.
func (d *draft) removeSkill(f *file) error {
	removed, err := d.removeBlock(f)
	if removed && onlyFrontMatter.MatchString(words(f.text)) {
		f.shrink("")
	}
	return err
}
