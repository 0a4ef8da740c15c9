package scrape

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert"
	"github.com/devinify/devinify/internal/text/structured"
	"github.com/devinify/devinify/internal/web/fetch"
)

// format is how content is to be read.
type format int

const (
	formatBinary format = iota // or not read
	formatHTML
	formatMarkdown // a page that its server offers as Markdown
	formatDocument // one that package convert reads
	formatVerbatim // text, source code and data, which come out as they are
)

// content is a source's bytes, with what is known of their type.
type content struct {
	body        []byte
	contentType string // as a server declared it
	name        string // the path of the URL or file, or the name that a server gave it
}

func (c content) mediaType() string {
	mediaType, _, _ := strings.Cut(c.contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

func (c content) extension() string { return strings.ToLower(path.Ext(c.name)) }

// unpacked undoes the gzip of a file such as sitemap.xml.gz or page.html.gz.
func (c content) unpacked() (content, error) {
	if !bytes.HasPrefix(c.body, []byte{0x1f, 0x8b, 8}) {
		return c, nil
	}
	inner, err := gzip.NewReader(bytes.NewReader(c.body))
	if err == nil {
		c.body, err = fetch.ReadAll(inner, 0)
	}
	if err != nil {
		return c, fmt.Errorf("cannot unpack its gzip: %w", err)
	}
	c.name = strings.TrimSuffix(c.name, ".gz")
	if strings.Contains(c.mediaType(), "gzip") {
		c.contentType = ""
	}
	return c, nil
}

// decoded returns the content as UTF-8.
func (c content) decoded() []byte {
	body := c.body
	encoding, name, declared := charset.DetermineEncoding(body, c.contentType)
	if declared && name != "utf-8" || !utf8.Valid(body) {
		// These decoders do not fail: they replace what they cannot read.
		body, _ = encoding.NewDecoder().Bytes(body)
	}
	return bytes.TrimPrefix(body, []byte("\ufeff"))
}

// opening returns the first characters that are not blank, in lower case.
func (c content) opening() string {
	c.body = c.body[:min(len(c.body), 2048)]
	return strings.ToLower(string(bytes.TrimSpace(c.decoded())))
}

func (c content) format() format {
	mediaType := c.mediaType()
	switch {
	case convert.Detect(c.name, c.body) != "":
		return formatDocument
	case c.isBinary():
		return formatBinary
	case plain.IsOneOf(mediaType, "text/html application/xhtml+xml"):
		// Many scripts serve data under their server's default type.
		isLines := !bytes.Contains(c.body, []byte("<")) && bytes.Contains(bytes.TrimSpace(c.body), []byte("\n"))
		if isLines || !strings.HasPrefix(c.opening(), "<") && (c.isData() || json.Valid(c.body)) {
			return formatVerbatim
		}
		return formatHTML
	case c.isMarkdownFile():
	case plain.IsOneOf(mediaType, "text/markdown text/x-markdown"):
		return formatMarkdown
	case mediaType != "" && mediaType != "application/octet-stream":
	case plain.IsOneOf(c.extension(), ".html .htm .xhtml .shtml") || c.looksLikeHTML():
		return formatHTML
	}
	return formatVerbatim
}

func (c content) looksLikeHTML() bool {
	opening := c.opening()
	// Templates and components begin with a tag too, but have an extension to say what they are.
	isFragment := c.extension() == "" && !strings.HasPrefix(opening, "<?") && !c.isList()
	return strings.HasPrefix(opening, "<") && (isFragment || plain.ContainsAny(opening, "<!doctype html", "<html"))
}

func (c content) isBinary() bool {
	family, _, _ := strings.Cut(c.mediaType(), "/")
	sniffed := http.DetectContentType(c.body)
	if strings.HasPrefix(sniffed, "text/") {
		// Servers call TypeScript video/mp2t, so the declared type alone does not make content binary.
		return plain.IsOneOf(family, "image audio video font") && !utf8.Valid(c.body)
	}
	hasNUL := bytes.IndexByte(c.body[:min(len(c.body), 8192)], 0) >= 0
	if family == "text" || c.isData() || plain.IsOneOf(c.extension(), ".html .htm") {
		return hasNUL && !utf8.Valid(c.body) && !strings.Contains(strings.ToLower(c.contentType), "utf-16")
	}
	return hasNUL || !utf8.Valid(c.body)
}

func (c content) isMarkdownFile() bool { return plain.IsOneOf(c.extension(), ".md .markdown .mdx") }

// isData reports whether the content is meant for a program, which needs its very bytes.
func (c content) isData() bool {
	return plain.IsOneOf(c.extension(), ".csv .tsv .json .jsonl .ndjson .dat") ||
		plain.IsOneOf(c.mediaType(), "text/csv text/x-csv text/comma-separated-values text/tab-separated-values text/xml") ||
		strings.HasPrefix(c.mediaType(), "application/")
}

// syntax is the notation of JSON or YAML, or "". It is not certain if only the opening suggests it.
func (c content) syntax() (syntax structured.Syntax, isCertain bool) {
	// A media type ends in the name of its syntax, as application/ld+json does.
	names, opening := c.extension()+" "+c.mediaType()+" ", c.opening()
	switch {
	case plain.ContainsAny(names, "jsonl ", "ndjson "):
		return structured.JSONLines, true
	case plain.ContainsAny(names, "json ", "jsonc "):
		return structured.JSON, true
	case plain.ContainsAny(names, "yaml ", "yml "):
		return structured.YAML, true
	case c.isMarkdownFile():
	case strings.HasPrefix(opening, "{"), strings.HasPrefix(opening, "["):
		return structured.JSON, false
	case plain.ContainsAny("\n"+opening, "\nopenapi:", "\nswagger:", "\napiversion:"):
		return structured.YAML, false
	}
	return "", false
}

// verbatim returns the bytes to hand on for content that comes out as it is.
// Only prose whose server names its charset is recoded, for the sake of its reader.
func (c content) verbatim() []byte {
	if !c.isData() && strings.Contains(strings.ToLower(c.contentType), "charset") && !utf8.Valid(c.body) {
		return c.decoded()
	}
	return c.body
}
