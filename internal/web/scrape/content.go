package scrape

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert"
	"github.com/devinify/devinify/internal/text/structured"
	"github.com/devinify/devinify/internal/web/fetch"
)

// format is how content is to be read.
type format int

const (
	formatHTML     format = iota
	formatMarkdown        // a page that its server offers as Markdown
	formatDocument        // one that package convert reads
	formatVerbatim        // text, source code and data, which come out as they are
	formatBinary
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
	mediaType, extension := c.mediaType(), c.extension()
	switch {
	case convert.Detect(c.name, c.body) != "":
		return formatDocument
	case c.isBinary():
		return formatBinary
	case mediaType == "text/html" || mediaType == "application/xhtml+xml":
		// Many scripts serve data under their server's default type.
		if !strings.HasPrefix(c.opening(), "<") && (c.isData() || json.Valid(c.body) || c.isLinesWithoutTags()) {
			return formatVerbatim
		}
		return formatHTML
	case mediaType == "text/markdown" || mediaType == "text/x-markdown":
		if c.isMarkdownFile() {
			return formatVerbatim
		}
		return formatMarkdown
	case mediaType != "" && mediaType != "application/octet-stream":
		return formatVerbatim
	case isOneOf(extension, ".html .htm .xhtml .shtml") || c.looksLikeHTML():
		return formatHTML
	}
	return formatVerbatim
}

func (c content) isLinesWithoutTags() bool {
	return !bytes.Contains(c.body, []byte("<")) && bytes.Contains(bytes.TrimSpace(c.body), []byte("\n"))
}

func (c content) looksLikeHTML() bool {
	opening := c.opening()
	if !strings.HasPrefix(opening, "<") || c.isMarkdownFile() {
		return false
	}
	if strings.Contains(opening, "<!doctype html") || strings.Contains(opening, "<html") {
		return true
	}
	// Templates and components begin with a tag too, but have an extension to say what they are.
	return c.extension() == "" && !strings.HasPrefix(opening, "<?") && !c.isList()
}

func (c content) isBinary() bool {
	family, _, _ := strings.Cut(c.mediaType(), "/")
	sniffed := http.DetectContentType(c.body)
	if strings.HasPrefix(sniffed, "text/") {
		// Servers call TypeScript video/mp2t, so the declared type alone does not make content binary.
		return isOneOf(family, "image audio video font") && !utf8.Valid(c.body)
	}
	hasNUL := bytes.IndexByte(c.body[:min(len(c.body), 8192)], 0) >= 0
	if family == "text" || c.isData() || isOneOf(c.extension(), ".html .htm") {
		return hasNUL && !utf8.Valid(c.body) && !strings.Contains(strings.ToLower(c.contentType), "utf-16")
	}
	return hasNUL || !utf8.Valid(c.body)
}

func (c content) isMarkdownFile() bool { return isOneOf(c.extension(), ".md .markdown .mdx") }

// isData reports whether the content is meant for a program, which needs its very bytes.
func (c content) isData() bool {
	return isOneOf(c.extension(), ".csv .tsv .json .jsonl .ndjson .dat") ||
		isOneOf(c.mediaType(), "text/csv text/x-csv text/comma-separated-values text/tab-separated-values text/xml") ||
		strings.HasPrefix(c.mediaType(), "application/")
}

// syntax is the notation of JSON or YAML, or "". It is not certain if only the opening suggests it.
func (c content) syntax() (syntax structured.Syntax, isCertain bool) {
	mediaType, extension, opening := c.mediaType(), c.extension(), c.opening()
	switch {
	case isOneOf(extension, ".jsonl .ndjson"), strings.HasSuffix(mediaType, "ndjson"), strings.HasSuffix(mediaType, "jsonl"):
		return structured.JSONLines, true
	case isOneOf(extension, ".json .jsonc"), strings.HasSuffix(mediaType, "json"):
		return structured.JSON, true
	case isOneOf(extension, ".yaml .yml"), strings.HasSuffix(mediaType, "yaml"):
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

// binaryError is the error for content that has no text to give.
type binaryError struct {
	mediaType string
	size      int
	advice    string
}

func (c content) binaryError(ctx context.Context) error {
	mediaType := http.DetectContentType(c.body)
	if mediaType == "application/octet-stream" || strings.HasPrefix(mediaType, "text/") {
		mediaType = cmp.Or(c.mediaType(), mediaType)
	}
	advice := option.Hint(ctx, ". %s gives its bytes", optRaw)
	if strings.HasPrefix(mediaType, "image/") {
		advice += ". To ask about an image, pass it to llm_api --image"
	}
	return &binaryError{mediaType, len(c.body), advice}
}

func (e *binaryError) Error() string {
	return fmt.Sprintf("it is a binary file (%s, %d bytes), not a page or text%s", e.mediaType, e.size, e.advice)
}

// isOneOf reports whether word is among the words of a list.
func isOneOf(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if word == listed {
			return true
		}
	}
	return false
}
