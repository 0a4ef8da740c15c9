package guard

import (
	"archive/tar"
	"compress/bzip2"
	"compress/gzip"
	"io"
	"os"
	"path"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// maxUnpacked is how much of a compressed archive is read for its names.
const maxUnpacked = 32 << 20

// tar reads or writes its operands, depending on its mode.
func (c *call) tar() {
	creates, extracts := c.hasFlag("-c"), c.hasFlag("-x")
	var names []string
	for _, archive := range c.withRole(policy.Archive) {
		if strings.Contains(archive, ":") {
			c.noteReason(askUnlessExactRule, "network")
		}
		c.read(archive)
		if creates {
			c.write(archive)
			c.replace(archive, unknown)
		} else if extracts && !c.inspecting {
			names = c.namesInTar(archive)
		}
	}
	for _, folder := range c.withRole(policy.Destination) {
		c.dir = c.absolute(folder)
	}
	if extracts {
		c.fill(".")
		// Most archives hold one new folder. Not so one from git, or one whose folder is stripped.
		if len(c.withRole(policy.Archive)) == 0 || c.hasFlag("--strip-components") || c.hasFlag("--overwrite") {
			c.unpackOver(".")
		}
	}
	for _, name := range names {
		if c.exists(name) {
			c.write(name)
			c.loseContent(name, copyIfSaving)
		}
	}
	for _, member := range c.withRole(policy.Member) {
		if creates {
			c.readTree(member)
		} else if extracts {
			c.fill(member)
		}
	}
}

// namesInTar returns the files in as much of an archive as can be read quickly.
func (c *call) namesInTar(archive string) []string {
	const maxNames = 5000
	info, err := os.Stat(c.onDisk(archive))
	if err != nil || !info.Mode().IsRegular() || !c.spend(maxSteps/20) {
		return nil
	}
	file, err := os.Open(c.onDisk(archive))
	if err != nil {
		return nil
	}
	defer file.Close()
	var content io.Reader = file
	switch path.Ext(archive) {
	case ".gz", ".tgz":
		unpacked, err := gzip.NewReader(file)
		if err != nil {
			return nil
		}
		content = io.LimitReader(unpacked, maxUnpacked)
	case ".bz2":
		content = io.LimitReader(bzip2.NewReader(file), maxUnpacked/8)
	}
	var names []string
	entries := tar.NewReader(content)
	for range maxNames {
		header, err := entries.Next()
		if err != nil {
			break
		}
		if header.Typeflag != tar.TypeDir {
			names = append(names, "./"+header.Name)
		}
	}
	return names
}

// unzip replaces files only with -o.
func (c *call) unzip() {
	if c.hasFlag("-o") {
		c.unpackOver(append(c.withRole(policy.Fill), ".")[0])
	}
}
