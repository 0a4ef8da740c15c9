package scaffold

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
)

const maxLinkDepth = 8

// throughTextLinks follows the links, to a file or to a folder above it, that git has
// checked out as text, as it does on Windows. Writing there would break them in every other clone.
func (d *draft) throughTextLinks(name string) string {
	for range maxLinkDepth {
		link, target := d.textLinkIn(name)
		if link == "" {
			break
		}
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(link), target)
		}
		name = target + strings.TrimPrefix(name, link)
	}
	return name
}

// textLinkIn returns name or the folder above it, whichever is a link in text, and its target.
func (d *draft) textLinkIn(name string) (link, target string) {
	for link = name; link != path.Dir(link); link = path.Dir(link) {
		// Only a single line can be a link, which spares most files the call of git.
		target = safefile.LinkText(filepath.Join(d.root, link))
		if target != "" && d.trackedAsLink(link) {
			return link, target
		}
	}
	return "", ""
}

// sectionName is the name under which the lessons' or plan's file really stands in the project.
func (d *draft) sectionName(name string) string {
	name = d.throughTextLinks(name)
	twin := otherSpelling(filepath.Join(d.root, name))
	// Hosts look for their rules by the exact name.
	if twin == "" || slices.Contains(host.RulesFiles(), name) {
		return name
	}
	return path.Join(path.Dir(name), twin)
}

// otherSpelling returns the name of a file that differs from this one only in case, unless this very name is there too.
func otherSpelling(file string) string {
	entries, _ := os.ReadDir(filepath.Dir(file))
	name, twin := filepath.Base(file), ""
	for _, entry := range entries {
		if entry.Name() == name {
			return ""
		}
		if strings.EqualFold(entry.Name(), name) {
			twin = entry.Name()
		}
	}
	return twin
}
