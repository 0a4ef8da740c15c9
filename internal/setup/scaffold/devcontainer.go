package scaffold

import (
	"cmp"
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

func (d *draft) writeDevcontainer() {
	names := d.glob(defaultContainer, ".devcontainer.json", ".devcontainer/*/devcontainer.json")
	if len(names) == 0 {
		names = []string{defaultContainer}
	}
	for _, name := range names {
		d.editJSON(name, d.Devcontainer, func(doc *jsonedit.Document) error {
			return putFeature(doc, featureReference(name), d.Devcontainer)
		})
	}
	for _, name := range []string{"devcontainer-feature.json", "install.sh", ".gitignore", ".gitattributes"} {
		// The templates have no dot, with which they would act on this repository too.
		d.putWhole(featureDir+"/"+name, templates.File("devcontainer/"+strings.TrimPrefix(name, ".")), d.Devcontainer)
	}
	if d.Devcontainer {
		d.planContainerBinary()
	}
}

func putFeature(doc *jsonedit.Document, reference string, wanted bool) error {
	if wanted {
		if doc.Len() == 0 {
			_ = doc.Add(baseImage, "image") // the top is an object
		}
		return doc.Add(struct{}{}, "features", reference)
	}
	had, image := doc.Has("features", reference), ""
	doc.Remove("features", reference)
	if had && doc.Len() == 1 && doc.Decode(&image, "image") && image == baseImage {
		doc.Remove("image")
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

// planContainerBinary gives the Feature its devinify, which git ignores, if one is needed and possible.
func (d *draft) planContainerBinary() {
	target, err := d.resolve(featureBinary)
	switch ours := binaries.Ours(target); {
	case err != nil:
	case !ours && safefile.Taken(target):
		d.failf("%s is not a devinify, and the dev container needs one there: move it away", featureBinary)
	case runtime.GOOS == "linux":
		var needed bool
		var step binaries.Step
		if step, needed, err = binaries.CopyOfSelf(target); needed {
			d.containerBinary = &step
		}
	case !ours:
		d.notef("The dev container needs a Linux build of devinify at %s. Take it from the Linux release archive, "+
			"or run this in devinify's source folder:\n  GOOS=linux go build -o %q ./cmd/devinify", featureBinary, target)
	}
	d.err = cmp.Or(d.err, err)
}

// placeContainerBinary puts the binary in place, or removes it once the Feature has gone.
func (d *draft) placeContainerBinary() error {
	if d.containerBinary != nil {
		return d.containerBinary.Apply()
	}
	if target, _ := d.resolve(featureBinary); !d.Devcontainer && binaries.Ours(target) {
		return os.Remove(target)
	}
	return nil
}
