package scaffold

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
	"github.com/devinify/devinify/internal/setup/scaffold/jsonedit"
	"github.com/devinify/devinify/templates"
)

// The tools reach a container as a local Feature, which is one line in
// devcontainer.json whether that names an image, a Dockerfile or a Compose file.
const (
	featureDir       = ".devcontainer/devinify"
	featureBinary    = featureDir + "/devinify"
	defaultContainer = ".devcontainer/devcontainer.json"
	baseImage        = "mcr.microsoft.com/devcontainers/base:debian"
)

// featureFiles pairs each file of the Feature with its template. Dot files would act on this repository too.
var featureFiles = [][2]string{
	{"devcontainer-feature.json", "devcontainer-feature.json"},
	{"install.sh", "install.sh"},
	{".gitignore", "gitignore"},
	{".gitattributes", "gitattributes"},
}

func (d *draft) containerFiles() []string {
	var names []string
	for _, pattern := range []string{defaultContainer, ".devcontainer.json", ".devcontainer/*/devcontainer.json"} {
		matches, _ := fs.Glob(os.DirFS(d.root), pattern)
		names = append(names, matches...)
	}
	if len(names) == 0 {
		return []string{defaultContainer}
	}
	return names
}

func (d *draft) addDevcontainer() error {
	for _, name := range d.containerFiles() {
		err := d.editJSON(name, true, func(doc *jsonedit.Document) error {
			if doc.Len() == 0 {
				if err := doc.Add(baseImage, "image"); err != nil {
					return err
				}
			}
			return doc.Add(struct{}{}, "features", featureReference(name))
		})
		if err != nil {
			return err
		}
	}
	for _, pair := range featureFiles {
		if err := d.addWhole(featureDir+"/"+pair[0], templates.File("devcontainer/"+pair[1])); err != nil {
			return err
		}
	}
	return nil
}

// containerBinary is the step that gives the Feature its devinify, which git ignores, if one is needed and possible.
func (d *draft) containerBinary() (*binaries.Step, error) {
	target, err := d.resolve(featureBinary)
	if err != nil {
		return nil, err
	}
	ours := binaries.Ours(target)
	if !ours && safefile.Taken(target) {
		return nil, fmt.Errorf("%s is not a devinify, and the dev container needs one there: move it away", featureBinary)
	}
	if runtime.GOOS != "linux" {
		if !ours {
			d.notef("The dev container needs a Linux build of devinify at %s. Take it from the Linux release archive, "+
				"or run this in devinify's source folder:\n  GOOS=linux go build -o %q ./cmd/devinify", featureBinary, target)
		}
		return nil, nil
	}
	step, needed, err := binaries.CopyOfSelf(target)
	if !needed {
		return nil, err
	}
	return &step, nil
}

// tendContainerBinary puts the binary in place, or removes it once the Feature has gone.
func (r *run) tendContainerBinary() error {
	if r.containerBinary != nil {
		return r.containerBinary.Apply()
	}
	target, err := r.draft.resolve(featureBinary)
	if err != nil || r.wanted.Devcontainer || !binaries.Ours(target) {
		return nil
	}
	defer pruneFolders(target, filepath.Dir(filepath.Dir(target)))
	return os.Remove(target)
}

func (d *draft) removeDevcontainer() error {
	for _, name := range d.containerFiles() {
		err := d.editJSON(name, false, func(doc *jsonedit.Document) error {
			reference := []string{"features", featureReference(name)}
			if !doc.Has(reference...) {
				return nil
			}
			doc.Remove(reference...)
			if image := ""; doc.Len() == 1 && doc.Decode(&image, "image") && image == baseImage {
				doc.Remove("image")
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, pair := range featureFiles {
		d.removeWhole(featureDir+"/"+pair[0], templates.File("devcontainer/"+pair[1]))
	}
	return nil
}

// featureReference is the Feature's folder as seen from a devcontainer.json.
func featureReference(name string) string {
	relative, _ := filepath.Rel(path.Dir(name), featureDir)
	if relative = filepath.ToSlash(relative); strings.HasPrefix(relative, "../") {
		return relative
	}
	return "./" + relative
}

// addWhole creates a file that is the user's from then on.
func (d *draft) addWhole(name, text string) error {
	if _, err := os.Lstat(filepath.Join(d.root, name)); err == nil {
		// Reading it puts it on the receipt, so that uninstall knows that it is not ours.
		d.existing(name)
		return nil
	}
	f, err := d.open(name)
	if err == nil {
		f.set(text)
	}
	return err
}

// removeWhole deletes a file that is still as addWhole made it.
func (d *draft) removeWhole(name, text string) {
	if f, ok := d.existing(name); ok && words(f.text) == words(text) {
		f.shrink("")
	}
}
