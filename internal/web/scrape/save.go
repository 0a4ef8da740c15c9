package scrape

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/fetch"
)

// File systems allow 255 bytes, and Windows little more for a whole path.
const maxNameBytes = 120

// Save writes the page to a file of its own in dir, and returns the file's path.
//
// The name is made of the URL and ends in a hash of it. So a page keeps its
// name from run to run, no two pages share one even where case does not count,
// and a site cannot choose a name such as AGENTS.md, CON or one of the user's own.
//
// A file of that name that holds something else may have been edited, so it is first copied to ReplacedFolder.
func (p *Page) Save(dir string) (path string, replaced bool, err error) {
	content, extension := p.Bytes, p.extension
	if content == nil {
		content, extension = []byte(p.Text()), ".md"
	}
	name := fileName(p.URL, extension)
	path = filepath.Join(dir, name)
	old, err := safefile.ReadSmall(path, 4*fetch.MaxBodyBytes)
	if err == nil && bytes.Equal(old, content) {
		return path, false, nil
	}
	replaced = safefile.Exists(path)
	if replaced && err == nil {
		err = safefile.Write(filepath.Join(dir, ReplacedFolder, name), old, 0o666)
	}
	if replaced && err != nil {
		return path, false, fmt.Errorf("cannot keep a copy of %s: %w", path, err)
	}
	return path, replaced, safefile.Write(path, content, 0o666)
}

// ReplacedFolder lies among saved pages, and keeps the last version of each that was replaced.
const ReplacedFolder = ".replaced"

func partsWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func fileName(source, extension string) string {
	readable := source
	if _, rest, ok := strings.Cut(source, "://"); ok {
		readable = plain.Unescaped(rest)
	}
	readable = strings.TrimSuffix(strings.TrimSuffix(readable, ".html"), extension)
	readable = strings.Join(strings.FieldsFunc(readable, partsWords), "-")
	readable = strings.ToValidUTF8(readable[:min(len(readable), maxNameBytes)], "")
	hash := sha256.Sum256([]byte(source))
	return fmt.Sprintf("%s-%x%s", cmp.Or(readable, "page"), hash[:5], extension)
}

// savedExtension is the extension for verbatim content. Scripts and the like get
// .txt, so that a site cannot plant a file that a double click or a build would run.
func (c content) savedExtension() string {
	const harmless = ".csv .tsv .json .jsonl .ndjson .xml .yaml .yml .md .rst " +
		".pdf .docx .xlsx .pptx .epub .ipynb .png .jpg .jpeg .gif .webp"
	if plain.IsOneOf(c.extension(), harmless) {
		return c.extension()
	}
	for _, kind := range []string{"csv", "json", "xml", "html", "pdf"} {
		if strings.HasSuffix(c.mediaType(), kind) {
			return "." + kind
		}
	}
	return ".txt"
}
